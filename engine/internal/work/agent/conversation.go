package agent

import (
	"context"
	"fmt"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent/spelling"
	"triad/handoff"
)

// conversation is the loop of turns. Its system prompt and tools never change and a message is never
// altered once it was sent, since caches and signed reasoning are bound to all that came before.
type conversation struct {
	*agent
	tools   []tool
	request adapters.Request
	// size is the last request's, and sent the number of messages that it held.
	size dispatch.Size
	sent int

	room, restarts int
	// trail is what the agent has said and called, in short, over all its fresh starts.
	trail            []string
	repaired, nudged bool
	// advised names the advice that was given on a text.
	advised []string
	skill   skill
	// seen holds each call with its result, and stale counts the latest turns that added none.
	seen  map[string]bool
	stale int
	// untried says that the history is an earlier job's, and that no answer has yet shown it to fit.
	untried bool
}

// converse runs until the outcome has a reason to stop. Without tools, the model answers from the brief.
func (a *agent) converse(ctx context.Context, tools []tool) error {
	c := &conversation{agent: a, tools: tools, room: a.room(), seen: map[string]bool{}}
	hasTools := len(tools) > 0
	params := a.job.Params
	c.request = adapters.Request{
		MaxTokens: params.MaxTokens, Temperature: params.Temperature, Thinking: params.Thinking,
		Cache: hasTools && len(a.job.Tools)+len(a.job.Extra) > 0,
	}
	for _, t := range tools {
		c.request.Tools = append(c.request.Tools, t.spec())
	}
	c.request.System = prompt.Paragraphs(a.job.System, say("system", map[string]any{
		"Job": a.job, "Tools": hasTools, "Edits": a.job.edits(), "MaxSteps": a.MaxSteps,
		"Checks":    a.job.Check != nil && a.job.has("check"),
		"MaxChecks": maxChecks, "Commands": numbered(a.job.Commands),
		"Shell": a.job.shellName(), "MaxShells": maxShells,
	}))
	if !hasTools && a.job.reports() {
		report := Job{Statuses: a.job.Statuses}.offered()[0]
		c.request.JSON = &adapters.JSONFormat{Name: reportTool, Schema: report.spec().Schema}
	}
	a.outcome.Continued = c.takeUp()
	if !a.outcome.Continued {
		c.begin("")
	}
	for a.outcome.StopReason == "" {
		if err := c.step(ctx); err != nil {
			return err
		}
		if a.launched || hasTools && a.outcome.NoTools {
			return nil
		}
	}
	a.outcome.Conversation = c.keep()
	if c.failedAtTools() {
		return c.tryWholeFiles(ctx)
	}
	return nil
}

func numbered(items []string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = fmt.Sprintf("%d. %s", i+1, item)
	}
	return lines
}

// begin starts the history from the brief.
func (c *conversation) begin(digest string) {
	brief := prompt.Paragraphs(say("guide", c.opening), c.job.Brief, digest)
	c.request.Messages = []adapters.Message{{Role: adapters.User, Text: brief, Images: c.job.Images}}
	c.size, c.sent, c.stale, c.untried, c.unread = dispatch.Size{}, 0, 0, false, nil
	clear(c.seen)
	for path := range c.sights {
		c.sights[path] = &sight{} // what the model still knows of the file is at most a part
	}
}

func (c *conversation) step(ctx context.Context) error {
	over, err := c.outOfSteps()
	switch {
	case err != nil:
		return err
	case over:
		c.stop(MaxSteps, c.outcome.Turns)
		return nil
	case c.keepsMisfiring():
		c.stop(Malformed, "its tool calls were broken")
		return nil
	case c.nearlyFull():
		return c.restart()
	case c.outcome.Turns == c.MaxSteps-1 && len(c.request.Tools) > 0:
		c.notify(say("last_step", c.job))
	}
	answer, err := c.ask(ctx, c.request, c.size)
	switch {
	case err != nil:
		return err
	case answer.refusal == adapters.NoTools:
		c.outcome.NoTools = true
		return nil
	case answer.refusal == adapters.ContextLength:
		return c.overflow()
	case answer.Launch != nil:
		return c.takeLaunch(ctx, answer.Answer)
	}
	c.size, c.sent = answer.Size, len(c.request.Messages)
	if answer.PartlySeen && !c.outcome.PartlySeen {
		if c.sent > 1 || c.restarts > 0 {
			return c.overflow() // the model may have lost the brief, so its answer is not acted on
		}
		c.outcome.PartlySeen = true // the brief itself is too long, which no fresh start mends
	}
	c.untried = false
	return c.follow(ctx, answer.Answer)
}

func (c *conversation) outOfSteps() (bool, error) {
	if c.job.explorer == nil || c.outcome.Turns == 0 || c.outcome.Turns >= c.MaxSteps {
		return c.outcome.Turns >= c.MaxSteps, nil
	}
	return c.job.explorer.Enough(c.scope.At("turn", c.turn, "enough"), c.size)
}

