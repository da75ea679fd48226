package wire

import (
	"crypto/rand"
	"slices"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/classify"
)

// idLength suits the strictest vendor: Mistral takes nine letters and digits.
const idLength = 9

// Turn is a reply as far as it has arrived.
type Turn struct {
	Text  string
	Calls []adapters.ToolCall
	// Replay is what the same endpoint should get back, or nil.
	Replay any
	// Finish is the vendor's finish reason, and Detail any words that came with it.
	Finish, Detail string
	// Complete says that a finish reason or a terminal event came.
	Complete bool
	// Wrote says that the model produced something, if only reasoning.
	Wrote bool
	// CutAtCap is for a finish reason that cannot be trusted to tell of the output cap.
	CutAtCap bool
	Bill     adapters.Bill
}

func (t Turn) started() bool { return t.Wrote || t.Bill != adapters.Bill{} }

// NewID makes an id for a tool call that came without one.
func NewID() string { return rand.Text()[:idLength] }

// settle decides between a reply and a failure, once the exchange is over.
func (t Turn) settle(failure *adapters.Error, body adapters.Body, origin string) (adapters.Reply, *adapters.Error) {
	// A connection that fails after the finish reason has lost at most the usage, and the work is paid for.
	if t.Complete && failure != nil && failure.Status == 0 && failure.Retryable {
		failure = nil
	}
	var reply adapters.Reply
	if failure == nil {
		reply, failure = t.reply(body, origin)
	}
	if failure == nil {
		return reply, nil
	}
	failure.Bill = t.Bill
	if failure.Status/100 == 2 && turnedAway(failure) && !t.started() {
		failure.Unbilled = true
	}
	return adapters.Reply{}, failure
}

// turnedAway tells a refusal from a fault, which may have come after reasoning that was billed but never shown.
func turnedAway(failure *adapters.Error) bool {
	return failure.Overloaded || slices.Contains([]adapters.ErrorKind{
		adapters.Auth, adapters.OutOfMoney, adapters.NoAccess, adapters.RateLimit, adapters.Parameter,
		adapters.NotFound, adapters.ContextLength, adapters.Blocked,
	}, failure.Kind)
}

func (t Turn) reply(body adapters.Body, origin string) (adapters.Reply, *adapters.Error) {
	if !t.Complete {
		return adapters.Reply{}, endedEarly()
	}
	truncated, failure := classify.Finish(t.Finish)
	if failure != nil {
		if t.Detail != "" {
			failure.Message += ": " + t.Detail
		}
		return adapters.Reply{}, failure
	}
	atCap := t.CutAtCap && t.Bill.Usage != nil && body.MaxOutput > 0 && t.Bill.Usage.Output >= int64(body.MaxOutput)
	reply := adapters.Reply{
		Message:      adapters.Message{Role: adapters.Assistant, Text: t.Text},
		Truncated:    truncated || atCap,
		FinishReason: t.Finish,
		Bill:         t.Bill,
	}
	if reply.Truncated {
		return reply, nil
	}
	for _, call := range t.Calls {
		if call.Name == "" {
			return adapters.Reply{}, failed(adapters.BadToolCall, "the model called a tool without naming it")
		}
		if strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
		reply.Message.ToolCalls = append(reply.Message.ToolCalls, call)
	}
	if t.Replay != nil {
		// Blocks that cannot be written only cost the replay: the turn then goes back as plain history.
		if blocks, err := marshal(t.Replay); err == nil {
			reply.Message.Replay = &adapters.Replay{Origin: origin, Blocks: blocks}
		}
	}
	return reply, nil
}
