package runner

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
)

// noteBytes bounds a note, which may name hundreds of files or quote a command.
const noteBytes = 2000

// patchState is how a run's patch stands. The zero value is a patch that nobody has tried to apply, or none.
type patchState struct {
	name, note string
}

// inWorkspace reports whether files may hold all or a part of the patch, so that there is something to undo.
func (p patchState) inWorkspace() bool {
	return p.name == api.PatchApplied || p.name == api.PatchPartlyUndone || p.name == api.PatchUnfinished
}

// unfinished returns the applies and undos that were cut short, after taking back those that can be.
func (r *Runner) unfinished() []workspace.Unfinished { return workspace.Recover(r.Home) }

// patchOf goes by the run's undo record, which is committed with the files, and never by its stored result.
func (r *Runner) patchOf(record journal.Run, unfinished []workspace.Unfinished) patchState {
	if record.Workspace == "" {
		return patchState{}
	}
	if i := slices.IndexFunc(unfinished, func(u workspace.Unfinished) bool { return change.RunOf(u.RecordFile) == record.ID }); i >= 0 {
		return patchState{api.PatchUnfinished, r.describe(unfinished[i])}
	}
	status, err := change.Status(r.dispatcher.Journal, record.ID)
	switch {
	case err != nil:
		return patchState{api.PatchUnfinished, err.Error()}
	case status.Applied != "":
		return patchState{api.PatchApplied, keptNote(status.Kept)}
	case len(status.Kept) > 0:
		return patchState{api.PatchPartlyUndone, keptNote(status.Kept)}
	case record.Status == journal.Done && record.ErrorKind == string(fault.Conflict):
		return patchState{api.PatchConflict, clip.Middle(record.ErrorMessage, noteBytes)}
	case status.Transaction != "":
		return patchState{name: api.PatchUndone}
	}
	return patchState{}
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
	remedy := fmt.Sprintf("`triad runs apply %s` writes the rest, and `triad runs undo %[1]s` takes it out; tri_job has the same actions", id)
	if _, err := r.dispatcher.Journal.Get(id); fault.KindOf(err) == fault.NotFound {
		remedy = "The run is not in the journal, so check the files that " + u.IntentFile + " lists, and then remove it"
	}
	return fmt.Sprintf("the patch of run %s is unfinished in %s: an apply or undo was cut short, and %s. The files may hold a part of the patch. %s", id, u.Root, why, remedy)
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
	patch, changes := r.patchOf(record, unfinished), render.FactsOf(result).Changes
	changes.Applied, changes.State, changes.Note = patch.name == api.PatchApplied, patch.name, patch.note
	if adviser, ok := result.(api.Adviser); ok && record.Status == journal.Done {
		adviser.PatchChanged()
	}
	switch {
	case record.Status == journal.Done && patch.name != "" && patch.name != api.PatchConflict:
		info.Next, info.Error = nil, nil // they were about applying the patch
	case record.Status != journal.Running && changes.Applied:
		info.Warnings = append(info.Warnings, "the run has stopped, but its patch is applied; tri_job undo takes it back")
	}
}
