package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
)

var twoFiles = workspace.Changeset{
	{Path: "a", Existed: true, Old: []byte("old"), New: []byte("new")},
	{Path: "b", Existed: true, Old: []byte("old"), New: []byte("new")},
}

// saveChange makes the change to two files. The task says whether it then applies it, and whether it stops.
func saveChange(ctx context.Context, scope run.Scope, plan chore) (result *api.DelegateResult, err error) {
	result, saved := &api.DelegateResult{}, change.SavedChange{Changes: twoFiles}
	if result.Changes, err = saved.Save(scope); err != nil {
		return nil, err
	}
	if strings.Contains(plan.Task, "apply") {
		err = saved.ApplyAccepted(ctx, scope, &result.RunInfo, &result.Changes)
	} else {
		result.Next = change.ApplyCall(scope.ID)
	}
	if strings.Contains(plan.Task, "stop") {
		err = errors.New("an outage")
	}
	return result, err
}

func newProject(t *testing.T, do work) *bench {
	b := newBench(t, "", do)
	b.write("a", "old")
	b.write("b", "old")
	return b
}

func (b *bench) write(name, text string) {
	treetest.Write(b.t, b.Workspace, map[string]string{name: text})
}

func (b *bench) expectFiles(first, second string) {
	b.t.Helper()
	equal(b.t, fmt.Sprint(treetest.Read(b.t, b.Workspace)), fmt.Sprint(map[string]string{"a": first, "b": second}))
}

// expectPatch checks that the run's result, the list and the graph agree on its patch. The run must be the newest.
func (b *bench) expectPatch(id, state, note, actions string) *api.DelegateResult {
	b.t.Helper()
	waited, err := b.Wait(b.t.Context(), id, toTheEnd)
	must(b.t, err)
	list, err := b.List(1, "")
	must(b.t, err)
	graph, err := b.Graph(id)
	must(b.t, err)
	result := waited.(*api.DelegateResult)
	equal(b.t, [3]string{result.Changes.State, list.Runs[0].Patch, graph.Patch}, [3]string{state, state, state})
	equal(b.t, result.Changes.Applied, state == api.PatchApplied)
	equal(b.t, strings.Join(graph.Actions, " "), actions)
	for _, got := range []string{result.Changes.Note, list.Runs[0].PatchNote, graph.PatchNote} {
		equal(b.t, got == "", note == "")
		contains(b.t, got, note)
	}
	return result
}

func TestAPatchShowsEachOfItsStates(t *testing.T) {
	b, ctx := newProject(t, saveChange), t.Context()
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	equal(t, b.expectPatch(id, "", "", "apply").Next.Arguments.Action, "apply")
	refused(t, errOf(b.Undo(ctx, id, toTheEnd)), fault.Conflict, "not applied")

	b.write("b", "mine")
	refused(t, errOf(b.Apply(ctx, id, toTheEnd)), fault.Conflict, "b changed")
	b.expectPatch(id, api.PatchConflict, "b changed", "apply")

	b.write("b", "old")
	contains(t, fmt.Sprint(b.info(b.Apply(ctx, id, toTheEnd)).Warnings), "was not accepted")
	equal(t, b.expectPatch(id, api.PatchApplied, "", "undo").Next, nil)

	b.write("b", "mine")
	contains(t, fmt.Sprint(b.info(b.Undo(ctx, id, toTheEnd)).Warnings), "edited since: b")
	b.expectPatch(id, api.PatchPartlyUndone, "edited since: b", "apply undo")
	refused(t, errOf(b.Undo(ctx, id, toTheEnd)), fault.Conflict, "nothing was undone")

	b.write("b", "new")
	b.info(b.Undo(ctx, id, toTheEnd))
	b.expectPatch(id, api.PatchUndone, "", "apply")
	b.expectFiles("old", "old")
}

func TestARunsOwnConflictShowsUntilItIsApplied(t *testing.T) {
	b := newProject(t, saveChange)
	b.write("a", "mine")
	id := b.info(b.try(chore{Task: "apply"}, toTheEnd)).RunID
	equal(t, b.expectPatch(id, api.PatchConflict, "a changed", "apply").Error.Kind, "conflict")
	contains(t, b.info(b.Wait(t.Context(), id, toTheEnd)).Warnings[0], "NOT applied")
	b.write("a", "old")
	equal(t, len(b.info(b.Apply(t.Context(), id, toTheEnd)).Warnings), 1) // that no check had passed it
	equal(t, b.expectPatch(id, api.PatchApplied, "", "undo").Error, nil)
}

