// Package review is the one reviewer behind review layers, tri_review, the verifier and the review stage.
// A Check puts a subject before one model or a panel, in segments, and checks what they quote.
package review

import (
	"context"
	"slices"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// repairQuoteBytes is how much of an unusable reply is paid for again, in the request to repair it.
const repairQuoteBytes = 4000

// Ask is the verifier of runs that the first release began: one question that holds the whole diff.
// New runs use Verify.
func Ask(ctx context.Context, scope run.Scope, call dispatch.Call) (handoff.Verdict, dispatch.Answer, error) {
	call.Request.JSON, call.Reviewer = wording.Format(config.Layer{}, "verdict", nil), true
	call.Request.Messages = withUserText(call.Request.Messages, wording.Text("verdict", nil))
	o := question{Call: call}.ask(ctx, scope)
	if o.Outcome == handoff.Fail && !callsForRework(o.Issues) {
		o.Outcome, o.Reason = handoff.Inconclusive, minorOnly
	}
	return o.Verdict, o.answer, o.err
}

// question is a request for a verdict, with what is needed to read the answer.
type question struct {
	dispatch.Call
	// statuses, if set, let a report stand for the verdict.
	statuses []string
	// alsoShown is what the model has read through its tools.
	alsoShown []string
}

// ask asks once without tools, and once more if the reply is unusable.
func (q question) ask(ctx context.Context, scope run.Scope) opinion {
	answer, err := scope.Ask(ctx, q.Call)
	if err != nil {
		return opinion{Verdict: inconclusive(err.Error()), err: err}
	}
	first := q.read(answer)
	first.thread = explore.Thread{System: q.Request.System}
	if answer.Message.Text != "" && len(answer.Message.ToolCalls) == 0 {
		first.thread.Conversation = agent.ConversationOf(q.Request, answer)
	}
	return q.settle(ctx, scope, first)
}

// settle asks for an unusable verdict again. A pass then does not cancel a rejection that could not be read.
func (q question) settle(ctx context.Context, scope run.Scope, first opinion) opinion {
	if first.usable() || first.report != nil {
		return first.ifWhollySeen()
	}
	answer, err := scope.At("repair").Ask(ctx, q.repairOf(first))
	if err != nil {
		first.Verdict, first.err = inconclusive(err.Error()), err
		return first
	}
	second := q.read(answer)
	second.answer.Ms, second.scratch, second.thread = answer.Ms+first.answer.Ms, first.scratch, first.thread
	second.breaksOff = !second.usable() && (first.breaksOff || second.breaksOff)
	if second.Outcome == handoff.Fail || !first.rejects && !second.rejects {
		return second.ifWhollySeen()
	}
	if first.rejects {
		second.answer.Message, second.answer.Truncated = first.answer.Message, first.answer.Truncated
	}
	second.Verdict, second.rejects, second.report = inconclusive(unreadable), true, nil
	if issues := handoff.SalvageIssues(second.answer.Message.Text); issues != nil && !second.answer.Truncated {
		second.Verdict = handoff.Verdict{Outcome: handoff.Fail, Issues: issues}
	}
	return second
}

func (q question) repairOf(unusable opinion) dispatch.Call {
	call, messages := q.Call, slices.Clip(q.Request.Messages)
	if said := unusable.said(); said != "" {
		messages = append(messages, adapters.Message{Role: adapters.Assistant,
			Text: clip.Middle(said, repairQuoteBytes)})
	}
	call.Request.Messages = withUserText(messages, wording.Text("repair", unusable.Reason))
	call.Room = unusable.answer.MoreRoom
	return call
}

// withUserText ends a copy of the conversation with the text, keeping the turns alternate.
func withUserText(messages []adapters.Message, text string) []adapters.Message {
	messages = slices.Clone(messages)
	if last := len(messages) - 1; last >= 0 && messages[last].Role == adapters.User {
		messages[last].Text = prompt.Paragraphs(messages[last].Text, text)
		return messages
	}
	return append(messages, adapters.Message{Role: adapters.User, Text: text})
}
