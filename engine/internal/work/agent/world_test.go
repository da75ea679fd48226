package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/work/agent"
)

const (
	oldCalc = "def add(a, b):\n    return a - b\n"
	newCalc = "def add(a, b):\n    return a + b\n"
)

var (
	wires    = []adapters.Protocol{adapters.OpenAI, adapters.Responses, adapters.Anthropic, adapters.Gemini}
	statuses = []string{"done", "blocked", "needs_decision"}

	noTools = scripted.Reply{Status: 400, Body: `{"error":{"message":"smol:latest does not support tools"}}`}
	tooLong = scripted.Reply{Status: 400, Body: `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens."}}`}
	broke   = scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}

	readCalc = call("read", "path", "calc.py")
	mendCalc = call("edit", "path", "calc.py", "old", "a - b", "new", "a + b")
	reportOK = call("report", "status", "done", "summary", "Mended.")
)

// world is a run with a real journal, workspace and provider. Each call of run is one execution of
// it, so every call after the first is a resume.
type world struct {
	testing.TB
	provider   *scripted.Server
	home, root string
	dispatcher *dispatch.Dispatcher
	id         string
	owner      *journal.Owner
	warnings   []string
	// place tells apart the jobs of one run.
	place string
}

func newWorld(tb testing.TB, script func(scripted.Request) scripted.Reply) *world {
	w := &world{TB: tb, provider: scripted.Start(script), home: tb.TempDir(), root: tb.TempDir()}
	tb.Cleanup(w.provider.Close)
	store, err := journal.Open(w.home)
	w.must(err)
	keys := secret.NewKeys(w.home)
	w.dispatcher = &dispatch.Dispatcher{Configs: config.NewStore(w.home, keys), Keys: keys, Journal: store}
	started, owner, err := store.Start(journal.NewRun{Tool: "test"})
	w.must(err)
	w.id, w.owner = started.ID, owner
	tb.Cleanup(func() {
		w.must(owner.Finish(journal.Ending{Status: journal.Done}))
		w.must(store.Close())
	})
	w.configure(adapters.OpenAI, "{}")
	w.write("calc.py", oldCalc)
	return w
}

func (w *world) configure(wire adapters.Protocol, caps string) {
	w.must(os.WriteFile(filepath.Join(w.home, "config.yaml"), fmt.Appendf(nil, `version: 1
endpoints: [{id: local, baseUrl: "%s/v1", protocol: %s}]
models:
  - {id: cheap, endpoint: local, model: cheap, inputPrice: 0, outputPrice: 0, caps: %s}
  - {id: spare, endpoint: local, model: spare, inputPrice: 0, outputPrice: 0, caps: {vision: false}}
settings: {runTokens: 0}
`, w.provider.URL, wire, caps), 0o600))
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.must(os.WriteFile(filepath.Join(w.root, path), []byte(text), 0o600))
}

func (w *world) setup() run.Setup {
	loaded, err := w.dispatcher.Configs.Load()
	w.must(err)
	opened, err := workspace.Open(w.root, w.home)
	w.must(err)
	w.Cleanup(func() { w.must(opened.Close()) })
	opened.Secrets = w.dispatcher.Keys.Redactor(nil)
	return run.Setup{Dispatcher: w.dispatcher, Home: w.home, Config: loaded, Workspace: opened, Secrets: opened.Secrets}
}

func (w *world) run(ctx context.Context, job agent.Job) (agent.Result, error) {
	execution := &run.Run{Setup: w.setup(), ID: w.id, Owner: w.owner, Progress: func(string) {}}
	root, err := execution.Root()
	w.must(err)
	outcome, err := agent.Run(ctx, root.At("agent"+w.place).Open(run.Label{Kind: "worker"}).Scope, job)
	w.warnings = execution.Warnings()
	return outcome, err
}

// expect runs a job, and checks why it stopped and how many requests the provider has had in all.
func (w *world) expect(job agent.Job, stopReason string, requests int) agent.Result {
	w.Helper()
	outcome, err := w.run(w.Context(), job)
	w.must(err)
	if got := len(w.provider.Requests()); outcome.StopReason != stopReason || got != requests {
		w.Fatalf("want %s after %d requests, got %s after %d: %s", stopReason, requests, outcome.StopReason, got, outcome.Complaint)
	}
	if (outcome.Complaint == "") != (stopReason == agent.Completed) {
		w.Errorf("%s came with the complaint %q", stopReason, outcome.Complaint)
	}
	return outcome
}

func (w *world) request(i int) scripted.Request { return w.provider.Requests()[i] }

// results returns the tool results that a request brought.
func (w *world) results(i int) []adapters.ToolResult {
	messages := w.request(i).Messages
	return messages[len(messages)-1].ToolResults
}

func (w *world) has(text string, want ...string) {
	w.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			w.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

func (w *world) lacks(text string, unwanted ...string) {
	w.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			w.Errorf("want no %q in:\n%.3000s", part, text)
		}
	}
}

// changed checks a changeset against pairs of path and new text.
func (w *world) changed(outcome agent.Result, pairs ...string) {
	w.Helper()
	got := map[string]string{}
	for _, entry := range outcome.Changes {
		got[entry.Path] = string(entry.New)
	}
	if want := pairsOf(pairs); !maps.Equal(got, want) {
		w.Errorf("changes = %q, want %q", got, want)
	}
}

func pairsOf(pairs []string) map[string]string {
	byName := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		byName[pairs[i]] = pairs[i+1]
	}
	return byName
}

func worker(files ...string) agent.Job {
	return agent.Job{
		ModelID: "cheap", System: "You mend code.", Brief: "Mend add.", MaxSteps: 20,
		Tools: []string{"read", "glob", "grep", "edit", "write", "delete"},
		May:   workspace.Writable{Files: append(files, "calc.py")},
	}
}

func staged(job agent.Job) agent.Job {
	job.Statuses = statuses
	return job
}

func call(name string, pairs ...string) adapters.ToolCall {
	arguments, _ := json.Marshal(pairsOf(pairs))
	return adapters.ToolCall{Name: name, Arguments: string(arguments)}
}

func calls(all ...adapters.ToolCall) scripted.Reply { return scripted.Reply{ToolCalls: all} }
func says(text string) scripted.Reply               { return scripted.Reply{Text: text} }

// inTurn gives the replies in order, and the last one from then on.
func inTurn(replies ...scripted.Reply) func(scripted.Request) scripted.Reply {
	var asked atomic.Int64
	return func(scripted.Request) scripted.Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }
}

func onEachWire(t *testing.T, replies []scripted.Reply, test func(*world)) {
	for _, wire := range wires {
		t.Run(string(wire), func(t *testing.T) {
			w := newWorld(t, inTurn(replies...))
			w.configure(wire, "{}")
			test(w)
		})
	}
}
