//go:build hosts

package real_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
)

const (
	teamKey = "sk-scripted-0123456789abcdef"
	product = "Rain taps the tin roof, 雨落无声."

	runArguments      = `{"task":"Write a line about rain"}`
	delegateArguments = `{"role":"worker","task":"Mend the greeting","acceptance":"It reads hello",
		"files":["greeting.txt"],"commands":["grep -x hello greeting.txt"]}`
	orchestrateArguments = `{"task":"Add a farewell","prior":{"rootPlan":"Write bye in farewell.txt"},
		"workTasks":[{"objective":"Write bye","files":["farewell.txt"]}],"testCommands":["grep -x bye farewell.txt"]}`
)

// team scripts triad's own models. They answer only to the key, so a result proves that it arrived.
type team struct {
	// keyField is added to the endpoint; without it the key is a stored one.
	keyField string
	draft    string
	delay    time.Duration
}

func (m team) user(t *testing.T) *user {
	provider := scripted.Start(m.reply)
	t.Cleanup(provider.Close)
	u := newUser(t, fmt.Sprintf(`
endpoints: [{id: scripted, baseUrl: "%s/v1", %s}]
models:
  - {id: planner, endpoint: scripted, model: planner, inputPrice: 1, outputPrice: 2}
  - {id: writer, endpoint: scripted, model: writer, inputPrice: 1, outputPrice: 2}
  - {id: critic, endpoint: scripted, model: critic, inputPrice: 1, outputPrice: 2}
  - {id: agent, endpoint: scripted, model: agent, inputPrice: 1, outputPrice: 2}
layers:
  - {id: plan, kind: plan, model: planner}
  - {id: draft, kind: execute, model: writer}
  - {id: review, kind: review, model: critic, gate: {reworkTo: draft}}
settings: {workerModelId: agent, mainModelId: agent}
`, provider.URL, m.keyField))
	if m.keyField == "" {
		u.triad(teamKey, "key", "set", "scripted")
	}
	return u
}

func (m team) reply(request scripted.Request) scripted.Reply {
	if request.Header.Get("Authorization") != "Bearer "+teamKey {
		return scripted.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"the key did not arrive"}}`}
	}
	switch request.Model {
	case "planner":
		return scripted.Reply{Text: "Say what the rain does.", Delay: m.delay}
	case "writer":
		return scripted.Reply{Text: m.draft + product, Delay: m.delay}
	case "critic":
		return scripted.Reply{Text: `{"pass":true,"score":9,"issues":[]}`, Delay: m.delay}
	}
	return agentReply(request)
}

// agentReply tells the roles apart by the tools that they are offered, and the two workers by their tasks.
func agentReply(request scripted.Request) scripted.Reply {
	edits, farewell := offered(request, "write"), strings.Contains(request.Prompt(), "Write bye")
	first := len(request.Messages) == 1
	switch {
	case edits && first && farewell:
		return calling("write", `{"path":"farewell.txt","content":"bye\n"}`)
	case edits && first:
		return calling("read", `{"path":"greeting.txt"}`)
	case edits && farewell:
		return calling("report", `{"status":"done","summary":"Wrote the farewell."}`)
	case edits && len(request.Messages) == 3:
		return calling("edit", `{"path":"greeting.txt","old":"helo","new":"hello"}`)
	case !edits && offered(request, "report"):
		return calling("report", fmt.Sprintf(`{"status":%q,"summary":"Looked at the files."}`, goodStatus(request)))
	}
	return scripted.Reply{Text: "Done."}
}

// goodStatus picks, of the statuses that the report tool allows, the one that finds no fault.
func goodStatus(request scripted.Request) string {
	for _, status := range []string{"clean", "passed"} {
		if bytes.Contains(request.Body, []byte(`"`+status+`"`)) {
			return status
		}
	}
	return "done"
}

func offered(request scripted.Request, tool string) bool { return slices.Contains(request.Tools, tool) }

func calling(tool, arguments string) scripted.Reply {
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: arguments}}}
}

// checkChanges looks for the work of delegateArguments and orchestrateArguments in the project.
func (u *user) checkChanges() {
	u.t.Helper()
	for name, want := range map[string]string{"greeting.txt": "hello\n", "farewell.txt": "bye\n"} {
		if got := u.read(filepath.Join(u.project, name)); got != want {
			u.t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}
