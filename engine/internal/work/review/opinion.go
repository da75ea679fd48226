// Package review is the one reviewer behind review layers, tri_review, the verifier and the review stage.
// A Check puts a subject before one model or a panel, in segments, and checks what they quote.
package review

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// repairQuoteBytes is how much of an unusable reply is paid for again, in the request to repair it.
const repairQuoteBytes = 4000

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
	second.Verdict = inconclusive(unreadable)
	second.rejects = true
	second.report = nil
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

// What triad says for a reviewer whose own words do not explain its verdict.
const (
	minorOnly   = "the reviewer failed the work, but over minor issues only"
	unexplained = "the reviewer rejected the work without naming a problem"
	unreadable  = "it rejected the work in an answer that could not be read"
)

// opinion is what one model said of one segment.
type opinion struct {
	handoff.Verdict
	// rejects says that it spoke against the work in an answer that could not be read, or only in part.
	// breaksOff says that its verdict ends too early to tell.
	rejects, breaksOff bool
	// report is set if it answered with one.
	report *handoff.Report
	// scratch holds the files that it wrote.
	scratch      workspace.Changeset
	thread       explore.Thread
	withoutTools bool
	answer       dispatch.Answer
	err          error
}

func (o opinion) usable() bool { return o.Outcome == handoff.Pass || o.Outcome == handoff.Fail }

func (o opinion) said() string { return strings.TrimSpace(o.answer.Message.Text) }

// ifWhollySeen withholds the pass of a model whose server cut the prompt down.
func (o opinion) ifWhollySeen() opinion {
	if o.Outcome == handoff.Pass && o.answer.PartlySeen {
		o.Verdict, o.report = inconclusive("the model saw only a part of the work"), nil
	}
	return o
}

func inconclusive(reason string) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: reason}
}

// callsForRework reports whether a fail with these issues is worth another attempt.
func callsForRework(issues []handoff.Issue) bool {
	grave := func(issue handoff.Issue) bool { return issue.Severity != handoff.Minor }
	return len(issues) == 0 || slices.ContainsFunc(issues, grave)
}

// read finds the verdict, or the report that stands for one, in an answer.
func (q question) read(answer dispatch.Answer) opinion {
	o := opinion{answer: answer}
	switch {
	case answer.Truncated:
		o.Verdict = inconclusive("the reply was cut off")
	case o.said() == "":
		o.Verdict = inconclusive("the reply was empty")
	default:
		shown := append([]string{q.Request.System}, q.alsoShown...)
		for _, message := range q.Request.Messages {
			shown = append(shown, message.Text)
		}
		o.Verdict = handoff.ReadVerdict(o.said(), shown...)
		// Where a reply holds both, the report can only take a pass away.
		report, err := handoff.ParseReport(o.said(), q.statuses)
		reported := verdictOfReport(report)
		onlyWord := !o.usable() && !handoff.Rejects(o.said())
		if err == nil && o.Outcome != handoff.Fail && (reported.Outcome != handoff.Pass || onlyWord) {
			o.Verdict, o.report = reported, &report
		}
	}
	if !o.usable() && o.report == nil {
		o.rejects, o.breaksOff = handoff.Rejects(withoutForm(o.said())), breaksOff(o.said())
	}
	return o
}

// withoutForm leaves out the lines in which a reply repeats the instructions for a verdict, since those name
// the severities too.
func withoutForm(reply string) string {
	for line := range strings.Lines(wording.Text("verdict", nil)) {
		line = strings.TrimSpace(line)
		if line != "" {
			reply = strings.ReplaceAll(reply, line, "")
		}
	}
	return reply
}

var opensObject = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\s*($|[\\"'“‘])`) })

// breaksOff reports whether a reply starts a JSON object, however badly quoted, and ends before the object does.
func breaksOff(reply string) bool {
	return opensObject().MatchString(reply) && strings.Count(reply, "{") > strings.Count(reply, "}")
}

// verdictOfReport fails the work for a report's blocking findings, and is inconclusive where its author was blocked.
func verdictOfReport(report handoff.Report) handoff.Verdict {
	if report.Status == agent.Blocked {
		return inconclusive(report.Summary)
	}
	verdict, blocking := handoff.Verdict{Outcome: handoff.Pass, Summary: report.Summary}, report.Blocking
	if report.Status == "findings" && len(blocking)+len(report.Findings) == 0 {
		blocking = []string{report.Summary} // findings that are not listed cannot be taken for harmless
	}
	for _, text := range blocking {
		verdict.Outcome = handoff.Fail
		verdict.Issues = append(verdict.Issues, handoff.Issue{Text: text, Severity: handoff.Blocker})
	}
	for _, text := range report.Findings {
		verdict.Issues = append(verdict.Issues, handoff.Issue{Text: text, Severity: handoff.Minor})
	}
	return verdict
}
