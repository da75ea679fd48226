package runner

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
)

func tellVersion(_ context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
	return &api.DelegateResult{Output: fmt.Sprint(plan.Task, " under ", scope.Version)}, nil
}

func TestARunGoesOnUnderTheVersionThatBeganIt(t *testing.T) {
	b := newBench(t, "", tellVersion)
	output := func(result api.Result, err error) string {
		must(t, err)
		return result.(*api.DelegateResult).Output
	}
	equal(t, output(b.try(chore{Task: "new"}, toTheEnd)), fmt.Sprint("new under ", run.CurrentVersion))
	equal(t, output(b.Resume(t.Context(), b.stopped(`{"task":"bare"}`), nil, toTheEnd)), "bare under 0")
}

func TestAPlanThatCannotBeReadIsRefusedAndLeftAsItIs(t *testing.T) {
	b := newBench(t, "", tellVersion)
	for snapshot, advice := range map[string]string{
		fmt.Sprintf(`{"version":%d,"plan":{"task":"t"}}`, run.CurrentVersion+1): "upgrade triad",
		`{"task":`: "damaged",
	} {
		id := b.stopped(snapshot)
		before := b.record(id)
		refused(t, errOf(b.Resume(t.Context(), id, new(0.5), toTheEnd)), fault.Storage, advice)
		stored, err := b.store().Plan(id)
		must(t, err)
		if after := b.record(id); string(stored) != snapshot || !reflect.DeepEqual(before, after) {
			t.Errorf("the run was %+v, and is now %+v with the plan %s", before, after, stored)
		}
	}
}

func TestAChangeOfANewerVersionIsRefusedAndLeftAsItIs(t *testing.T) {
	b := newProject(t, func(ctx context.Context, scope run.Scope, plan chore) (*api.DelegateResult, error) {
		scope.Version++
		return saveChange(ctx, scope, plan)
	})
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	before := b.record(id)
	refused(t, errOf(b.Apply(t.Context(), id, toTheEnd)), fault.Storage, id, "upgrade triad")
	b.expectFiles("old", "old")
	equal(t, reflect.DeepEqual(before, b.record(id)), true)
}
