package engine_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// historian reviews by the task's first word, and as an agent reads a file that is missing and then writes one.
func historian(r scripted.Request) scripted.Reply {
	switch {
	case len(r.Tools) == 0:
		pass, _ := json.Marshal(!strings.Contains(r.Prompt(), "Bad"))
		return scripted.Reply{Text: `{"pass": ` + string(pass) + `, "score": 5, "issues": []}`}
	case len(r.Messages) == 1:
		return testkit.Use("read", testkit.Args{"path": "missing.txt"})
	case len(r.Messages) == 3:
		return testkit.Use("write", testkit.Args{"path": "a.txt", "content": "good\n"})
	}
	return scripted.Reply{Text: "Written."}
}

func TestRunsAreFoundByEachPartOfAQuery(t *testing.T) {
	k := testkit.New(t, twoLayers, historian)
	names := map[string]string{}
	start := func(name, tool string, args testkit.Args) string {
		id := testkit.Result[api.RunInfo](k, tool, args).RunID
		names[id] = name
		return id
	}
	long := start("long", "tri_run", testkit.Args{"task": "Good ÉCOLE " + strings.Repeat("word ", 50) + "needle 100%"})
	start("bad", "tri_run", testkit.Args{"task": "Bad école"})
	start("bare", "tri_run", testkit.Args{"task": "Unchecked", "layers": "draft"})
	paused := start("paused", "tri_run", testkit.Args{"task": "Dear", "budget": 0.000001})
	edit := start("edit", "team_delegate", testkit.Args{"role": "worker", "task": "Edit", "acceptance": "Done", "files": "a.txt"})
	k.Call("tri_job", testkit.Args{"action": "apply", "runId": edit})
	e := k.Another()
	graph, err := e.Graph(edit)
	k.Must(err)

	for want, queries := range map[string][]api.RunQuery{
		"edit paused bare bad long": {{}, {Since: time.Now().Add(-time.Hour), Until: time.Now().Add(time.Hour)}},
		"bad long":                  {{Text: " école "}},
		"long":                      {{Text: "NEEDLE good"}, {Text: "%"}, {Text: long}, {Outcome: "passed"}},
		"bad":                       {{Outcome: "failed"}},
		"edit bare":                 {{Outcome: "unproven"}},
		"paused":                    {{Outcome: "stopped"}},
		"edit":                      {{Tool: "team_delegate"}, {Workspace: graph.Workspace}, {Outcome: "applied"}},
		"bare more":                 {{Before: paused, Limit: 1}},
		"":                          {{Outcome: "attention"}, {Outcome: "running"}, {Since: time.Now().Add(time.Hour)}, {Until: time.Now().Add(-time.Hour)}},
	} {
		for _, query := range queries {
			found, err := e.Search(query)
			var got []string
			for _, run := range found.Runs {
				got = append(got, names[run.RunID])
			}
			if found.More {
				got = append(got, "more")
			}
			if err != nil || strings.Join(got, " ") != want {
				t.Errorf("%+v found %v, %v; want %s", query, got, err, want)
			}
		}
	}
	if _, err := e.Search(api.RunQuery{Outcome: "great"}); err == nil {
		t.Error("an unknown outcome was taken")
	}
	if brief, err := e.Brief(long); err != nil || !strings.HasSuffix(brief.Task, "needle 100%") {
		t.Errorf("the brief is %+v, %v", brief, err)
	}
}

func TestADelegationShowsItsTurnsItsOutputAndItsCost(t *testing.T) {
	testkit.NeedSandbox(t)
	k := testkit.New(t, twoLayers, historian)
	k.Write("a.txt", "bad\n")
	const command = `printf '\033[31mfirst\033[0m\n'; seq 3000; grep -q good a.txt`
	result := testkit.Result[api.DelegateResult](k, "team_delegate", testkit.Args{"role": "worker", "task": "Edit", "acceptance": "Done", "files": "a.txt", "commands": command})
	k.Call("team_delegate", testkit.Args{"role": "explorer", "task": "Look", "acceptance": "Seen"})
	e := k.Another()
	graph, err := e.Graph(result.RunID)
	k.Must(err)

	var turns []api.Turn
	for _, box := range graph.Boxes {
		if box.Kind == "worker" {
			turns, err = e.Transcript(result.RunID, box.Key)
			k.Must(err)
		}
	}
	if len(turns) != 3 || !turns[0].Calls[0].Failed || turns[1].Calls[0].Name != "write" || turns[1].Calls[0].Result == "" || turns[2].Text != "Written." {
		t.Errorf("the turns are %+v", turns)
	}
	outputs, err := e.Outputs(result.RunID, "")
	if err != nil || len(outputs) < 2 || outputs[0].Exit != 1 || !strings.HasPrefix(outputs[0].Output, "first\n1\n") || !strings.HasSuffix(outputs[0].Output, "3000\n") {
		t.Errorf("%d outputs, %v: %.200v", len(outputs), err, outputs)
	}
	spends, err := e.ChangeSpends(30)
	if err != nil || len(spends) != 1 || spends[0].Name != "chat/cheap" || spends[0].Attempts != 1 || *spends[0].CostPerAccepted != *result.Cost.Amount {
		t.Errorf("the spends are %+v, %v; the run cost %s", spends, err, *result.Cost.Amount)
	}
}
