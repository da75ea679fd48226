package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"runtime/debug"
	"sync"

	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
)

// Scope is a place in a run. Each place holds at most one step: one Once or one Ask.
type Scope struct {
	*Run
	// Key names the place by what it is, never by the order in which it was reached.
	Key string
	box string
}

// At returns a place inside this one.
func (s Scope) At(names ...any) Scope {
	for _, name := range names {
		s.Key += "/" + url.PathEscape(fmt.Sprint(name))
	}
	return s
}

// Once returns what the journal holds for this place, or else runs do and stores its value before
// returning it. An error is not stored, so a resume tries again.
func Once[T any](s Scope, do func() (T, error)) (T, error) {
	var value T
	stored, ok, err := s.Owner.Step(s.Key)
	if err != nil {
		return value, err
	}
	if !ok {
		fresh, err := do()
		if err != nil {
			return fresh, err
		}
		stored, err = json.Marshal(fresh)
		if err != nil {
			return fresh, err
		}
		stored, err = s.Owner.KeepStep(s.Key, stored)
		if err != nil {
			return fresh, err
		}
	}
	if err := json.Unmarshal(s.Secrets.RestoreJSON(stored), &value); err != nil {
		return value, fault.New(fault.Storage, "the stored step %q is damaged; start a new run: %w", s.Key, err)
	}
	return value, nil
}

// Ask calls a model, or reads its answer back. The answer's warnings become the run's.
func (s Scope) Ask(ctx context.Context, call dispatch.Call) (dispatch.Answer, error) {
	account := dispatch.Account{Owner: s.Owner, Config: s.Config, Budget: s.Budget, Step: s.Key, Box: s.box,
		Channels: s.Channels, Progress: s.Progress,
		Secrets: s.Secrets}
	answer, err := s.Do(ctx, account, call)
	for _, warning := range answer.Warnings {
		s.Warn("%s", warning)
	}
	return answer, err
}

// AskWhole is Ask, with one more try at a larger output cap when the answer is cut off. The answer
// may still be Truncated; when the second try fails, the first is returned beside the error.
func (s Scope) AskWhole(ctx context.Context, call dispatch.Call) (dispatch.Answer, error) {
	first, err := s.Ask(ctx, call)
	if err != nil || first.MoreRoom == 0 {
		return first, err
	}
	s.Progress(first.ModelID + " was cut off; asking again with more room")
	call.Room = first.MoreRoom
	second, err := s.At("room").Ask(ctx, call)
	if err != nil {
		first.CutText = first.Message.Text
		return first, err
	}
	second.Ms, second.CutText = second.Ms+first.Ms, first.Message.Text
	return second, nil
}

// Each runs do for 0 to n-1 side by side, and returns each one's value and error. One failure does
// not cancel the others, whose requests are already being paid for.
func Each[T any](n int, do func(i int) (T, error)) ([]T, []error) {
	values, errs := make([]T, n), make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			defer Recover(&errs[i])
			values[i], errs[i] = do(i)
		})
	}
	group.Wait()
	return values, errs
}

// First returns the first error of those that Each returned, or nil.
func First(errs []error) error { return cmp.Or(errs...) }

// Recover, deferred, turns a panic into an error, so that one run's bug does not end the others.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fault.New(fault.Internal, "a bug in triad: %v\n%s", cause, debug.Stack())
	}
}
