package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
)

func TestAPlanThatCannotBeReadIsRefusedAndLeftAsItIs(t *testing.T) {
	b := newBench(t, "", saveChange)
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
		result, err := saveChange(ctx, scope, plan)
		newer := fmt.Sprintf(`{"version":%d}`, run.CurrentVersion+1)
		return result, errors.Join(err, scope.Owner.PutStep("change", []byte(newer)))
	})
	id := b.info(b.try(chore{}, toTheEnd)).RunID
	before := b.record(id)
	refused(t, errOf(b.Apply(t.Context(), id, toTheEnd)), fault.Storage, id, "upgrade triad")
	b.expectFiles("old", "old")
	equal(t, reflect.DeepEqual(before, b.record(id)), true)
}
