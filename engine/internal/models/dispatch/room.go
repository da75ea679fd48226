package dispatch

import (
	"cmp"
	"strings"

	"triad/adapters"
)

const (
	// thinkingRoom is the output cap of a model that reasons, since a smaller one can go on reasoning alone.
	thinkingRoom = 32768
	// leastThinkingRoom is as far as that cap is lowered to fit a budget.
	leastThinkingRoom = 2048
	// mostRemembered bounds a remembered cap, so that a model which rambles does not double it at every call.
	mostRemembered = 65536
)

// raise is a larger output cap that a model has needed. It is stored, and lapses when the usual cap changes.
type raise struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// room is how a request's output cap came about.
type room struct {
	// usual is the cap by the config alone, and least the lowest that may be sent to fit a budget, or zero.
	usual, least int
	// chosen says that neither the caller nor the model's config gives a cap.
	chosen bool
}

// makeRoom raises the request's output cap for a second try, for a model that thinks, and for one that has
// needed more before.
func (x *exchange) makeRoom() error {
	x.room = room{usual: x.request.MaxTokens, chosen: x.call.Request.MaxTokens == 0 && x.target.MaxTokens == 0}
	if x.call.Room > 0 {
		x.request.MaxTokens = x.withCap(x.call.Room).MaxTokens
		x.room.least = x.request.MaxTokens * 3 / 4 // less would be too near the cap that was not enough
		return nil
	}
	if !x.room.chosen {
		return nil
	}
	wanted := x.room.usual
	if x.thinks() && !x.account.Config.HasOwnOutputCap() {
		wanted = x.roomToThink()
		x.room.least = max(leastThinkingRoom, x.target.Caps.MinOutputTokens)
	}
	raised, err := recall[raise](x.Dispatcher, aboutRoom, x.target)
	if raised.From == x.room.usual && raised.To > wanted {
		wanted, x.room.least = raised.To, cmp.Or(x.room.least, x.room.usual)
	}
	x.request.MaxTokens = x.withCap(min(wanted, max(x.room.usual, cmp.Or(x.known.MaxTokens, wanted)))).MaxTokens
	return err
}

func (x *exchange) thinks() bool {
	if on := cmp.Or(x.request.Thinking, x.target.Caps.Thinking); on != nil {
		return *on
	}
	return x.request.Effort != "none" && (x.target.Thinks || x.request.Effort != "")
}

// roomToThink leaves three quarters of a small context to the prompt.
func (x *exchange) roomToThink() int {
	return max(x.room.usual, min(thinkingRoom, cmp.Or(x.target.Caps.ContextTokens/4, thinkingRoom)))
}

// withCap returns the request with another output cap, within the model's limits.
func (x *exchange) withCap(tokens int) adapters.Request {
	request := x.request
	request.MaxTokens = tokens
	return shape(request, x.target, 0)
}

// leastOutput is the lowest cap that the body may be sent with instead of its own, or zero. A cap in
// extraBody cannot be lowered.
func (x *exchange) leastOutput(body adapters.Body) int {
	least := x.room.least
	if least == 0 || least >= body.MaxOutput {
		return 0
	}
	if len(x.request.ExtraBody) > 0 {
		if lowered, err := x.wire.Encode(x.withCap(least)); err != nil || lowered.MaxOutput != least {
			return 0
		}
	}
	return max(least, x.target.Caps.MinOutputTokens)
}

// moreRoom returns the cap for another try at an answer that was cut off: twice as much, or room to think
// for a model that wrote nothing. It is zero if a limit or extraBody would keep the cap where it is.
func (x *exchange) moreRoom(sent attempt, reply adapters.Reply) int {
	more := 2 * x.request.MaxTokens
	if sent.lowered {
		more = max(x.request.MaxTokens, 2*sent.body.MaxOutput)
	} else if starved(reply) && x.room.chosen && !x.account.Config.HasOwnOutputCap() {
		more = max(more, x.roomToThink())
	}
	body, err := x.wire.Encode(x.withCap(more))
	if err != nil || body.MaxOutput <= sent.body.MaxOutput {
		return 0
	}
	return more
}

func starved(reply adapters.Reply) bool {
	return reply.Truncated && strings.TrimSpace(reply.Message.Text) == ""
}

// neededRoom returns the cap that later calls should start with, or zero: one that made a cut answer
// whole, or one for a model that spent all of its own on reasoning.
func (x *exchange) neededRoom(sent attempt, reply adapters.Reply, more int) int {
	switch {
	case !x.room.chosen || sent.lowered:
		return 0
	case starved(reply):
		return min(more, mostRemembered)
	case x.call.Room > 0 && !reply.Truncated:
		return min(x.request.MaxTokens, mostRemembered)
	}
	return 0
}
