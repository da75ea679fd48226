package agent

import (
	"fmt"
	"slices"

	"triad/adapters"
	"triad/engine/internal/work/agent/spelling"
)

// forgives reports whether calls are read by what they plainly mean. The first release did not, and
// its runs must retrace their turns.
func (c *conversation) forgives() bool { return !c.scope.Legacy() && len(c.tools) > 0 }

// meant returns calls under triad's own names. The history keeps them as the model sent them.
func (c *conversation) meant(calls []adapters.ToolCall) []adapters.ToolCall {
	if !c.forgives() {
		return calls
	}
	mended := make([]adapters.ToolCall, len(calls))
	for i, call := range calls {
		mended[i] = spelling.Mend(call)
	}
	return mended
}

// withTextCalls turns a reply that is nothing but calls, which its server failed to parse, into those calls.
func (c *conversation) withTextCalls(said adapters.Message) adapters.Message {
	if !c.forgives() || len(said.ToolCalls) > 0 {
		return said
	}
	calls := c.meant(spelling.CallsIn(said.Text))
	// JSON that names no tool may be the very answer that was asked for.
	if !slices.ContainsFunc(calls, func(call adapters.ToolCall) bool { _, offered := c.toolFor(call); return offered }) {
		return said
	}
	for i := range calls {
		calls[i].ID = fmt.Sprintf("t%04d%04d", len(c.request.Messages), i) // Mistral takes only nine letters and digits
	}
	return adapters.Message{Role: adapters.Assistant, ToolCalls: calls}
}

// adviseOnText answers a text that tried to do what only a call can, and reports whether it did. Each
// advice is given once, since the text may be what the model really wants to say.
func (c *conversation) adviseOnText(said adapters.Message, text string) bool {
	var advice string
	switch {
	case !c.forgives() || c.outcome.Turns >= c.MaxSteps:
	case spelling.StartsAsCall(text):
		advice = "broken_call"
		c.skill.misfires++
	case spelling.EndsInCall(text):
		advice = "call_in_prose"
	case !c.FitsWhole && c.expectsChange() && len(c.ownChanges()) == 0 && holdsCode(text):
		advice = "code_in_reply"
	}
	if advice == "" || slices.Contains(c.advised, advice) {
		return false
	}
	c.advised = append(c.advised, advice)
	c.reply(said, adapters.Message{Text: say(advice, c.request.Tools)})
	return true
}
