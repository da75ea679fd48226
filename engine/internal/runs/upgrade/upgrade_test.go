package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

const change = `{"changes":[{"path":"a.txt","new":"bmV3Cg=="}],"trial":{"results":[{"command":"true","exit":0}]}}`

var must = treetest.Must

// firstRelease stores a run as that release did, and converts the home.
func firstRelease(t *testing.T, files map[string]string) (*run.Run, run.StoredPlan) {
	home := t.TempDir()
	store, err := journal.Open(home)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	record, owner, err := store.Start(journal.NewRun{Tool: "team_delegate", Snapshot: []byte(`{"Task":"t"}`)})
	must(t, err)
	for key, value := range map[string]string{
		"/before":                    `{"results":[{"exit":1}]}`,
		"/attempt/0/worker/0/turn/1": `{"message":{"text":"results"},"modelId":"m"}`,
		"/attempt/0/proof/reading":   `{}`,
		"/apply":                     `{"conflict":"it clashed"}`,
	} {
		must(t, owner.PutStep(key, []byte(value)))
	}
	treetest.Write(t, store.Dir(record.ID), files)
	must(t, Home(store, home))
	snapshot, err := store.Plan(record.ID)
	must(t, err)
	plan, err := run.DecodePlan(record.ID, snapshot)
	must(t, err)
	return &run.Run{Setup: run.Setup{Dispatcher: &dispatch.Dispatcher{Journal: store}}, ID: record.ID}, plan
}

func TestAStoppedRunKeepsOnlyItsAnswersAndItsChange(t *testing.T) {
	r, plan := firstRelease(t, map[string]string{"change.json": change})
	closing, err := Resume(r, "team_delegate", plan)
	must(t, err)
	keys, err := r.Journal.StepKeys(r.ID, "")
	must(t, err)
	snapshot, err := r.Journal.Plan(r.ID)
	must(t, err)
	saved, _, err := r.Journal.Step(r.ID, changeStep)
	must(t, err)
	got := fmt.Sprintf("%v %v %s %s", closing, keys, snapshot, saved)
	want := fmt.Sprintf(`<nil> [/attempt/0/worker/0/turn/1] {"version":%d,"plan":{"Task":"t"}} %s`, run.CurrentVersion, change)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := os.Stat(filepath.Join(r.Journal.Dir(r.ID), "change.json")); err != nil {
		t.Errorf("want the old file left in place: %v", err)
	}
}

func TestARunWhosePatchIsWrittenIsClosed(t *testing.T) {
	r, plan := firstRelease(t, map[string]string{"change.json": change, undoRecord: `{"transaction":"T","applied":"hash"}`})
	closing, err := Resume(r, "team_delegate", plan)
	must(t, err)
	result, _ := closing.(*api.DelegateResult)
	if result == nil || !*result.Accepted || !strings.Contains(result.Changes.Diff, "+new") || len(r.Warnings()) != 1 {
		t.Errorf("want an accepted result with its diff and a warning, got %+v and %q", result, r.Warnings())
	}
}
