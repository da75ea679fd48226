package review

import (
	"cmp"
	"time"

	"triad/engine/api"
	"triad/engine/internal/dispatch"
	"triad/engine/internal/run"
)

// Turn is one model's turn at one layer: a box of the call graph, and a step of the result.
type Turn struct {
	api.Step
	Key    string
	Detail api.BoxDetail
}

// Take runs a turn in a box of its own. do sets the turn's status and detail.
func Take(scope run.Scope, label run.Label, round int, do func(box run.Scope, turn *Turn) error) (Turn, error) {
	turn := Turn{Key: scope.Key, Step: api.Step{Layer: label.Name, Kind: label.Kind, Model: label.Model, Round: round}}
	box, started := scope.Open(label), time.Now()
	err := do(box.Scope, &turn)
	if err != nil {
		turn.Status, turn.Ms = run.Stopped, max(turn.Ms, time.Since(started).Milliseconds())
	}
	box.Answered(turn.Model)
	box.Close(turn.Status, turn.Detail, err)
	return turn, err
}

// Heard notes one of the answers that a turn asked for side by side. A fallback is always named.
func (t *Turn) Heard(answer dispatch.Answer) {
	t.Ms = max(t.Ms, answer.Ms)
	if t.FallbackFrom == "" {
		t.Model, t.FallbackFrom = cmp.Or(answer.ModelID, t.Model), answer.FallbackFrom
	}
}

// Keys returns the places of the turns' boxes.
func Keys(turns []Turn) []string {
	keys := make([]string, len(turns))
	for i, turn := range turns {
		keys[i] = turn.Key
	}
	return keys
}

// Steps returns turns as a result shows them, with what each has spent.
func Steps(scope run.Scope, turns []Turn) ([]api.Step, error) {
	ledger, err := scope.Ledger()
	steps := make([]api.Step, len(turns))
	for i, turn := range turns {
		steps[i] = turn.Step
		steps[i].Spend = ledger.Under(turn.Key)
	}
	return steps, err
}
