package runner

import (
	"context"
	"testing"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// endless tells whoever waits that it has begun, and never finishes.
func endless(ctx context.Context, scope run.Scope, _ chore) (*api.DelegateResult, error) {
	scope.Progress("begun")
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestWhichCancelledCallsTakeTheirRunAlong(t *testing.T) {
	b := newBench(t, "", endless)
	start := func(ctx context.Context, wait Wait) (api.Result, error) { return b.Call(ctx, "chore", nil, wait) }
	resume := func(ctx context.Context, wait Wait) (api.Result, error) {
		return b.Resume(ctx, b.stopped(`{"version":2,"plan":{}}`), nil, wait)
	}
	for _, c := range []struct {
		call func(context.Context, Wait) (api.Result, error)
		wait time.Duration
		want string
	}{{start, time.Hour, api.StatusCancelled}, {resume, -1, api.StatusCancelled}, {resume, time.Hour, api.StatusRunning}} {
		ctx, cancel := context.WithCancel(t.Context())
		equal(t, b.info(c.call(ctx, Wait{For: c.wait, Since: time.Now(), Progress: func(string) { cancel() }})).Status, c.want)
	}
}

func TestAnotherProcessCanCancelARun(t *testing.T) {
	b := newBench(t, "", endless)
	id := b.info(b.try(chore{}, noWait)).RunID
	b.info(b.another().Cancel(t.Context(), id, Wait{Since: time.Now(), Progress: noWait.Progress}))
	equal(t, b.record(id).Status, journal.Cancelled)
}

func TestEachWaiterMayShortenItsOwnResult(t *testing.T) {
	ended := &live{result: &api.DelegateResult{Output: "whole"}}
	for range 2 {
		result, err := ended.outcome()
		must(t, err)
		equal(t, result.(*api.DelegateResult).Output, "whole")
		result.(*api.DelegateResult).Output = ""
	}
}

func TestAnApplyThatWaitsForCommandsCanBeJoinedAndStopped(t *testing.T) {
	b := newProject(t, saveChange)
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	project, err := workspace.Open(b.Workspace, b.Home)
	must(t, err)
	defer project.Close()
	release, err := project.Share(t.Context())
	must(t, err)
	equal(t, b.info(b.Apply(t.Context(), id, noWait)).Next.Arguments.Action, "apply")
	b.mu.Lock()
	first := b.applying["apply "+id]
	b.mu.Unlock()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, errOf(b.Apply(ctx, id, toTheEnd)), fault.Conflict, "was stopped")
	release()
	<-first.done
	b.expectFiles("old", "old")
}
