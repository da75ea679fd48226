package review

import (
	"errors"
	"sync"

	"triad/engine/internal/dispatch"
	"triad/engine/internal/run"
)

// Roll knows which calls of a round were given up because their provider failed.
type Roll struct {
	mu      sync.Mutex
	absent  map[string]string // a call's place → why
	decided bool
}

// Gather runs a round of calls that can go on without some of them. When round returns no error, the
// round is decided: the calls that it gave up are journaled, and a resume does not try them again,
// since a late answer would change all that was built on the round.
func Gather(scope run.Scope, round func(*Roll) error) error {
	fresh := false
	absent, err := run.Once(scope, func() (map[string]string, error) {
		fresh = true
		roll := &Roll{absent: map[string]string{}}
		return roll.absent, round(roll)
	})
	if fresh || err != nil {
		return err
	}
	return round(&Roll{absent: absent, decided: true})
}

// absence is a provider's failure that a round may go on without.
type absence struct{ error }

func (a absence) Unwrap() error { return a.error }

// Try makes the call at a place, unless the round was decided without it.
func (r *Roll) Try(place run.Scope, call func() error) error {
	if r.decided {
		if why, absent := r.absent[place.Key]; absent {
			return absence{errors.New(why)}
		}
		return call()
	}
	err := call()
	if !dispatch.IsProviderError(err) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.absent[place.Key] = place.Keys.Redact(err.Error())
	return absence{err}
}

// Fatal returns the first error that no round may go on after: a cap, a cancellation, a failing store.
func Fatal(errs ...error) error {
	for _, err := range errs {
		if _, absent := errors.AsType[absence](err); err != nil && !absent {
			return err
		}
	}
	return nil
}
