package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof/inspect"
)

const (
	// mostKnownFailures is the limit on a delegation's knownFailures.
	mostKnownFailures = 200
	wrongShown        = 5
)

// tryAll has each model try each task, maxParallel at once. It starts all trials of one task before the
// next task's, so that a cap leaves the models with like samples. It returns the finished trials even
// beside an error.
func (b *bench) tryAll(ctx context.Context, tasks []Task) ([]api.BenchTrial, error) {
	trials := make([]api.BenchTrial, len(tasks)*len(b.Models))
	errs := make([]error, len(trials))
	slots := make(chan struct{}, b.scope.Config.Settings.MaxParallel)
	// After a pause no new trial starts, but those under way are being paid for, and go on.
	starting, pause := context.WithCancelCause(ctx)
	defer pause(nil)
	var all sync.WaitGroup
	for i, task := range tasks {
		var ofTask sync.WaitGroup
		var made *parentCopy
		copyOnce := sync.OnceValues(func() (_ *parentCopy, err error) {
			made, err = b.copyParent(ctx, task.Commit)
			return made, err
		})
		for j, model := range b.Models {
			n := i*len(b.Models) + j
			slots <- struct{}{}
			ofTask.Go(func() {
				defer func() { <-slots }()
				defer run.Recover(&errs[n])
				trials[n], errs[n] = b.try(ctx, starting, task, model, copyOnce)
				if _, paused := errors.AsType[*dispatch.Pause](errs[n]); paused {
					pause(errs[n])
				}
			})
		}
		all.Go(func() {
			ofTask.Wait()
			if made != nil {
				made.remove()
			}
		})
	}
	all.Wait()
	finished := slices.DeleteFunc(trials, func(trial api.BenchTrial) bool { return trial.RunID == "" })
	return finished, cmp.Or(context.Cause(starting), run.First(errs))
}

// try returns no trial, and no error, where the model cannot be given the task at all.
func (b *bench) try(ctx, starting context.Context, task Task, model string,
	parent func() (*parentCopy, error)) (api.BenchTrial, error) {
	place := b.scope.At("task", task.ID, "model", model)
	trial, err := run.Once(place.At("trial"), func() (api.BenchTrial, error) {
		if err := context.Cause(starting); err != nil {
			return api.BenchTrial{}, err
		}
		copied, err := parent()
		if err != nil {
			return api.BenchTrial{}, err
		}
		result, err := place.Child(ctx, b.delegation(task, model, copied))
		if err != nil {
			return api.BenchTrial{}, err
		}
		return b.judge(ctx, task, model, copied, result.(*api.DelegateResult))
	})
	kind := fault.KindOf(err)
	if err != nil && (kind == fault.Argument || kind == fault.Sandbox) {
		b.scope.Warn("%s did not try every task: %v", model, err)
		return api.BenchTrial{}, nil
	}
	return trial, err
}

func (b *bench) delegation(task Task, model string, parent *parentCopy) run.Child {
	known := task.Failing
	if len(known) > mostKnownFailures {
		known = []string{"*"}
	}
	return run.Child{
		Name: model + " on " + short(task.ID), Tool: "team_delegate", Workspace: parent.root,
		Config: parent.setup.Config,
		Args: api.DelegateArgs{
			Task: task.Message, Model: model, Commands: b.Commands, FixCommands: b.FixCommands, KnownFailures: known,
			Apply: api.ApplyNever,
		},
	}
}

// judge runs the commit's tests on the model's source. The model's own tests and test settings are left out.
func (b *bench) judge(ctx context.Context, task Task, model string, parent *parentCopy,
	result *api.DelegateResult) (api.BenchTrial, error) {
	trial := api.BenchTrial{
		Commit: task.ID, Model: model, RunID: result.RunID, Accepted: result.Accepted != nil && *result.Accepted,
	}
	requests, err := b.scope.Journal.Requests(result.RunID, "", 0)
	if err != nil {
		return trial, err
	}
	trial.Cost = withoutLost(result.Cost, requests)
	nodes, err := b.scope.Journal.Nodes(result.RunID)
	if err != nil {
		return trial, err
	}
	trial.Seconds = busyTime(nodes).Round(time.Millisecond).Seconds()
	saved, err := change.Load(b.scope.Setup, result.RunID)
	source := only(saved.Changes, func(path string) bool { return !inspect.IsTestFile(path) })
	if err != nil || len(source) == 0 {
		return trial, err // the search has shown that the parent's source fails
	}
	judged := slices.Concat(source, only(parent.commit, inspect.IsTestFile))
	// A change is wrong only in what it fails twice, since a test may be flaky under load.
	for range 2 {
		results, err := parent.run(ctx, judged)
		if err != nil {
			return trial, err
		}
		unmet := task.unmet(results)
		if trial.Wrong != nil {
			unmet = slices.DeleteFunc(unmet, func(name string) bool { return !slices.Contains(trial.Wrong, name) })
		}
		trial.Wrong, trial.Right = unmet, len(unmet) == 0
		if trial.Right {
			break
		}
	}
	trial.Wrong = trial.Wrong[:min(len(trial.Wrong), wrongShown)]
	return trial, nil
}

// withoutLost takes out the requests that a crash, a cancel or an outage cut off. The ledger charges them at up to
// the most that they could have cost, which says nothing about the model and may outweigh all its other requests.
func withoutLost(cost api.Cost, requests []journal.Request) api.Cost {
	for _, request := range requests {
		isLost := request.Estimated && request.Failure != "" && request.Failure != string(adapters.BadToolCall)
		if isLost && request.Cost != nil && request.Currency == cost.Currency {
			cost.Amount = new(json.Number(amountOf(cost.Amount).Sub(*request.Cost).String()))
			cost.EstimatedCalls--
		}
	}
	return cost
}

// busyTime is how long any box of a run was open, which leaves out the time for which it was paused.
func busyTime(nodes []journal.Node) (total time.Duration) {
	slices.SortFunc(nodes, func(a, b journal.Node) int { return a.Started.Compare(b.Started) })
	var counted time.Time
	for _, node := range nodes {
		if node.Started.After(counted) {
			counted = node.Started
		}
		if node.Ended.After(counted) {
			total += node.Ended.Sub(counted)
			counted = node.Ended
		}
	}
	return total
}
