package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"triad/adapters"
	"triad/engine/internal/models/dispatch/degrade"
)

// send makes one HTTP request under a slot and a hold. An answer is stored in the same commit that
// settles its cost, so no crash can leave a call paid for and lost.
func (x *exchange) send(ctx context.Context) ([]byte, error) {
	release, err := x.takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	sent, err := x.admit(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := x.wire.Send(ctx, sent.body)
	if err == nil {
		return x.store(sent, reply, nil)
	}
	failure, ok := errors.AsType[*adapters.Error](err)
	if !ok {
		failure = &adapters.Error{Kind: adapters.BadReply, Message: err.Error()}
	}
	return x.settleFailure(sent, failure)
}

func (x *exchange) settleFailure(sent attempt, failure *adapters.Error) (_ []byte, err error) {
	failure.Message = x.Keys.Redact(failure.Message)
	switch {
	case failure.Kind == adapters.BadToolCall && len(x.request.Tools) > 0:
		// The model wrote something, and must be told what was wrong with it: that is a finished turn.
		return x.store(sent, adapters.Reply{Bill: failure.Bill}, failure)
	case failure.Unbilled:
		err = sent.held.Release(string(failure.Kind))
	default:
		settlement, _ := x.bill(sent, adapters.Reply{Bill: failure.Bill}, true)
		settlement.Failure = string(failure.Kind)
		err = x.settle(sent, settlement)
	}
	if err != nil {
		return nil, err
	}
	return nil, failure
}

// store settles a finished turn: a reply, or a tool call that the provider rejected.
func (x *exchange) store(sent attempt, reply adapters.Reply, rejected *adapters.Error) ([]byte, error) {
	settlement, doubts := x.bill(sent, reply, rejected != nil)
	answer := x.answer(sent, reply, settlement.Usage)
	answer.Warnings = slices.Concat(x.warnings(sent, answer), doubts)
	if rejected != nil {
		answer.Rejected = rejected.Message
		settlement.Failure = string(rejected.Kind)
	}
	x.needed = x.neededRoom(sent, reply, answer.MoreRoom)
	stored, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	settlement.StepKey, settlement.StepValue = x.account.Step, stored
	return stored, x.settle(sent, settlement)
}

func (x *exchange) answer(sent attempt, reply adapters.Reply, usage *adapters.Usage) Answer {
	answer := Answer{
		Message:   reply.Message,
		ModelID:   x.target.ID,
		Truncated: reply.Truncated,
		Degraded:  degrade.Notes(x.request, x.known),
		Ms:        time.Since(x.started).Milliseconds(),
	}
	if !x.call.Verbatim {
		answer.Message = adapters.Message{Role: adapters.Assistant, Text: x.account.Secrets.Known(reply.Message.Text)}
	}
	if reply.Truncated {
		answer.CutAt, answer.MoreRoom = sent.body.MaxOutput, x.moreRoom(sent, reply)
	}
	if x.outage != nil {
		answer.FallbackFrom = x.call.ModelID
	}
	if usage != nil {
		answer.Size = Size{x.target.ID, weigh(x.request, sent.body), usage.Prompt()}
		answer.PartlySeen = partlySeen(x.request, usage.Prompt())
	}
	return answer
}

// warnings tells the user of everything that did not go as the config says.
func (x *exchange) warnings(sent attempt, answer Answer) (warnings []string) {
	warn := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	for _, note := range answer.Degraded {
		warn(true, "model %q: %s", x.target.ID, note)
	}
	warn(x.outage != nil, "the fallback %q answered in place of %s", x.target.ID, x.outage)
	warn(sent.lowered, "model %q was given less room for output, so that its requests fit under the caps", x.target.ID)
	warn(answer.PartlySeen, "model %q saw only a part of its prompt (%d tokens): raise the server's "+
		"context length (OLLAMA_CONTEXT_LENGTH for Ollama), "+
		"or lower the model's caps.chunkChars", x.target.ID, answer.Size.Tokens)
	ofPrices := x.account.Config.PriceWarnings(x.target, x.now())
	for _, warning := range append(ofPrices, x.target.RelayWarning(), x.successionWarning()) {
		warn(warning != "", "%s", warning)
	}
	return warnings
}

// Channels are one run's own limits on requests at once, by endpoint.
type Channels map[string]*semaphore.Weighted

// NewChannels makes Channels of limits by endpoint id.
func NewChannels(limits map[string]int) Channels {
	channels := Channels{}
	for endpoint, limit := range limits {
		channels[endpoint] = semaphore.NewWeighted(int64(limit))
	}
	return channels
}

// slotKey holds the limit too, so that a changed maxConcurrent applies to the next call.
type slotKey struct {
	endpoint string
	limit    int
}

// takeSlot waits first for the run's own limit, so that waiting there holds up no other run.
func (x *exchange) takeSlot(ctx context.Context) (release func(), err error) {
	key := slotKey{x.target.EndpointID, x.target.MaxConcurrent}
	found, _ := x.slots.LoadOrStore(key, semaphore.NewWeighted(int64(key.limit)))
	shared := found.(*semaphore.Weighted)
	own := cmp.Or(x.account.Channels[key.endpoint], semaphore.NewWeighted(1)) // a run without a limit never waits
	if own.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if shared.Acquire(ctx, 1) != nil {
		own.Release(1)
		return nil, context.Cause(ctx)
	}
	return func() { shared.Release(1); own.Release(1) }, nil
}
