package runner

import (
	"context"
	"errors"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
)

// edit changes a run's workspace, and returns warnings for the caller.
type edit func(context.Context, run.Setup, journal.Run) (warnings []string, err error)

// Apply writes a finished run's patch into its workspace, or the rest of a patch that is unfinished.
func (r *Runner) Apply(ctx context.Context, id string, wait Wait) (api.Result, error) {
	return r.editWorkspace(ctx, "apply", id, wait, r.applyPatch)
}

func (r *Runner) applyPatch(ctx context.Context, setup run.Setup, record journal.Run) ([]string, error) {
	saved, err := change.Load(setup, record.ID)
	if err != nil {
		return nil, err
	}
	if err := beginEdit(setup.Journal, record); err != nil {
		return nil, err
	}
	_, err = saved.Apply(ctx, setup, record.ID)
	if fault.KindOf(err) == fault.Conflict {
		// The caller hears of the conflict even if it cannot be stored.
		_ = setup.Journal.SetConflict(record.ID, setup.Secrets.Text(err.Error()))
		return nil, conflictError{err, r.redoCall(record)}
	}
	if err != nil || record.Status != journal.Done || isAccepted(record, saved) {
		return nil, err
	}
	return []string{"applied as asked, though this change was not accepted"}, nil
}

// conflictError is that of an apply, with the follow-up that would settle it.
type conflictError struct {
	error
	next *api.Next
}

func (c conflictError) Unwrap() error { return c.error }

// NextAfter returns the call to make after an error, if there is one.
func NextAfter(err error) *api.Next {
	conflict, _ := errors.AsType[conflictError](err)
	return conflict.next
}

// Undo takes a run's patch out of the files again, wherever later edits leave room for that.
func (r *Runner) Undo(ctx context.Context, id string, wait Wait) (api.Result, error) {
	return r.editWorkspace(ctx, "undo", id, wait, r.undoPatch)
}

func (r *Runner) undoPatch(ctx context.Context, setup run.Setup, record journal.Run) ([]string, error) {
	patch := r.patchOf(record, r.unfinished())
	if !patch.inWorkspace() && !patch.written {
		return nil, fault.New(fault.Conflict,
			"the patch of run %s is not applied, so there is nothing to undo", record.ID)
	}
	if err := beginEdit(setup.Journal, record); err != nil {
		return nil, err
	}
	undone, err := change.Undo(ctx, setup, record.ID)
	if err == nil && len(undone.Restored) == 0 && len(undone.Kept) > 0 && patch.name != api.PatchUnfinished {
		err = fault.New(fault.Conflict, "nothing was undone, as these files have since been edited at or beside "+
			"its lines: %s; revert them by hand from the run's patch", strings.Join(undone.Kept, ", "))
	}
	if err == nil && !patch.inWorkspace() {
		return []string{"the files no longer had the patch, so none was changed"}, nil
	}
	return nil, err
}

// beginEdit is the journal's only part in an apply or undo that succeeds. It comes first, so that a journal
// which cannot be written never makes a failure of files that were. It also makes the run too young to prune.
func beginEdit(store *journal.Store, record journal.Run) error {
	if err := store.SetConflict(record.ID, ""); err != nil {
		return fault.New(fault.KindOf(err), "nothing was written: %w", err)
	}
	return nil
}

// editWorkspace works in the background, because it may wait for commands, or run them again, for
// longer than a host waits. The same call again then joins it.
func (r *Runner) editWorkspace(ctx context.Context, action, id string, wait Wait, do edit) (api.Result, error) {
	_, record, err := r.find(id)
	if err == nil {
		err = r.checkEditable(action, record)
	}
	if err != nil {
		return nil, err
	}
	key := action + " " + record.ID
	r.mu.Lock()
	l := r.applying[key]
	if l == nil {
		l = r.background(&r.applying, key, func(ctx context.Context, _ func(string)) (api.Result, error) {
			return r.editAndReport(ctx, action, record, do)
		})
	}
	r.mu.Unlock()
	if l.follow(ctx, wait) {
		return l.outcome()
	}
	if wait.For < 0 {
		return l.abandon() // a caller who waits to the end has no time-out, so its cancellation is meant for the work
	}
	job := api.JobArgs{Action: action, RunID: record.ID, Poll: wait.Poll + 1}
	return &api.RunInfo{
		Status: api.StatusRunning, RunID: record.ID, Spend: r.Spend(record.Totals), Warnings: []string{},
		Progress: "the " + action + " is waiting for commands to finish",
		Next:     &api.Next{Tool: "tri_job", Arguments: job},
	}, nil
}

// checkEditable also lets in a run that stopped during or after its own apply, so that its files can be settled.
func (r *Runner) checkEditable(action string, record journal.Run) error {
	if r.isOfABench(record) {
		return fault.New(fault.Argument, "run %s worked on a bench's temporary copy, so there is nothing to %s; "+
			"its patch is in %s", record.ID, action, r.dispatcher.Journal.Dir(record.ID))
	}
	if record.Status != journal.Done {
		if record.Status != journal.Running && r.patchOf(record, r.unfinished()).inWorkspace() {
			return nil
		}
		return fault.New(fault.Conflict,
			"run %s is %s; only a run that is done can %s its patch, so wait for it or resume it first",
			record.ID, record.Status, action)
	}
	result, err := r.load(record, 0)
	if err == nil && len(render.FactsOf(result).Changes.Files) == 0 {
		return fault.New(fault.Argument, "run %s changed no files, so there is nothing to %s", record.ID, action)
	}
	return err
}

func (r *Runner) editAndReport(ctx context.Context, action string, record journal.Run, do edit) (api.Result, error) {
	setup, err := r.setup(record.Workspace)
	if err != nil {
		return nil, err
	}
	defer setup.Close()
	stored, err := r.storedResult(record)
	if err != nil {
		return nil, err
	}
	warnings, err := do(ctx, setup, record)
	if errors.Is(err, context.Canceled) {
		return nil, fault.New(fault.Conflict,
			"the %s of run %s was stopped, and nothing was written; call it again", action, record.ID)
	}
	if err != nil {
		return nil, err
	}
	if record.Status == journal.Done {
		record.ErrorKind, record.ErrorMessage = "", "" // as beginEdit has stored
	}
	result, err := r.resultOf(record, stored, 0)
	if err != nil {
		return nil, err
	}
	if note := r.patchOf(record, nil).note; note != "" {
		warnings = append(warnings, note)
	}
	result.Info().Warnings = append(result.Info().Warnings, warnings...)
	return result, nil
}
