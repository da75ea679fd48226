package runner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/redact"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
)

// noteBytes bounds a note, which may name hundreds of files or quote a command.
const noteBytes = 2000

// patchState is how a run's patch stands. The zero value is a patch that nobody has tried to apply, or none.
type patchState struct {
	name, note string
	// written says that triad wrote the patch and has not taken it all out. The files may have it back any time.
	written bool
}

// inWorkspace reports whether files may hold all or a part of the patch, so that there is something to undo.
func (p patchState) inWorkspace() bool {
	return p.name == api.PatchApplied || p.name == api.PatchPartlyUndone || p.name == api.PatchUnfinished
}

// unfinished returns the applies and undos that were cut short, after taking back those that can be.
func (r *Runner) unfinished() []workspace.Unfinished { return workspace.Recover(r.Home) }

// peek is enough of a setup to read a run's change and its files. It needs no config and waits for nobody.
// A folder that cannot be opened gives no workspace.
func (r *Runner) peek(record journal.Run) run.Setup {
	files, err := workspace.Peek(record.Workspace, r.Home)
	if err != nil {
		return run.Setup{Dispatcher: r.dispatcher, Views: &sandbox.Views{}, Secrets: r.Keys.Redactor(nil)}
	}
	secrets := r.Keys.Redactor(func() *redact.Values { return files.SecretValues("") })
	return run.Setup{Dispatcher: r.dispatcher, Views: &sandbox.Views{}, Workspace: files, Secrets: secrets}
}

// patchOf goes by the files and by the run's undo record, and never by its stored result.
func (r *Runner) patchOf(record journal.Run, unfinished []workspace.Unfinished) patchState {
	if record.Workspace == "" {
		return patchState{}
	}
	for _, u := range unfinished {
		if change.RunOf(u.RecordFile) == record.ID {
			return patchState{api.PatchUnfinished, r.describe(u), true}
		}
	}
	setup := r.peek(record)
	defer setup.Close()
	found, err := change.Presence(setup, record.ID)
	if err != nil {
		return patchState{api.PatchUnfinished, err.Error(), true}
	}
	tried, done := found.Transaction != "", record.Status == journal.Done
	state := patchState{written: found.Applied != "" || len(found.Kept) > 0}
	switch {
	case !tried && !done:
	case found.Whole() && found.Applied != "":
		state.name, state.note = api.PatchApplied, keptNote(found.Kept)
	case found.Whole():
		state.name = api.PatchApplied
	case tried && len(found.Has) > 0 && found.Applied == "" && slices.Equal(found.Has, found.Kept):
		state.name, state.note = api.PatchPartlyUndone, keptNote(found.Kept)
	case tried && len(found.Has) > 0:
		state.name = api.PatchPartlyUndone
		missing := "the change is missing, in whole or in part, from: " + strings.Join(found.Lacks, ", ")
		state.note = clip.Middle(missing, noteBytes)
	case done && record.ErrorKind == string(fault.Conflict):
		state.name, state.note = api.PatchConflict, clip.Middle(record.ErrorMessage, noteBytes)
	case tried:
		state.name = api.PatchUndone
	}
	return state
}

// isAccepted can hold though the run has not passed, since a batch leaves its failed tasks out of its patch.
func isAccepted(record journal.Run, saved change.SavedChange) bool {
	if record.Passed {
		return true
	}
	evidence, known := saved.Evidence()
	return record.Status == journal.Done && known && len(saved.Objections) == 0 && proof.Decide(evidence).Accepted
}

// peekChange returns a run's change, and needs no config.
func (r *Runner) peekChange(record journal.Run) (change.SavedChange, error) {
	setup := r.peek(record)
	defer setup.Close()
	return change.Load(setup, record.ID)
}

// redoCall returns the follow-up in which a run's worker redoes its change, if its tool has one.
func (r *Runner) redoCall(record journal.Run) *api.Next {
	tool, known := r.Tools[record.Tool]
	if !known {
		return nil
	}
	plan, redoes := reflect.New(tool.Plan).Interface().(change.Redoer)
	setup := r.peek(record)
	defer setup.Close()
	saved, err := change.Load(setup, record.ID)
	if !redoes || err != nil || setup.ReadPlan(record.ID, plan) != nil {
		return nil
	}
	return plan.Redo(record.ID, saved)
}

func keptNote(files []string) string {
	if len(files) == 0 {
		return ""
	}
	return clip.Middle("left as they are, having been edited since: "+strings.Join(files, ", "), noteBytes)
}

// describe says what is unfinished and how to settle it.
func (r *Runner) describe(u workspace.Unfinished) string {
	if u.Root == "" {
		return "an apply or undo may be unfinished: " + u.Cause.Error()
	}
	id, why := change.RunOf(u.RecordFile), "its files have since been edited or committed, so triad has changed nothing"
	if u.Cause != nil {
		why = "it could not be taken back (" + u.Cause.Error() + ")"
	}
	remedy := fmt.Sprintf("`triad runs apply %s` writes the rest, and `triad runs undo %[1]s` takes it out; "+
		"tri_job has the same actions", id)
	if _, err := r.dispatcher.Journal.Get(id); fault.KindOf(err) == fault.NotFound {
		remedy = "The run is not in the journal, so check the files that " + u.IntentFile + " lists, and then remove it"
	}
	return fmt.Sprintf("the patch of run %s is unfinished in %s: an apply or undo was cut short, and %s. "+
		"The files may hold a part of the patch. %s", id, u.Root, why, remedy)
}

// showPatch makes a result say how its patch stands now, and warn of what is unfinished in its project.
func (r *Runner) showPatch(result api.Result, record journal.Run) {
	info, unfinished := result.Info(), r.unfinished()
	_, wholeHome := result.(*api.DoctorResult)
	for _, u := range unfinished {
		if wholeHome || u.Concerns(record.Workspace, r.Home) {
			info.Warnings = append(info.Warnings, r.describe(u))
		}
	}
	patch := r.patchOf(record, unfinished)
	changes := render.FactsOf(result).Changes
	changes.Applied, changes.State, changes.Note = patch.name == api.PatchApplied, patch.name, patch.note
	if adviser, ok := result.(api.Adviser); ok && record.Status == journal.Done {
		adviser.PatchChanged()
	}
	switch {
	case patch.name == api.PatchConflict:
		info.Next = r.redoCall(record)
	case record.Status == journal.Done && patch.name != "":
		info.Next, info.Error = nil, nil // they were about applying the patch
	case record.Status != journal.Running && changes.Applied:
		info.Warnings = append(info.Warnings,
			"the run has stopped, but its patch is applied; tri_job undo takes it back")
	}
}

// Redact removes from a text the secrets that a run's workspace holds now.
func (r *Runner) Redact(record journal.Run, text string) string {
	return r.peek(record).Secrets.Text(text)
}
