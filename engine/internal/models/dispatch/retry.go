package dispatch

import (
	"cmp"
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
	maxRetries = 3
	// overloadRetries take about a minute in all, which is how long an overload tends to last.
	overloadRetries = 6
	firstBackoff    = 250 * time.Millisecond
	longestBackoff  = 16 * time.Second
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

	// asked is the model that the call names. The target differs from it when succession says why.
	asked, target config.Target
	succession    succession
	// refused holds the ids of the models that this exchange found gone or without quota.
	refused []string

	wire    adapters.Model
	request adapters.Request
	room    room
	// known are the quirks that earlier calls had learnt, and needed is an output cap for later ones to start with.
	known  adapters.Quirks
	needed int

	retries int
	waited  time.Duration
}

func (x *exchange) run(ctx context.Context, modelID string) ([]byte, error) {
	if target, err := x.account.Config.Target(modelID); err == nil && target.Program != nil {
		x.asked, x.target = target, target
		return x.launch(ctx)
	}
	if err := x.prepare(ctx, modelID); err != nil {
		return nil, err
	}
	for {
		stored, err := x.send(ctx)
		failure, failed := errors.AsType[*adapters.Error](err)
		switch {
		case err == nil:
			return stored, x.remember()
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case !failed:
			return stored, err
		}
		if err := x.mend(ctx, failure); err != nil {
			return nil, err
		}
	}
}

// mend readies another try after a failure, or returns why there is none.
func (x *exchange) mend(ctx context.Context, failure *adapters.Error) error {
	if quirks, ok := degrade.Step(x.request, failure); ok {
		x.request.Quirks = quirks
		return nil
	}
	if next, ok := x.successor(ctx, failure); ok {
		x.account.Progress(fmt.Sprintf("%s: %s, asking %s", x.target.ID, failure.Kind, next.ID))
		return x.aimAt(ctx, next)
	}
	return x.backOff(ctx, failure)
}

// remember keeps what led to an answer, and only that, since a refusal may have had another cause.
func (x *exchange) remember() (err error) {
	if lasting := degrade.Lasting(x.request.Quirks); lasting != x.known {
		err = x.addQuirks(x.target, lasting)
	}
	if err == nil && len(x.refused) > 0 {
		err = x.learn(aboutSuccessor, x.asked, x.succession)
	}
	if err == nil && x.needed > x.room.usual {
		err = x.learn(aboutRoom, x.target, raise{x.room.usual, x.needed})
	}
	return err
}

// backOff waits until the request may be sent again, or returns why it may not.
func (x *exchange) backOff(ctx context.Context, failure *adapters.Error) error {
	wait := failure.RetryAfter
	if wait == 0 || x.retries >= maxRetries {
		backoff := min(firstBackoff<<(2*x.retries), longestBackoff)
		wait = max(wait, backoff+rand.N(backoff/4))
	}
	deadline, limited := ctx.Deadline()
	tooLong := wait > longestWait || limited && time.Until(deadline) < wait
	if !x.mayRetry(failure) || tooLong {
		return x.giveUp(failure)
	}
	x.retries, x.waited = x.retries+1, x.waited+wait
	x.account.Progress(fmt.Sprintf("%s: %s, trying again in %s",
		x.target.ID, failure.Kind, wait.Round(100*time.Millisecond)))
	select {
	case <-x.after(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (x *exchange) mayRetry(failure *adapters.Error) bool {
	allowed := maxRetries
	switch {
	case failure.Kind == adapters.Timeout:
		allowed = 1 // each one takes minutes, and may be billed
	case failure.Overloaded && failure.Unbilled && !x.hasFallback() && x.waited < longestWait:
		allowed = overloadRetries
	}
	return failure.Retryable && !x.call.Probe && x.retries < allowed
}

// hasFallback reports whether another model is left to ask.
func (x *exchange) hasFallback() bool {
	return x.outage == nil && x.call.FallbackID != "" && x.call.FallbackID != x.call.ModelID
}

// giveUp returns a *Pause for a failure that time mends.
func (x *exchange) giveUp(failure *adapters.Error) error {
	if failure.Kind == adapters.NoTools {
		if err := x.addQuirks(x.target, adapters.Quirks{NoTools: true}); err != nil {
			return err
		}
	}
	err := explain(x.target, failure)
	if x.target.ID != x.asked.ID {
		err = fmt.Errorf("%w; it stood in for the default model %q, which cannot be had", err, x.asked.ID)
	}
	liftsLater := failure.Kind == adapters.OutOfMoney && failure.RetryAfter > 0
	if failure.Kind != adapters.RateLimit && !liftsLater {
		return err
	}
	retryAt := time.Now().Add(cmp.Or(failure.RetryAfter, longestWait)).Truncate(time.Second).Add(time.Second)
	return &Pause{RetryAt: &retryAt, Cause: fmt.Errorf("%w; resume after %s", err, retryAt.Format(time.RFC3339))}
}
