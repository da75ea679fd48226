package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// runChild implements run.Scope.Child.
func (r *Runner) runChild(ctx context.Context, parent run.Scope, child run.Child) (api.Result, error) {
	record, found, err := parent.Journal.Child(parent.ID, parent.Key)
	switch {
	case err != nil:
		return nil, err
	case found && record.Status == journal.Done:
		return r.load(record, 0)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	var running *live
	if found {
		running, err = r.resumeChild(parent, child, record)
	} else {
		running, err = r.startChild(ctx, parent, child)
	}
	if err != nil {
		return nil, err
	}
	progress := func(line string) { parent.Progress(child.Name + ": " + line) }
	if !running.follow(ctx, Wait{For: -1, Progress: progress, quiet: true}) {
		running.cancel(context.Cause(ctx))
		<-running.done
	}
	result, err := running.outcome()
	if err != nil {
		return nil, err
	}
	return result, stopOf(result.Info())
}

func (r *Runner) startChild(ctx context.Context, parent run.Scope, child run.Child) (*live, error) {
	data, err := json.Marshal(child.Args)
	if err != nil {
		return nil, err
	}
	arguments, err := r.Tools[child.Tool].decode(data)
	if err != nil {
		return nil, err
	}
	wanted := journal.NewRun{
		Tool: child.Tool, Workspace: child.Workspace, Budget: parent.Budget, Parent: parent.ID, Place: parent.Key,
	}
	if wanted.Workspace == "" && parent.Workspace != nil {
		wanted.Workspace = parent.Workspace.Root
	}
	setup, err := r.childSetup(parent, child, wanted.Workspace)
	if err != nil {
		return nil, err
	}
	setup.Given = child.Given
	if err := r.plan(ctx, setup, arguments, &wanted); err != nil {
		setup.Close()
		return nil, err
	}
	record, owner, err := setup.Journal.Start(wanted)
	if err == nil && owner == nil {
		err = fault.New(fault.Internal, "run %s started two children at %s", parent.ID, parent.Key)
	}
	if err != nil {
		setup.Close()
		return nil, err
	}
	return r.launch(record, owner, setup, wanted.Snapshot, false, setup.Close), nil
}

func (r *Runner) resumeChild(parent run.Scope, child run.Child, record journal.Run) (*live, error) {
	snapshot, err := parent.Journal.Plan(record.ID)
	if err != nil {
		return nil, err
	}
	setup, err := r.childSetup(parent, child, record.Workspace)
	if err != nil {
		return nil, err
	}
	claimed, owner, err := setup.Journal.Claim(record.ID, parent.Budget)
	if err != nil {
		setup.Close()
		return nil, err
	}
	return r.launch(claimed, owner, setup, snapshot, true, setup.Close), nil
}

// childSetup keeps the config that the parent began with, so that all of its children work alike.
func (r *Runner) childSetup(parent run.Scope, child run.Child, root string) (run.Setup, error) {
	setup, err := r.setup(root)
	setup.Config = cmp.Or(child.Config, parent.Config)
	if setup.Workspace != nil && parent.Workspace != nil && root == parent.Workspace.Root {
		// The child's arguments hold the parent's markers.
		setup.Secrets, setup.Workspace.Secrets = parent.Secrets, parent.Secrets
	}
	return setup, err
}

func (r *Runner) isOfABench(record journal.Run) bool {
	if record.Parent == "" {
		return false
	}
	parent, _ := r.dispatcher.Journal.Get(record.Parent) // no run's record is ever deleted
	return parent.Tool == api.BenchTool
}

// stopOf returns the error that would leave a run as this one was left, or nil if it is done.
func stopOf(info *api.RunInfo) error {
	cause := errors.New("it gave no reason")
	if info.Error != nil {
		cause = fault.New(fault.Kind(info.Error.Kind), "%s", info.Error.Message)
	}
	switch info.Status {
	case api.StatusDone:
		return nil
	case api.StatusInterrupted:
		return errShutdown
	case api.StatusCancelled:
		return errCancelled
	case api.StatusPaused:
		return &dispatch.Pause{Cause: cause, RetryAt: info.RetryAt}
	}
	return cause
}
