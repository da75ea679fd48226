// Package review judges a text: one model's verdict, a panel's merged findings, and tri_review.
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

// Ask gets a verdict on what the call's messages show, in a form for loop.Loop to act on: Fail calls
// for a rework. A fail over minor issues alone calls for none and is no pass, so it is Inconclusive.
// On an error the verdict is Inconclusive too.
func Ask(ctx context.Context, scope run.Scope, call dispatch.Call) (handoff.Verdict, dispatch.Answer, error) {
	call.Request.JSON = wording.Format(config.Layer{}, "verdict", nil)
	verdict, answer, err := askVerdict(ctx, scope, call)
	if verdict.Outcome == handoff.Fail && !callsForRework(verdict.Issues) {
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, "the reviewer failed the work, but over minor issues only"
	}
	return verdict, answer, err
}

// callsForRework reports whether a fail with these issues is worth another attempt.
func callsForRework(issues []handoff.Issue) bool {
	return len(issues) == 0 || slices.ContainsFunc(issues, func(issue handoff.Issue) bool { return issue.Severity != handoff.Minor })
}

// askVerdict asks once, and once more if the reply is unusable.
func askVerdict(ctx context.Context, scope run.Scope, call dispatch.Call) (handoff.Verdict, dispatch.Answer, error) {
	call.Reviewer = true
	call.Request.Messages = withUserText(call.Request.Messages, wording.Text("verdict", nil))
	shown := []string{call.Request.System}
	for _, message := range call.Request.Messages {
		shown = append(shown, message.Text)
	}
	answer, err := scope.Ask(ctx, call)
	verdict := verdictIn(answer, shown)
	if err == nil && verdict.Outcome == handoff.Inconclusive {
		first := answer
		if answer, err = scope.At("repair").Ask(ctx, repairOf(call, first, verdict.Reason)); err != nil {
			answer = first
		} else {
			verdict, answer.Ms = verdictIn(answer, shown), answer.Ms+first.Ms
		}
	}
	switch {
	case err != nil:
		verdict = inconclusive(err.Error())
	case verdict.Outcome == handoff.Pass && answer.PartlySeen:
		verdict = inconclusive("the model saw only a part of the work")
	}
	return verdict, answer, err
}

func verdictIn(answer dispatch.Answer, shown []string) handoff.Verdict {
	switch {
	case answer.Truncated:
		return inconclusive("the reply was cut off")
	case strings.TrimSpace(answer.Message.Text) == "":
		return inconclusive("the reply was empty")
	}
	return handoff.ReadVerdict(answer.Message.Text, shown...)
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
	call.Request.MaxTokens = max(call.Request.MaxTokens, unusable.MoreRoom)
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
