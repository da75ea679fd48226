package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"triad/adapters"
	"triad/engine/internal/models/dispatch/degrade"
	"triad/engine/internal/runs/journal"
)

// send makes one HTTP request under a slot and a hold. An answer is stored in the same commit that
// settles its cost, so no crash can leave a call paid for and lost.
func (x *exchange) send(ctx context.Context) ([]byte, error) {
	release, err := x.takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	body, err := x.wire.Encode(x.request)
	if err != nil {
		return nil, err
	}
	held, err := x.reserve(ctx, body)
	if err != nil {
		return nil, err
	}
	reply, err := x.wire.Send(ctx, body)
	if err == nil {
		return x.store(held, x.answer(reply, body), journal.Settlement{Usage: reply.Bill.Usage, CostUSD: reply.Bill.CostUSD})
	}
	failure, ok := errors.AsType[*adapters.Error](err)
	if !ok {
		failure = &adapters.Error{Kind: adapters.BadReply, Message: err.Error()}
	}
	return x.settleFailure(held, body, failure)
}

func (x *exchange) settleFailure(held *journal.Held, body adapters.Body, failure *adapters.Error) (_ []byte, err error) {
	failure.Message = x.Keys.Redact(failure.Message)
	settlement := journal.Settlement{Usage: failure.Bill.Usage, CostUSD: failure.Bill.CostUSD, Partial: true, Failure: string(failure.Kind)}
	switch {
	case failure.Kind == adapters.BadToolCall && len(x.request.Tools) > 0:
		// The model wrote something, and must be told what was wrong with it: that is a finished turn.
		answer := x.answer(adapters.Reply{Bill: failure.Bill}, body)
		answer.Rejected = failure.Message
		return x.store(held, answer, settlement)
	case failure.Unbilled:
		err = held.Release(string(failure.Kind))
	default:
		_, err = held.Settle(settlement)
	}
	if err != nil {
		return nil, err
	}
	return nil, failure
}

func (x *exchange) store(held *journal.Held, answer Answer, settlement journal.Settlement) ([]byte, error) {
	if !x.call.Verbatim {
		answer.Message = adapters.Message{Role: adapters.Assistant, Text: x.Keys.Redact(answer.Message.Text)}
	}
	stored, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	settlement.StepKey, settlement.StepValue = x.account.Step, stored
	_, err = held.Settle(settlement)
	return stored, err
}

func (x *exchange) answer(reply adapters.Reply, body adapters.Body) Answer {
	answer := Answer{
		Message:   reply.Message,
		ModelID:   x.target.ID,
		Truncated: reply.Truncated,
		Degraded:  degrade.Notes(x.request, x.known),
		Ms:        time.Since(x.started).Milliseconds(),
	}
	if reply.Truncated {
		answer.MoreRoom = x.moreRoom(body)
	}
	for _, note := range answer.Degraded {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("model %q: %s", x.target.ID, note))
	}
	if x.outage != nil {
		answer.FallbackFrom = x.call.ModelID
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("the fallback %q answered in place of %s", x.target.ID, x.outage))
	}
	if usage := reply.Bill.Usage; usage != nil {
		answer.Size = Size{x.target.ID, weigh(x.request, body), usage.Prompt()}
		answer.PartlySeen = partlySeen(x.request, usage.Prompt())
	}
	if answer.PartlySeen {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("model %q saw only a part of its prompt (%d tokens): raise the server's "+
			"context length (OLLAMA_CONTEXT_LENGTH for Ollama), or lower the model's caps.chunkChars", x.target.ID, answer.Size.Tokens))
	}
	return answer
}

// moreRoom doubles the output cap, unless a limit or extraBody would keep the body's cap where it is.
func (x *exchange) moreRoom(sent adapters.Body) int {
	roomier := x.request
	roomier.MaxTokens *= 2
	body, err := x.wire.Encode(shape(roomier, x.target, 0))
	if err != nil || body.MaxOutput <= sent.MaxOutput {
		return 0
	}
	return roomier.MaxTokens
}
