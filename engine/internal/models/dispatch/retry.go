package dispatch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"triad/adapters"
	"triad/engine/internal/models/dispatch/degrade"
	"triad/engine/internal/settings/config"
)

const (
	maxRetries   = 3
	firstBackoff = 250 * time.Millisecond
	// longestWait is the most that a run sleeps for a vendor; past it, the run pauses instead.
	longestWait = time.Minute
)

// exchange is one call on one model, through as many HTTP requests as it takes.
type exchange struct {
	*Dispatcher
	account Account
	call    Call
	started time.Time
	// outage is why the call's own model was given up, when this is its fallback.
	outage error

	target  config.Target
	wire    adapters.Model
	request adapters.Request
	// known are the quirks that earlier calls had learnt.
	known   adapters.Quirks
	retries int
}

func (x *exchange) run(ctx context.Context, modelID string) ([]byte, error) {
	if err := x.prepare(ctx, modelID); err != nil {
		return nil, err
	}
	for degraded := false; ; {
		stored, err := x.send(ctx)
		failure, failed := errors.AsType[*adapters.Error](err)
		switch {
		case err == nil && degraded:
			// Only quirks that led to an answer are kept: a refusal may have had another cause.
			return stored, x.remember(degrade.Lasting(x.request.Quirks))
		case err != nil && ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case !failed:
			return stored, err
		}
		if quirks, ok := degrade.Step(x.request, failure); ok {
			x.request.Quirks, degraded = quirks, true
		} else if err := x.backOff(ctx, failure); err != nil {
			return nil, err
		}
	}
}

// backOff waits until the request may be sent again, or returns why it may not.
func (x *exchange) backOff(ctx context.Context, failure *adapters.Error) error {
	wait := failure.RetryAfter
	if wait == 0 {
		wait = firstBackoff << (2 * x.retries)
		wait += rand.N(wait / 4)
	}
	deadline, limited := ctx.Deadline()
	tooLong := wait > longestWait || limited && time.Until(deadline) < wait
	if !x.mayRetry(failure) || tooLong {
		return x.giveUp(failure)
	}
	x.retries++
	x.account.Progress(fmt.Sprintf("%s: %s, trying again in %s", x.target.ID, failure.Kind, wait.Round(100*time.Millisecond)))
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (x *exchange) mayRetry(failure *adapters.Error) bool {
	allowed := maxRetries
	if failure.Kind == adapters.Timeout {
		allowed = 1 // each one takes minutes, and may be billed
	}
	return failure.Retryable && !x.call.Probe && x.retries < allowed
}

func (x *exchange) giveUp(failure *adapters.Error) error {
	if failure.Kind == adapters.NoTools {
		if err := x.remember(adapters.Quirks{NoTools: true}); err != nil {
			return err
		}
	}
	err := explain(x.target, failure)
	if failure.Kind != adapters.RateLimit {
		return err
	}
	wait := failure.RetryAfter
	if wait == 0 {
		wait = longestWait
	}
	retryAt := time.Now().Add(wait).Truncate(time.Second).Add(time.Second)
	return &Pause{RetryAt: &retryAt, Cause: fmt.Errorf("%w; resume after %s", err, retryAt.Format(time.RFC3339))}
}
