// Package review is the one reviewer behind review layers, tri_review, the verifier and the review stage.
// A Check puts a subject before one model or a panel, in segments, and checks what they quote.
package review

import (
	"context"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// repairQuoteBytes is how much of an unusable reply is paid for again, in the request to repair it.
const repairQuoteBytes = 4000

// Ask is the verifier of runs that the first release began: one question that holds the whole diff.
// New runs use Verify.
func Ask(ctx context.Context, scope run.Scope, call dispatch.Call) (handoff.Verdict, dispatch.Answer, error) {
	call.Request.JSON = wording.Format(config.Layer{}, "verdict", nil)
	o := askVerdict(ctx, scope, withVerdictForm(call))
	if o.Outcome == handoff.Fail && !callsForRework(o.Issues) {
		o.Outcome, o.Reason = handoff.Inconclusive, minorOnly
	}
	return o.Verdict, o.answer, o.err
}

const minorOnly = "the reviewer failed the work, but over minor issues only"

// callsForRework reports whether a fail with these issues is worth another attempt.
func callsForRework(issues []handoff.Issue) bool {
	return len(issues) == 0 || slices.ContainsFunc(issues, func(issue handoff.Issue) bool { return issue.Severity != handoff.Minor })
}

// opinion is what one model said of one segment.
type opinion struct {
	handoff.Verdict
	// rejects says that it spoke against the work in an answer that could not be read.
	rejects bool
	answer  dispatch.Answer
	err     error
}

func (o opinion) usable() bool { return o.Outcome == handoff.Pass || o.Outcome == handoff.Fail }

// withVerdictForm ends a question with the form that the answer must have.
func withVerdictForm(call dispatch.Call) dispatch.Call {
	call.Reviewer = true
	call.Request.Messages = withUserText(call.Request.Messages, wording.Text("verdict", nil))
	return call
}

// askVerdict asks once, and once more if the reply is unusable.
func askVerdict(ctx context.Context, scope run.Scope, call dispatch.Call) opinion {
	answer, err := scope.Ask(ctx, call)
	if err != nil {
		return opinion{Verdict: inconclusive(err.Error()), err: err}
	}
	first := opinionIn(answer, call)
	if first.Outcome != handoff.Inconclusive {
		return first.final()
	}
	return first.repair(ctx, scope, call)
}

// repair asks for the verdict again. A pass does not cancel a rejection that could not be read.
func (o opinion) repair(ctx context.Context, scope run.Scope, call dispatch.Call) opinion {
	answer, err := scope.At("repair").Ask(ctx, repairOf(call, o.answer, o.Reason))
	if err != nil {
		o.Verdict, o.err = inconclusive(err.Error()), err
		return o
	}
	second := opinionIn(answer, call)
	second.answer.Ms += o.answer.Ms
	if second.rejects = second.Outcome != handoff.Fail && (o.rejects || second.rejects); second.rejects {
		second.Verdict = inconclusive("the reviewer rejected the work in an answer that could not be read")
		if o.rejects {
			second.answer.Message.Text = o.answer.Message.Text
		}
	}
	return second.final()
}

// final withholds the pass of a model whose server cut the prompt down.
func (o opinion) final() opinion {
	if o.Outcome == handoff.Pass && o.answer.PartlySeen {
		o.Verdict = inconclusive("the model saw only a part of the work")
	}
	return o
}

func opinionIn(answer dispatch.Answer, call dispatch.Call) opinion {
	o, text := opinion{answer: answer}, answer.Message.Text
	switch {
	case answer.Truncated:
		o.Verdict = inconclusive("the reply was cut off")
	case strings.TrimSpace(text) == "":
		o.Verdict = inconclusive("the reply was empty")
	default:
		o.Verdict = handoff.ReadVerdict(text, shownBy(call.Request)...)
	}
	o.rejects = !o.usable() && handoff.Rejects(text)
	return o
}

// shownBy returns every text that a request gives the model to read.
func shownBy(request adapters.Request) []string {
	shown := []string{request.System}
	for _, message := range request.Messages {
		if message.Role == adapters.User {
			shown = append(shown, message.Text)
		}
		for _, result := range message.ToolResults {
			shown = append(shown, result.Text)
		}
	}
	return shown
}

func inconclusive(reason string) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: reason}
}

func repairOf(call dispatch.Call, unusable dispatch.Answer, reason string) dispatch.Call {
	messages := slices.Clip(call.Request.Messages)
	if said := strings.TrimSpace(unusable.Message.Text); said != "" {
		messages = append(messages, adapters.Message{Role: adapters.Assistant, Text: clip.Middle(said, repairQuoteBytes)})
	}
	call.Request.Messages = withUserText(messages, wording.Text("repair", reason))
	call.Room = unusable.MoreRoom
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
