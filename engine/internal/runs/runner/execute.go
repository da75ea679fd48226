package runner

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/runs/upgrade"
)

// launch executes a run in the background, where it outlives the call that asked for it.
func (r *Runner) launch(record journal.Run, owner *journal.Owner, setup run.Setup, snapshot []byte, resumed bool,
	leave func()) *live {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.watching {
		r.watching = true
		go r.watchCancellations(setup.Journal)
	}
	return r.background(&r.live, record.ID, func(ctx context.Context, progress func(string)) (api.Result, error) {
		execution := &run.Run{
			Setup: setup, ID: record.ID, OperationID: record.OperationID, Owner: owner, Budget: record.Budget,
			Progress: func(text string) { progress(setup.Secrets.Text(text)) },
			Resumed:  resumed, RunChild: r.runChild,
		}
		result, err := r.execute(ctx, record.Tool, execution, snapshot)
		leave()
		return r.finish(execution, record.Tool, result, err)
	})
}

func (r *Runner) execute(ctx context.Context, tool string, execution *run.Run, snapshot []byte) (result api.Result,
	err error) {
	defer run.Recover(&err)
	if limit := execution.Config.Settings.RunTimeoutMs; limit > 0 && !r.Tools[tool].Untimed {
		late := &dispatch.Pause{Cause: fault.New(fault.Budget, "the run reached runTimeoutMs (%d); "+
			"resume it to give it as long again, or raise settings.runTimeoutMs in %s", limit, r.Configs.Path())}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limit)*time.Millisecond, late)
		defer cancel()
	}
	stored, err := run.DecodePlan(execution.ID, execution.Secrets.RestoreJSON(snapshot))
	if err != nil {
		return nil, err
	}
	if execution.Workspace != nil {
		execution.Workspace.Named = stored.Named
	}
	closing, err := upgrade.Resume(execution, tool, stored)
	if closing != nil || err != nil {
		return closing, err
	}
	root, err := execution.Root()
	if err != nil {
		return nil, err
	}
	result, err = r.Tools[tool].execute(ctx, root, stored)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// finish stores how a run ended and gives it up. If that fails, the caller still gets the work.
func (r *Runner) finish(execution *run.Run, tool string, result api.Result, cause error) (api.Result, error) {
	outcome := r.ending(cause)
	if result != nil {
		result.Info().Warnings = execution.Warnings()
		encoded, err := json.Marshal(result)
		if err != nil {
			return nil, errors.Join(err, execution.Owner.Finish(r.ending(err)))
		}
		outcome.Result = execution.Secrets.JSON(encoded)
		facts := render.FactsOf(result)
		outcome.Verdict, outcome.Passed = facts.Verdict, facts.Passed && cause == nil
		if conflict := result.Info().Error; conflict != nil && cause == nil {
			outcome.ErrorKind, outcome.ErrorMessage = conflict.Kind, conflict.Message
		}
	}
	outcome.ErrorMessage = execution.Secrets.Text(outcome.ErrorMessage)
	if err := execution.Owner.Finish(outcome); err != nil {
		stored := outcome.Result
		outcome = r.ending(err)
		outcome.Result = stored
	}
	record, err := execution.Journal.Get(execution.ID)
	if err != nil {
		record = journal.Run{ID: execution.ID, Tool: tool, Totals: journal.Totals{UnknownCalls: 1}}
		if execution.Workspace != nil {
			record.Workspace = execution.Workspace.Root
		}
	}
	// From here on another process may resume the run, so the record could already say something else.
	record.Status, record.RetryAt = outcome.Status, outcome.RetryAt
	record.ErrorKind, record.ErrorMessage = outcome.ErrorKind, outcome.ErrorMessage
	return r.resultOf(record, outcome.Result, 0)
}

func (r *Runner) ending(cause error) journal.Ending {
	switch {
	case cause == nil:
		return journal.Ending{Status: journal.Done}
	case errors.Is(cause, errShutdown):
		return journal.Ending{Status: journal.Interrupted}
	case errors.Is(cause, errCancelled), cause == context.Canceled: //nolint:errorlint // a parent gave its child up
		return journal.Ending{Status: journal.Cancelled}
	}
	outcome := journal.Ending{Status: journal.Errored, ErrorKind: string(fault.KindOf(cause)),
		ErrorMessage: cause.Error()}
	if pause, ok := errors.AsType[*dispatch.Pause](cause); ok {
		outcome.Status, outcome.RetryAt = journal.Paused, pause.RetryAt
	}
	return outcome
}

// watchCancellations carries out what other processes ask of this one's runs, for as long as it has any.
func (r *Runner) watchCancellations(store *journal.Store) {
	for watching := true; watching; {
		time.Sleep(pollEvery)
		ids, _ := store.CancelRequested() // a failing database stops each run at its next step anyway
		r.mu.Lock()
		for _, id := range ids {
			if l := r.live[id]; l != nil {
				l.cancel(errCancelled)
			}
		}
		watching = len(r.live) > 0
		r.watching = watching
		r.mu.Unlock()
	}
}
