// Package loop is triad's one idea: attempt, check, feed the complaint back, attempt again.
package loop

import (
	"context"

	"triad/handoff"
)

// Round is one attempt with the verdict on exactly that work.
type Round[W any] struct {
	Work    W
	Verdict handoff.Verdict
}

// Loop makes at most Attempts attempts at work of type W.
type Loop[W any] struct {
	Attempts int
	// Attempt sees the rounds before it, all of which failed.
	Attempt func(ctx context.Context, failed []Round[W]) (W, error)
	// Check may add its evidence to the work.
	Check func(ctx context.Context, round int, work *W) (handoff.Verdict, error)
}

// Run goes on while the verdict is a fail. Any other verdict ends it: an unclear check is no
// complaint to act on. An error is an outage, not bad work, so it ends the loop too, and work that
// it left unchecked is returned as inconclusive.
func (l Loop[W]) Run(ctx context.Context) ([]Round[W], error) {
	var rounds []Round[W]
	for n := range l.Attempts {
		work, err := l.Attempt(ctx, rounds)
		if err != nil {
			return rounds, err
		}
		verdict, err := l.Check(ctx, n, &work)
		if err != nil {
			verdict = handoff.Verdict{Outcome: handoff.Inconclusive, Reason: err.Error()}
		}
		rounds = append(rounds, Round[W]{work, verdict})
		if verdict.Outcome != handoff.Fail {
			return rounds, err
		}
	}
	return rounds, nil
}
