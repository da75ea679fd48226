package orchestrate_test

import (
	"maps"
	"strings"
	"sync"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const checksFix = `grep -q right a.txt || { echo "FAIL: a.txt says $(cat a.txt)"; exit 1; }`

// config gives each role a model that is named after it, on one of three wires.
func config(rest string) string {
	models, roles := testkit.Models, "roles:\n"
	for i, role := range []string{"visioner", "explorer", "researcher", "worker", "tester", "reviewer", "scribe"} {
		models += "  - {id: " + role + ", endpoint: " + []string{"chat", "messages", "generate"}[i%3] + ", model: " + role + ", inputPrice: 1, outputPrice: 1}\n"
		roles += "  - {name: " + role + ", modelId: " + role + "}\n"
	}
	return models + roles + "layers: [{id: plan, model: strong}, {id: draft, model: cheap}]\n" + rest
}

// A part is one agent's replies, turn by turn.
type part []scripted.Reply

func report(status, summary string, more ...testkit.Args) scripted.Reply {
	args := testkit.Args{"status": status, "summary": summary}
	for _, fields := range more {
		maps.Copy(args, fields)
	}
	return testkit.Use("report", args)
}

func writes(file, content string) part {
	return part{testkit.Use("write", testkit.Args{"path": file, "content": content}), report("done", "wrote "+file)}
}

// parts holds, by model, what its agents do in the order in which they start; the last part repeats.
type parts map[string][]part

func (p parts) script() func(scripted.Request) scripted.Reply {
	all := parts{
		"worker":   {writes("a.txt", "right\n")},
		"tester":   {{report("failed", "the word is wrong")}},
		"reviewer": {{report("clean", "nothing to mend")}},
	}
	maps.Copy(all, p)
	var mu sync.Mutex
	started := map[string]int{}
	return func(request scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		turn := turnOf(request)
		if turn == 0 {
			started[request.Model]++
		}
		own := all[request.Model]
		if own == nil && testkit.Verifying(request) {
			return scripted.Reply{Text: testkit.Passes}
		}
		if own == nil {
			return report("done", "seen by the "+request.Model)
		}
		turns := own[min(started[request.Model], len(own))-1]
		return turns[min(turn, len(turns)-1)]
	}
}

// turnOf counts a request's turns since its attempt began. A retry goes on in the same conversation.
func turnOf(request scripted.Request) int {
	start := 0
	for i, message := range request.Messages {
		if strings.Contains(textOf(message), "The last attempt was not accepted") {
			start = i
		}
	}
	return (len(request.Messages) - start) / 2
}

func textOf(message adapters.Message) string {
	text := message.Text
	for _, result := range message.ToolResults {
		text += result.Text
	}
	return text
}

func project(t *testing.T, p parts) *testkit.Kit {
	t.Helper()
	testkit.NeedSandbox(t)
	kit := testkit.New(t, config(""), p.script())
	kit.Write("a.txt", "broken\n")
	return kit
}

// fix is a call that implements, tests and reviews, with some arguments replaced.
func fix(with testkit.Args) testkit.Args {
	args := testkit.Args{"task": "fix a.txt", "prior": testkit.Args{"rootPlan": testkit.Args{"do": "write right", "files": []string{"a.txt"}}}, "testCommands": []string{checksFix}}
	maps.Copy(args, with)
	return args
}

func orchestrate(kit *testkit.Kit, args testkit.Args) api.OrchestrateResult {
	kit.Helper()
	return testkit.Result[api.OrchestrateResult](kit, "agent_orchestrate", args)
}

func expect(kit *testkit.Kit, result api.OrchestrateResult, verdict string, canAccept bool, content string) {
	kit.Helper()
	if r := result.Result; r.Verdict != verdict || r.CanAccept != canAccept || kit.Read("a.txt") != content {
		kit.Fatalf("verdict %q, canAccept %t, a.txt %q; want %q, %t, %q: %+v %v %v", r.Verdict, r.CanAccept, kit.Read("a.txt"), verdict, canAccept, content, result.Error, r.Errors, result.Warnings)
	}
}

func lastBrief(kit *testkit.Kit, model string) string {
	asked := kit.Asked(model)
	return asked[len(asked)-1].Prompt()
}

func all(texts []string) string { return strings.Join(texts, "\n") }
