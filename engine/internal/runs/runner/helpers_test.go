package runner

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
)

var must = treetest.Must

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func contains(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in %q", part, text)
		}
	}
}

func refused(t *testing.T, err error, kind fault.Kind, want ...string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind {
		t.Fatalf("got %v (%s), want a refusal of kind %s", err, fault.KindOf(err), kind)
	}
	contains(t, err.Error(), want...)
}

func errOf[T any](_ T, err error) error { return err }

// chore is both the arguments and the plan of the tool that these tests run.
type chore struct {
	Task  string `json:"task"`
	Prior string `json:"prior,omitempty"`
	api.RunArgs
}

func (c chore) Title() string      { return c.Task }
func (c chore) ModelIDs() []string { return nil }

// work is what the tool does with its plan.
type work func(context.Context, run.Scope, chore) (*api.DelegateResult, error)

func echo(_ context.Context, _ run.Scope, plan chore) (*api.DelegateResult, error) {
	return &api.DelegateResult{Output: plan.Task, Accepted: new(true)}, nil
}

// untilStopped works until its run is ended, and finishes when it is resumed.
func untilStopped(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
	if scope.Resumed {
		return echo(ctx, scope, plan)
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

// bench is a real runner, journal and workspace around one agent tool named "chore".
type bench struct {
	*Runner
	t    *testing.T
	work work
}

func newBench(t *testing.T, settings string, do work) *bench {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	b := &bench{Runner: &Runner{Home: t.TempDir(), Workspace: root}, t: t, work: do}
	must(t, os.WriteFile(filepath.Join(b.Home, "config.yaml"), []byte("settings: {"+settings+"}"), 0o600))
	b.restart()
	return b
}

// restart puts a new runner on the same home, as the next process would be.
func (b *bench) restart() {
	must(b.t, b.Close())
	b.Runner = b.another()
}

// another returns one more runner on the same home, as a second process would be.
func (b *bench) another() *Runner {
	keys := secret.NewKeys(b.Home)
	prepare := func(_ context.Context, _ run.Setup, a *chore) (chore, error) { return *a, nil }
	r := &Runner{Home: b.Home, Workspace: b.Workspace, Keys: keys, Configs: config.NewStore(b.Home, keys), Tools: map[string]Tool{
		"chore": Define(func(*chore) bool { return true }, prepare, b.work).AsAgent(),
	}}
	b.t.Cleanup(func() { _ = r.Close() }) // it may have been closed already
	return r
}

var (
	toTheEnd = Wait{For: -1, Progress: func(string) {}}
	noWait   = Wait{Since: time.Now(), Progress: func(string) {}}
)

func (b *bench) try(c chore, wait Wait) (api.Result, error) {
	data, err := json.Marshal(c)
	must(b.t, err)
	return b.Call(b.t.Context(), "chore", data, wait)
}

// info takes the two values of a call that must succeed.
func (b *bench) info(result api.Result, err error) *api.RunInfo {
	b.t.Helper()
	must(b.t, err)
	return result.Info()
}

func (b *bench) store() *journal.Store {
	store, err := b.Journal()
	must(b.t, err)
	return store
}

func (b *bench) record(id string) journal.Run {
	record, err := b.Record(id)
	must(b.t, err)
	return record
}

// stopped stores a paused run with the given plan, as another release might have.
func (b *bench) stopped(snapshot string) string {
	record, owner, err := b.store().Start(journal.NewRun{Tool: "chore", Snapshot: []byte(snapshot)})
	must(b.t, err)
	must(b.t, owner.Finish(journal.Ending{Status: journal.Paused}))
	return record.ID
}
