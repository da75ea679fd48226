package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

func TestEachEndingHasItsStatusAndKeepsTheWork(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for want, cause := range map[string]error{
		"done <nil> false true":               nil,
		"error &{sandbox broken} false false": fault.New(fault.Sandbox, "broken"),
		"paused &{budget spent} true false":   &dispatch.Pause{RetryAt: &later, Cause: fault.New(fault.Budget, "spent")},
	} {
		b := newBench(t, "", func(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
			scope.Warn("mind this")
			result, _ := echo(ctx, scope, plan)
			return result, cause
		})
		id := b.info(b.try(chore{Task: "the work"}, toTheEnd)).RunID
		b.restart()
		result, err := b.Wait(t.Context(), id, toTheEnd)
		info := b.info(result, err)
		equal(t, fmt.Sprint(info.Status, " ", info.Error, info.RetryAt != nil, b.record(id).Passed), want)
		equal(t, fmt.Sprint(result.(*api.DelegateResult).Output, info.Warnings), "the work[mind this]")
		equal(t, info.Next != nil && info.Next.Arguments.Action == "resume", cause != nil)
	}
}

func TestAPanicEndsOnlyItsOwnRun(t *testing.T) {
	b := newBench(t, "maxParallel: 1", func(context.Context, run.Scope, chore) (*api.DelegateResult, error) { panic("oops") })
	for range 2 {
		contains(t, b.info(b.try(chore{}, toTheEnd)).Error.Message, "a bug in triad", "oops")
	}
}

func TestARunPastItsTimePausesAndCanGoOn(t *testing.T) {
	b := newBench(t, "runTimeoutMs: 1", untilStopped)
	info := b.info(b.try(chore{}, toTheEnd))
	contains(t, info.Status+" "+info.Error.Message, "paused", "runTimeoutMs")
	equal(t, b.info(b.Resume(t.Context(), info.RunID, nil, toTheEnd)).Status, api.StatusDone)
}

func TestAPlaceAmongTheDelegationsIsTakenAndGivenBack(t *testing.T) {
	b := newBench(t, "maxParallel: 1, runBudget: 1", untilStopped)
	tooMuch := new(2.0)
	refused(t, errOf(b.try(chore{RunArgs: api.RunArgs{Budget: tooMuch}}, noWait)), fault.Guard, "runBudget")
	first := b.info(b.try(chore{}, noWait))
	equal(t, fmt.Sprint(first.Status, " ", first.Next.Arguments.Action, first.Next.Arguments.Poll), "running wait1")
	refused(t, errOf(b.try(chore{}, noWait)), fault.Capacity, "maxParallel")
	refused(t, errOf(b.Apply(t.Context(), first.RunID, toTheEnd)), fault.Conflict, "is running")

	equal(t, b.info(b.Cancel(t.Context(), first.RunID, Wait{Since: time.Now(), Progress: noWait.Progress})).Status, api.StatusCancelled)
	refused(t, errOf(b.Resume(t.Context(), first.RunID, tooMuch, toTheEnd)), fault.Guard, "runBudget")
	equal(t, b.info(b.Resume(t.Context(), first.RunID, new(1.0), toTheEnd)).Status, api.StatusDone)
	equal(t, b.record(first.RunID).Budget.String(), "1")
}

func TestAgentToolsCanBeSwitchedOff(t *testing.T) {
	refused(t, errOf(newBench(t, "agents: false", echo).try(chore{}, toTheEnd)), fault.Config, "settings.agents")
}

func TestClosingInterruptsRunsAndRefusesNewOnes(t *testing.T) {
	b := newBench(t, "", untilStopped)
	id := b.info(b.try(chore{}, noWait)).RunID
	must(t, b.Close())
	refused(t, errOf(b.try(chore{}, noWait)), fault.Capacity, "shutting down")
	b.restart()
	equal(t, b.record(id).Status, journal.Interrupted)
}

