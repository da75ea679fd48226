package run

import (
	"errors"
	"sync"

	"triad/engine/internal/models/dispatch"
)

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
	q.absent[place.Key] = place.Keys.Redact(err.Error())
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
