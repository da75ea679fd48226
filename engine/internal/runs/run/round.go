package run

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
)

// Round asks several models side by side, each in a box of its own. None sees another's answer.
type Round struct {
	// Label is that of each box, but for its model.
	Label  Label
	Models []string
	// Number is the round of rework that the turns belong to.
	Number int
	// Seats is the place under which the boxes are numbered; by default, "member".
	Seats string
	// Ask takes one model's turn. A call that the round can do without goes through the quorum.
	Ask func(quorum *Quorum, box Scope, member int, turn *Turn) error
	// Judge is given each member's error, unless one is fatal. It returns the error, if any, that stops
	// the round. By default the round stops only if every member failed.
	Judge func(errs []error) error
}

// Run returns the members' turns, also beside an error.
func (r Round) Run(scope Scope) (turns []Turn, err error) {
	err = RunQuorum(scope.At("heard"), func(quorum *Quorum) error {
		var errs []error
		turns, errs = Each(len(r.Models), func(member int) (Turn, error) {
			label := r.Label
			label.Model = r.Models[member]
			ask := func(box Scope, turn *Turn) error { return r.Ask(quorum, box, member, turn) }
			return TakeTurn(scope.At(cmp.Or(r.Seats, "member"), member), label, r.Number, ask)
		})
		switch fatal := Fatal(errs...); {
		case fatal != nil:
			return fatal
		case r.Judge != nil:
			return r.Judge(errs)
		case slices.Contains(errs, nil):
			return nil
		}
		return errs[0]
	})
	return turns, err
}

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
		turn.Status = Stopped
		turn.Ms = max(turn.Ms, time.Since(started).Milliseconds())
	}
	box.Answered(turn.Model)
	box.Close(turn.Status, turn.Detail, err)
	return turn, err
}

// AddAnswer notes one of the answers that a turn asked for side by side. A fallback is always named.
func (t *Turn) AddAnswer(answer dispatch.Answer) {
	t.Ms = max(t.Ms, answer.Ms)
	if t.FallbackFrom == "" {
		t.Model = cmp.Or(answer.ModelID, t.Model)
		t.FallbackFrom = answer.FallbackFrom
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

// Quorum knows which calls of a round were given up because their provider failed.
type Quorum struct {
	mu      sync.Mutex
	absent  map[string]string // a call's place → why
	decided bool
}

// RunQuorum runs a round of calls that can go on without some of them. When round returns no error, the
// round is decided: the calls that it gave up are journaled, and a resume does not try them again,
// since a late answer would change all that was built on the round.
func RunQuorum(scope Scope, round func(*Quorum) error) error {
	fresh := false
	absent, err := Once(scope, func() (map[string]string, error) {
		fresh = true
		quorum := &Quorum{absent: map[string]string{}}
		return quorum.absent, round(quorum)
	})
	if fresh || err != nil {
		return err
	}
	return round(&Quorum{absent: absent, decided: true})
}

// providerFailure is a provider's failure that a round may go on without.
type providerFailure struct{ error }

func (f providerFailure) Unwrap() error { return f.error }

// Absent marks a model's failure as one that its round may go on without, though no provider caused it.
func Absent(err error) error { return providerFailure{err} }

// Try makes the call at a place, unless the round was decided without it.
func (q *Quorum) Try(place Scope, call func() error) error {
	if q.decided {
		if why, absent := q.absent[place.Key]; absent {
			return providerFailure{errors.New(why)}
		}
		return call()
	}
	err := call()
	if !dispatch.IsProviderError(err) {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.absent[place.Key] = place.Secrets.Text(err.Error())
	return providerFailure{err}
}

// Fatal returns the first error that no round may go on after: a cap, a cancellation, a failing store.
func Fatal(errs ...error) error {
	for _, err := range errs {
		if _, absent := errors.AsType[providerFailure](err); err != nil && !absent {
			return err
		}
	}
	return nil
}