func TestARunThatStopsAfterItsApplySaysSoAndCanBeUndone(t *testing.T) {
	b := newProject(t, saveChange)
	id := b.info(b.try(chore{Task: "apply and stop"}, toTheEnd)).RunID
	contains(t, fmt.Sprint(b.expectPatch(id, api.PatchApplied, "", "resume undo").Warnings), "its patch is applied")
	b.info(b.Undo(t.Context(), id, toTheEnd))
	b.expectFiles("old", "old")
	equal(t, b.expectPatch(id, api.PatchUndone, "", "resume").Error.Message, "an outage")
	refused(t, errOf(b.Apply(t.Context(), id, toTheEnd)), fault.Conflict, "resume it first")
}

func TestARunThatChangedNothingHasNothingToApply(t *testing.T) {
	b := newBench(t, "", echo)
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	b.expectPatch(id, "", "", "")
	refused(t, errOf(b.Apply(t.Context(), id, toTheEnd)), fault.Argument, "changed no files")
}

// killedInTheFirstRelease leaves what that release did when it died after writing the first file.
func (b *bench) killedInTheFirstRelease(id string) {
	intent, err := json.Marshal(map[string]any{"id": "OLD", "recordFile": filepath.Join(b.store().Dir(id), "applied.json"), "steps": twoFiles})
	must(b.t, err)
	state := fmt.Sprintf("workspaces/%.16x/intent.json", sha256.Sum256([]byte(b.Workspace)))
	treetest.Write(b.t, b.Home, map[string]string{state: string(intent)})
	b.write("a", "new")
	must(b.t, b.store().Learn("upgrade/first-release", nil))
	b.restart()
}

func TestOpeningTheJournalMendsAnyWorkspace(t *testing.T) {
	b := newProject(t, saveChange)
	b.killedInTheFirstRelease(b.info(b.try(chore{}, toTheEnd)).RunID)
	b.store()
	b.expectFiles("old", "old")
}

func TestAnUnfinishedPatchIsToldOfUntilItIsSettled(t *testing.T) {
	for task, actions := range map[string]string{"": "apply undo", "stop": "resume apply undo"} {
		b := newProject(t, saveChange)
		elsewhere := b.info(b.try(chore{RunArgs: api.RunArgs{Workspace: t.TempDir()}}, toTheEnd)).RunID
		beside := b.info(b.try(chore{}, toTheEnd)).RunID
		id := b.info(b.try(chore{Task: task}, toTheEnd)).RunID
		b.killedInTheFirstRelease(id)
		b.write("b", "mine")
		warnings := func(id string) string { return strings.Join(b.info(b.Wait(t.Context(), id, toTheEnd)).Warnings, "") }

		b.expectPatch(id, api.PatchUnfinished, "triad runs undo "+id, actions)
		b.expectFiles("new", "mine")
		list, err := b.List(1, beside)
		must(t, err)
		contains(t, fmt.Sprint(list.Warnings), id, "unfinished")
		contains(t, warnings(beside), id, "unfinished")
		equal(t, warnings(elsewhere), "")
		doctor := &api.DoctorResult{}
		b.showPatch(doctor, journal.Run{})
		contains(t, fmt.Sprint(doctor.Warnings), id, "unfinished")
		pruned, err := b.Prune(api.PruneOptions{Applied: true, DryRun: true})
		must(t, err)
		equal(t, fmt.Sprint(pruned.RunIDs), fmt.Sprint([]string{beside, elsewhere}))

		b.info(b.Undo(t.Context(), id, toTheEnd))
		b.expectFiles("old", "mine")
		equal(t, warnings(beside), "")
	}
}

func TestPruneTakesAnAppliedRunOnlyWhenAsked(t *testing.T) {
	b := newProject(t, saveChange)
	id := b.info(b.try(chore{Task: "apply"}, toTheEnd)).RunID
	for _, c := range []struct {
		options api.PruneOptions
		runs    int
		gone    bool
	}{{api.PruneOptions{}, 0, false}, {api.PruneOptions{Applied: true, DryRun: true}, 1, false}, {api.PruneOptions{Applied: true}, 1, true}} {
		report, err := b.Prune(c.options)
		must(t, err)
		_, err = os.Stat(b.store().Dir(id))
		equal(t, fmt.Sprint(report.Runs, err != nil), fmt.Sprint(c.runs, c.gone))
	}
	refused(t, errOf(b.Undo(t.Context(), id, toTheEnd)), fault.NotFound, "pruned")
	b.expectFiles("new", "new")
}
