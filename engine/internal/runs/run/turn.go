package run

import (
	"cmp"
	"time"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
)

// Turn is one model's turn at one layer: a box of the call graph, and a step of the result.
type Turn struct {
	api.Step
	Key    string
	Detail api.BoxDetail
}

// TakeTurn runs a turn in a box of its own. do sets the turn's status and detail.
func TakeTurn(scope Scope, label Label, round int, do func(box Scope, turn *Turn) error) (Turn, error) {
	turn := Turn{Key: scope.Key, Step: api.Step{Layer: label.Name, Kind: label.Kind, Model: label.Model, Round: round}}
	box, started := scope.Open(label), time.Now()
	err := do(box.Scope, &turn)
	if err != nil {
		turn.Status, turn.Ms = Stopped, max(turn.Ms, time.Since(started).Milliseconds())
	}
	box.Answered(turn.Model)
	box.Close(turn.Status, turn.Detail, err)
	return turn, err
}

// AddAnswer notes one of the answers that a turn asked for side by side. A fallback is always named.
func (t *Turn) AddAnswer(answer dispatch.Answer) {
	t.Ms = max(t.Ms, answer.Ms)
	if t.FallbackFrom == "" {
		t.Model, t.FallbackFrom = cmp.Or(answer.ModelID, t.Model), answer.FallbackFrom
	}
}

// TurnKeys returns the places of the turns' boxes.
func TurnKeys(turns []Turn) []string {
	keys := make([]string, len(turns))
	for i, turn := range turns {
		keys[i] = turn.Key
	}
	return keys
}

// Steps returns turns as a result shows them, with what each has spent.
func Steps(scope Scope, turns []Turn) ([]api.Step, error) {
	ledger, err := scope.Ledger()
	steps := make([]api.Step, len(turns))
	for i, turn := range turns {
		steps[i] = turn.Step
		steps[i].Spend = ledger.Under(turn.Key)
	}
	return steps, err
}