// follow acts on an answer: it ends the job, or adds the answer and a reply to the history.
func (c *conversation) follow(ctx context.Context, answer dispatch.Answer) error {
	said := c.withTextCalls(answer.Message)
	text := c.redact(strings.TrimSpace(said.Text))
	c.skill.lastText = text
	if len(said.ToolCalls) > 0 {
		c.skill.lastText = ""
	}
	switch {
	case answer.Truncated:
		c.stop(CutOff, nil)
	case answer.Rejected != "":
		c.skill.misfires++
		c.replyToNothing(say("rejected", clip.Head(answer.Rejected, minRoom, "…")))
		c.watchRepeats("rejected")
	case len(said.ToolCalls) > 0:
		return c.followCalls(ctx, said)
	case text == "":
		c.followSilence()
	default:
		c.followText(said, text)
	}
	return nil
}

// followText takes an answer without a call as the job's end, or asks for the call or the report that is due.
func (c *conversation) followText(said adapters.Message, text string) {
	if len(c.tools) > 0 && spelling.StartsAsCall(text) {
		c.skill.misfires++
	}
	if advice := c.adviceOn(text); advice != "" {
		c.advised = append(c.advised, advice)
		c.reply(said, adapters.Message{Text: say(advice, c.request.Tools)})
		return
	}
	c.request.Messages = append(c.request.Messages, said)
	if !c.job.mustReport() {
		c.completeInText(text)
		return
	}
	report, problem := handoff.ParseReport(text, c.job.Statuses)
	if problem != nil && c.failedAtTools() && holdsCode(text) {
		c.stop(Malformed, problem) // a repaired report would still come without the change
		return
	}
	advice := c.takeReport(report, problem)
	if advice != "" {
		c.request.Messages = append(c.request.Messages, adapters.Message{Role: adapters.User, Text: advice})
	}
}

func (a *agent) completeInText(text string) {
	if report, gaveUp := a.job.givesUpIn(text); gaveUp {
		a.complete(report.Summary, &report)
		return
	}
	a.complete(text, nil)
}

// followSilence asks once for the missing answer. Changes speak for themselves, unless a report is due.
func (c *conversation) followSilence() {
	switch changed := c.ownChanges(); {
	case !c.nudged && c.outcome.Turns < c.MaxSteps:
		c.nudged = true
		c.replyToNothing(say("empty", c.job))
	case len(changed) > 0 && !c.job.reports():
		c.complete(say("changed", changed), nil)
	default:
		c.stop(Malformed, "the answer was empty")
	}
}

// takeReport ends the job, or returns the one request for a repair.
func (c *conversation) takeReport(report handoff.Report, problem error) (advice string) {
	switch {
	case problem == nil:
		c.complete(report.Summary, &report)
	case c.repaired || c.outcome.Turns >= c.MaxSteps:
		c.stop(Malformed, problem)
	default:
		c.repaired = true
		return repairRequest(problem, c.job.statuses(), len(c.tools) > 0)
	}
	return ""
}

func repairRequest(problem error, statuses []string, hasTools bool) string {
	return say("repair", map[string]any{"Problem": problem, "Job": Job{Statuses: statuses}, "Tools": hasTools})
}

func (c *conversation) reply(said, reply adapters.Message) {
	reply.Role = adapters.User
	c.request.Messages = append(c.request.Messages, said, reply)
}

// replyToNothing stands in for a turn that left no message: some servers refuse an empty one, and
// others two of the user's in a row.
func (c *conversation) replyToNothing(advice string) {
	c.reply(adapters.Message{Role: adapters.Assistant, Text: say("nothing", nil)}, adapters.Message{Text: advice})
}

// notify adds a notice to the last message, which is not sent yet. After tool results it goes inside
// the last one, since a user's text there would end the model's line of reasoning on some wires.
func (c *conversation) notify(notice string) {
	last := &c.request.Messages[len(c.request.Messages)-1]
	text := &last.Text
	if n := len(last.ToolResults); n > 0 {
		text = &last.ToolResults[n-1].Text
	}
	*text += "\n\n" + notice
}

// Turns in a row that bring nothing new, before the model is warned and before it is stopped.
const warnAfterStale, stopAfterStale = 2, 4

// watchRepeats notices a model that goes round in circles, once a turn's reply is in the history. A call
// that gives another result than before, such as a read after an edit, is news.
func (c *conversation) watchRepeats(events ...string) {
	c.stale++
	for _, event := range events {
		if !c.seen[event] {
			c.seen[event], c.stale = true, 0
		}
	}
	switch {
	case c.stale >= stopAfterStale:
		c.stop(Repeating, nil)
	case c.stale >= warnAfterStale:
		c.notify(say("repeat_warning", nil))
	}
}