func TestAnInterruptedRunDoesNotShowTheResultOfAnEarlierStop(t *testing.T) {
	b := newBench(t, "", func(ctx context.Context, scope run.Scope, _ chore) (*api.DelegateResult, error) {
		if !scope.Resumed {
			return &api.DelegateResult{Output: "outdated"}, errors.New("an outage")
		}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	b.info(b.Resume(t.Context(), id, nil, noWait))
	b.restart()
	result, err := b.Wait(t.Context(), id, toTheEnd)
	must(t, err)
	equal(t, fmt.Sprintf("%T", result), "*api.RunInfo")
}

func TestAnOperationRunsOnce(t *testing.T) {
	b := newBench(t, "", echo)
	call := chore{Task: "task", RunArgs: api.RunArgs{OperationID: "once"}}
	id := b.info(b.try(call, toTheEnd)).RunID
	equal(t, b.info(b.try(call, toTheEnd)).RunID, id)
	equal(t, b.info(b.try(chore{Task: "task", RunArgs: api.RunArgs{OperationID: id}}, toTheEnd)).RunID, id)
	refused(t, errOf(b.try(chore{Task: "another", RunArgs: api.RunArgs{OperationID: id}}, toTheEnd)), fault.Conflict, id)
	call.Workspace = t.TempDir()
	refused(t, errOf(b.try(call, toTheEnd)), fault.Conflict, id)
}

func TestNoKeyIsStored(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	b := newBench(t, "", func(context.Context, run.Scope, chore) (*api.DelegateResult, error) {
		return &api.DelegateResult{Output: key}, errors.New(key)
	})
	b.Keys.Remember(key)
	refused(t, errOf(b.try(chore{RunArgs: api.RunArgs{OperationID: key}}, toTheEnd)), fault.Argument, "holds a key")
	id := b.info(b.try(chore{Task: "use " + key}, toTheEnd)).RunID
	plan, _ := b.store().Plan(id)
	result, _ := b.store().Result(id)
	for _, stored := range []string{string(plan), string(result), b.record(id).Title, b.record(id).ErrorMessage} {
		if stored == "" || strings.Contains(stored, key) {
			t.Errorf("stored: %q", stored)
		}
	}
}

func TestATitleIsOneShortLine(t *testing.T) {
	equal(t, title(" fix\n\tthis "), "fix this")
	equal(t, title("a"+strings.Repeat("字", 1000)), "a"+strings.Repeat("字", titleRunes-1)+"…")
}

func TestARunKeepsItsPriorFromBeingPruned(t *testing.T) {
	b := newBench(t, "", func(_ context.Context, _ run.Scope, plan chore) (*api.DelegateResult, error) {
		if plan.Prior != "" {
			return nil, errors.New("an outage")
		}
		return &api.DelegateResult{}, nil
	})
	needed, spent := b.info(b.try(chore{}, toTheEnd)).RunID, b.info(b.try(chore{}, toTheEnd)).RunID
	b.info(b.try(chore{Prior: needed}, toTheEnd))
	report, err := b.Prune(api.PruneOptions{})
	must(t, err)
	equal(t, strings.Join(report.RunIDs, " "), spent)
}

func TestAJournalThatFailsStillYieldsTheWorkAndThePaidAnswers(t *testing.T) {
	b := newBench(t, "", func(ctx context.Context, scope run.Scope, _ chore) (*api.DelegateResult, error) {
		held, err := scope.Owner.Reserve(ctx, journal.Hold{}, journal.Limits{})
		if err = errors.Join(err, scope.Journal.Close()); err != nil {
			return nil, err
		}
		answer, _ := json.Marshal(dispatch.Answer{ModelID: "m", Message: adapters.Message{Text: "said", ToolCalls: []adapters.ToolCall{{Name: "write", Arguments: "{}"}}}})
		_, err = held.Settle(journal.Settlement{StepKey: "/turn", StepValue: answer})
		return &api.DelegateResult{Output: "the work"}, err
	})
	result, err := b.try(chore{}, toTheEnd)
	info := b.info(result, err)
	equal(t, fmt.Sprintln(info.Status, info.Error.Kind, result.(*api.DelegateResult).Output, info.Unsaved), "error storage the work [{/turn m said\nwrite {}}]\n")
	equal(t, info.Warnings[len(info.Warnings)-1], "the cost and the usage may leave out 1 paid answer that could not be stored")
}
