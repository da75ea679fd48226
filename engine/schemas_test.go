package engine_test

import (
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/testkit"
)

// Strict servers refuse an object schema that leaves additionalProperties unsaid.
func TestEverySchemaThatIsSentIsClosed(t *testing.T) {
	t.Parallel()
	config := testkit.Models + "layers: [{id: route, model: other, choices: [{model: cheap}, {model: strong}]}, {id: draft, model: cheap}, {id: review, model: strong}]"
	kit := testkit.New(t, config, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: testkit.Passes} })
	kit.Write("a.txt", "a\n")
	for tool, args := range map[string]testkit.Args{
		"tri_run":           task,
		"tri_review":        {"files": []string{"a.txt"}, "explore": true},
		"team_delegate":     {"role": "worker", "task": "x", "acceptance": "y", "files": []string{"a.txt"}},
		"agent_orchestrate": {"task": "x", "plan": []string{"explore"}},
	} {
		before, schemas := len(kit.Provider.Requests()), 0
		reply := kit.Call(tool, args)
		for _, request := range kit.Provider.Requests()[before:] {
			body := string(request.Body)
			objects := strings.Count(body, `"type":"object"`)
			if schemas += objects; objects != strings.Count(body, `"additionalProperties":false`) {
				t.Errorf("%s sent an open schema: %s", tool, body)
			}
		}
		if schemas == 0 {
			t.Errorf("%s sent no schema: %s", tool, reply.Text)
		}
	}
}
