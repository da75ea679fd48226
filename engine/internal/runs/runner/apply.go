package runner

import (
	"context"
	"encoding/json"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
)

// edit changes a finished run's workspace, and returns warnings for the caller.
type edit func(context.Context, run.Setup, journal.Run) (warnings []string, err error)

// Apply writes a finished run's patch into its workspace.
func (r *Runner) Apply(ctx context.Context, id string, wait Wait) (api.Result, error) {
	return r.editWorkspace(ctx, "apply", id, wait, func(ctx context.Context, setup run.Setup, record journal.Run) ([]string, error) {
		saved, err := change.Load(setup.Journal, record.ID)
		if err != nil {
			return nil, err
		}
		if _, err := saved.Apply(ctx, setup, record.ID); err != nil || record.Passed {
			return nil, err
		}
		return []string{"applied as asked, though no check had shown this change to be right"}, nil
	})
}

// Undo restores the files that a run's apply wrote, where they still hold what it wrote.
func (r *Runner) Undo(ctx context.Context, id string, wait Wait) (api.Result, error) {
	return r.editWorkspace(ctx, "undo", id, wait, func(ctx context.Context, setup run.Setup, record journal.Run) ([]string, error) {
		if !change.Applied(setup.Journal, record.ID) {
			return nil, fault.New(fault.Conflict, "the patch of run %s is not applied, so there is nothing to undo", record.ID)
		}
		undone, err := change.Undo(ctx, setup, record.ID)
		if err != nil || len(undone.Kept) == 0 {
			return nil, err
		}
		edited := strings.Join(undone.Kept, ", ")
		if len(undone.Restored) == 0 {
			return nil, fault.New(fault.Conflict, "nothing was undone, as these files have been edited since: %s; revert them by hand from the run's patch", edited)
		}
		return []string{"left as they are, having been edited since: " + edited}, nil
	})
}

// editWorkspace works in the background, because it may wait for commands, or run them again, for
// longer than a host waits. The same call again then joins it.
func (r *Runner) editWorkspace(ctx context.Context, action, id string, wait Wait, do edit) (api.Result, error) {
	_, record, err := r.find(id)
	if err != nil {
		return nil, err
	}
	if record.Status != journal.Done {
		return nil, fault.New(fault.Conflict, "run %s is %s; only a run that is done can %s its patch, so wait for it or resume it first", record.ID, record.Status, action)
	}
	key := action + " " + record.ID
	r.mu.Lock()
	l := r.applying[key]
	if l == nil {
		l = r.background(&r.applying, key, func(ctx context.Context, _ func(string)) (api.Result, error) {
			return r.editAndRecord(ctx, action, record, do)
		})
	}
	r.mu.Unlock()
	if l.follow(ctx, wait) {
		return l.outcome()
	}
	return &api.RunInfo{
		Status: api.StatusRunning, RunID: record.ID, Spend: r.Spend(record.Totals), Warnings: []string{},
		Progress: "the " + action + " is waiting for commands to finish",
		Next:     &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: action, RunID: record.ID, Poll: wait.Poll + 1}},
	}, nil
}

func (r *Runner) editAndRecord(ctx context.Context, action string, record journal.Run, do edit) (api.Result, error) {
	store := r.dispatcher.Journal
	stored, err := store.Result(record.ID)
	if err != nil {
		return nil, err
	}
	result := r.Tools[record.Tool].newResult()
	if err := json.Unmarshal(stored, result); err != nil || len(render.FactsOf(result).Changes.Files) == 0 {
		return nil, fault.New(fault.Argument, "run %s changed no files, so there is nothing to %s", record.ID, action)
	}
	setup, err := r.setup(record.Workspace)
	if err != nil {
		return nil, err
	}
	defer setup.Workspace.Close()
	warnings, err := do(ctx, setup, record)
	if err != nil {
		return nil, err
	}
	applied := change.Applied(store, record.ID)
	render.FactsOf(result).Changes.Applied, result.Info().Next, result.Info().Error = applied, nil, nil
	if stored, err = json.Marshal(result); err != nil {
		return nil, err
	}
	if err := store.SetResult(record.ID, stored, applied); err != nil {
		return nil, err
	}
	if result, err = r.resultOf(record, stored, 0); err != nil {
		return nil, err
	}
	result.Info().Warnings = append(result.Info().Warnings, warnings...)
	return result, nil
}
