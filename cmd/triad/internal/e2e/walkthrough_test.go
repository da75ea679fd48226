package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

const walkthrough = "../../../../examples/walkthrough"

const emptyListTest = `package pages

import "testing"

func TestIndependentEmptyList(t *testing.T) {
	if got := Count(0, 10); got != 0 {
		t.Errorf("got %d pages", got)
	}
}
`

func use(tool string, args object) scripted.Reply {
	encoded, _ := json.Marshal(args)
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: string(encoded)}}}
}

// walkthroughTeam plays the five models. The worker's first change mends only half of the bug,
// and its rework goes on in the same conversation.
func walkthroughTeam(request scripted.Request) scripted.Reply {
	report := func(status, summary string) scripted.Reply {
		return use("report", object{"status": status, "summary": summary})
	}
	edit := func(from, to string) scripted.Reply {
		return use("edit", object{"path": "pages.go", "old": from, "new": to})
	}
	called := 0
	for _, message := range request.Messages {
		called += len(message.ToolCalls)
	}
	if strings.HasPrefix(request.System, "You write independent tests") {
		return []scripted.Reply{
			use("write_test", object{"path": "independent_test.go", "content": emptyListTest}), {Text: "I wrote one test."},
		}[called]
	}
	return map[string][]scripted.Reply{
		"explorer-model": {use("grep", object{"pattern": "func Count"}), report("done", "Count in pages.go rounds down.")},
		"worker-model": {
			edit("items / size", "items/size + 1"), report("done", "Count adds the last page."),
			edit("items/size + 1", "(items + size - 1) / size"), report("done", "Count now rounds up."),
		},
		"tester-model":   {report("failed", "A full last page is counted twice.")},
		"reviewer-model": {report("clean", "Right for none, part of a page and whole pages.")},
		"scribe-model":   {use("write", object{"path": "CHANGES.md", "content": "Count includes a last page that is not full.\n"}), report("done", "Noted the fix.")},
	}[request.Model][called]
}

// TestTheWalkThrough makes the very calls that its README shows, with its config, on its project.
func TestTheWalkThrough(t *testing.T) {
	slow(t)
	t.Parallel()
	read := func(dir, name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	calls := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(read(walkthrough, "README.md"), -1)
	w := newWorld(t, strings.ReplaceAll(read(walkthrough, "config.yaml"), "http://127.0.0.1:8080", "$URL"), walkthroughTeam)
	w.must(os.CopyFS(w.workspace, os.DirFS(filepath.Join(walkthrough, "project"))))
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	w.must(err)
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(cache)))
	h := w.serve("--wait", "600")
	if sandbox := call[api.DoctorResult](h, "tri_doctor", object{"model": "tester"}).StructuredContent.Sandbox; !sandbox.Available && os.Getenv("CI") == "" {
		t.Skip("no sandbox here: ", sandbox.Reason)
	}

	explored := call[api.OrchestrateResult](h, "agent_orchestrate", json.RawMessage(calls[0][1])).StructuredContent
	if explored.Result.Continuation == nil {
		t.Fatalf("got %+v", explored)
	}
	fixed := call[api.OrchestrateResult](h, "agent_orchestrate", json.RawMessage(strings.Replace(calls[1][1], "RUN_ID", explored.RunID, 1)))
	r := fixed.StructuredContent.Result
	if r.Verdict != "passed" || !r.Changes.Applied || r.Metrics[0].FailureCount != 1 || *r.Checks[0].Before != 1 || fixed.StructuredContent.Truncated {
		t.Fatal(fixed.Content[0].Text)
	}
	if r.Proof.Independent == nil || r.Proof.Independent.Guarding != 1 {
		t.Errorf("want the reviewer's model to have written one test that stays green, got %+v", r.Proof.Independent)
	}
	w.contains(read(w.workspace, "pages.go")+read(w.workspace, "CHANGES.md"), "(items + size - 1) / size", "not full")
	wires, briefs := map[adapters.Protocol]bool{}, map[string]string{}
	for _, request := range w.provider.Requests() {
		wires[request.Protocol], briefs[request.Model] = true, request.Prompt()
	}
	if len(wires) != 4 || len(briefs) != 5 {
		t.Errorf("%d models on %v", len(briefs), wires)
	}
	w.contains(briefs["worker-model"], "rounds down", "Count(20, 10) = 3, want 2", "counted twice")
}
