package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// family has the task "parent" run the children a, b and c side by side, each of which does the given work.
func family(child work) work {
	return func(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
		if plan.Task != "parent" {
			return child(ctx, scope, plan)
		}
		names := []string{"a", "b", "c"}
		outputs, errs := run.Each(len(names), func(i int) (string, error) {
			result, err := scope.At("task", names[i]).Child(ctx, run.Child{Name: names[i], Tool: "chore", Args: chore{Task: names[i]}})
			if err != nil {
				return "", err
			}
			return result.(*api.DelegateResult).Output, nil
		})
		return &api.DelegateResult{Output: strings.Join(outputs, ""), Accepted: new(true)}, run.First(errs)
	}
}

func (b *bench) childStatuses(parentID string) (statuses string) {
	children, err := b.store().Children(parentID)
	must(b.t, err)
	for _, child := range children {
		equal(b.t, child.Parent, parentID)
		statuses += string(child.Status) + " "
	}
	return statuses
}

// payOne spends 1 USD under the run's budget, as a model call does.
func payOne(ctx context.Context, scope run.Scope) error {
	hold := journal.Hold{Prices: journal.Prices{Known: true, Input: decimal.NewFromInt(1)}, InputTokens: 1e6}
	held, err := scope.Owner.Reserve(ctx, hold, journal.Limits{Run: *scope.Budget})
	if capped, ok := errors.AsType[*journal.CapError](err); ok {
		return &dispatch.Pause{Cause: capped}
	}
	if err == nil {
		_, err = held.Settle(journal.Settlement{Usage: &adapters.Usage{Input: 1e6}})
	}
	return err
}

func TestChildrenShareOneCapAndAResumePaysOnlyForTheRest(t *testing.T) {
	var paid atomic.Int32
	b := newBench(t, "maxParallel: 1, runBudget: 10", family(func(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
		if err := payOne(ctx, scope); err != nil {
			return nil, err
		}
		paid.Add(1)
		return echo(ctx, scope, plan)
	}))
	info := b.info(b.try(chore{Task: "parent", RunArgs: api.RunArgs{Budget: new(2.5)}}, toTheEnd))
	equal(t, fmt.Sprint(info.Status, " ", *info.Cost.Amount, " ", info.Error.Kind), "paused 2 budget")
	equal(t, strings.Count(b.childStatuses(info.RunID), "done"), 2)
	pruned, err := b.Prune(api.PruneOptions{})
	must(t, err)
	equal(t, pruned.Runs, 0)

	b.restart()
	result, err := b.Resume(t.Context(), info.RunID, new(3.0), toTheEnd)
	equal(t, fmt.Sprint(b.info(result, err).Status, " ", *result.Info().Cost.Amount, " ", paid.Load()), "done 3 3")
	equal(t, result.(*api.DelegateResult).Output, "abc")
	stats, err := b.Stats(0)
	must(t, err)
	equal(t, fmt.Sprint(*stats.Total.Cost.Amount, " ", stats.Runs, " ", len(stats.Passed)), "3 1 1")
	graph, err := b.Graph(info.RunID)
	must(t, err)
	for _, box := range graph.Boxes {
		equal(t, fmt.Sprint(*box.Cost.Amount, " ", b.record(box.RunID).Title), "1 "+box.Name)
	}
}

func TestAFamilyStopsAndResumesAsOne(t *testing.T) {
	for want, stop := range map[string]func(b *bench, parentID, childID string){
		"cancelled":   func(b *bench, _, childID string) { b.info(b.Cancel(b.t.Context(), childID, noWait)) },
		"interrupted": func(b *bench, _, _ string) { b.restart() },
	} {
		started := make(chan string, 6)
		b := newBench(t, "", family(func(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
			started <- scope.ID
			return untilStopped(ctx, scope, plan)
		}))
		id := b.info(b.try(chore{Task: "parent"}, noWait)).RunID
		<-started
		<-started
		childID := <-started
		stop(b, id, childID)
		equal(t, b.info(b.Wait(t.Context(), id, toTheEnd)).Status, want)
		equal(t, b.childStatuses(id), strings.Repeat(want+" ", 3))
		equal(t, b.info(b.Resume(t.Context(), childID, nil, toTheEnd)).RunID, id)
		equal(t, b.childStatuses(id), "done done done ")
	}
}

func TestARefusedChildHasNoRun(t *testing.T) {
	b := newBench(t, "", func(ctx context.Context, scope run.Scope, _ chore) (*api.DelegateResult, error) {
		_, err := scope.At("task").Child(ctx, run.Child{Tool: "chore", Args: map[string]int{"tsak": 1}})
		return nil, err
	})
	info := b.info(b.try(chore{}, toTheEnd))
	equal(t, info.Error.Kind, string(fault.Argument))
	equal(t, b.childStatuses(info.RunID), "")
}
