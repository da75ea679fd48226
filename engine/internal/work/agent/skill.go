package agent

import (
	"context"
	"fmt"
	"slices"

	"triad/adapters"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent/spelling"
	"triad/engine/internal/work/agent/wholefile"
	"triad/handoff"
)

const (
	// maxMisfires is how many turns of broken calls a model gets before its first good one.
	maxMisfires = 2
	// maxWholeFiles is the most files that a model which accepts tools is asked for whole.
	maxWholeFiles = 20
)

// skill is what a conversation has shown of a model's way with tools. Many small models accept them,
// and then answer with code, prose or broken calls.
type skill struct {
	// called says that the model has made a well-formed call, other than a report.
	called bool
	// misfires counts the turns of nothing but broken calls.
	misfires int
	// lastText is the latest answer, if it held no call.
	lastText string
}

// noteCalls takes the calls of one turn.
func (c *conversation) noteCalls(calls []adapters.ToolCall) {
	understood := false
	for _, call := range calls {
		if t, _, mistake := c.understand(call); mistake == nil {
			understood, c.skill.called = true, c.skill.called || t.name != reportTool
		}
	}
	if !understood {
		c.skill.misfires++
	}
}

// expectsChange tells a job that is there to change files from one that may only be a question about them.
func (a *agent) expectsChange() bool { return a.job.edits() && len(a.job.Commands) > 0 }

// keepsMisfiring reports whether more turns with tools would only be wasted.
func (c *conversation) keepsMisfiring() bool {
	return c.FitsWhole && !c.skill.called && c.skill.misfires >= maxMisfires
}

// holdsCode reports whether a reply has a block that is meant for a file.
func holdsCode(text string) bool { return wholefile.HasCode(text, isMessage) }

// isMessage recognises a block that speaks to triad, and so is no file's text.
func isMessage(block string) bool {
	_, err := handoff.ParseReport(block, []string{"done", Blocked})
	return err == nil && block[0] == '{' || spelling.StartsAsCall(block)
}

// failedAtTools reports whether a conversation that has stopped left the files alone for want of skill.
func (c *conversation) failedAtTools() bool {
	switch {
	case !c.FitsWhole || c.gaveUp() || len(c.ownChanges()) > 0:
		return false
	case c.outcome.Turns >= c.MaxSteps || c.outcome.StopReason == ContextFull:
		return false
	case holdsCode(c.skill.lastText):
		return !c.skill.called || c.expectsChange()
	case c.outcome.StopReason == CutOff && c.skill.lastText == "":
		return false // a call or a thought was too long, and a whole file would be longer
	default:
		return c.keepsMisfiring() || !c.skill.called && c.expectsChange() && !c.job.goesOn()
	}
}

// goesOn reports whether the job follows work that was done, so that there may be nothing more to change.
func (j Job) goesOn() bool {
	return len(j.Base) > 0 || j.FollowUp != "" && (j.Continue == nil || j.Continue.Called)
}

// tryWholeFiles asks again in whole-file mode. A block of the earlier reply is never used, since it may
// be only a part of a file. If this brings nothing either, the conversation's own ending stands.
func (c *conversation) tryWholeFiles(ctx context.Context) error {
	earlier, wroteCode := c.outcome, holdsCode(c.skill.lastText)
	c.outcome.StopReason, c.outcome.Complaint, c.outcome.Report, c.outcome.Conversation = "", "", nil, nil
	if err := c.rewriteFiles(ctx); err != nil || c.launched {
		return err
	}
	changed := len(c.ownChanges()) > 0
	if informative := changed || c.gaveUp() || wroteCode && c.expectsChange(); !informative {
		earlier.Turns, earlier.Ms = c.outcome.Turns, c.outcome.Ms
		c.outcome = earlier
	}
	if c.skill.called || !changed && !wroteCode {
		return nil
	}
	return c.learnWholeFiles(earlier.ModelID)
}

// learnWholeFiles is journaled, so that a resume does not teach again what doctor has since forgotten.
func (a *agent) learnWholeFiles(modelID string) error {
	a.scope.Warn("model %q did not use its tools, "+
		"so it is asked for whole files wherever `files` lists a few, until `doctor` runs", modelID)
	_, err := run.Once(a.scope.At("learnt"), func() (bool, error) {
		target, err := a.scope.Config.Target(modelID)
		if err != nil {
			return false, err
		}
		return true, a.scope.LearnWholeFiles(target)
	})
	return err
}

// meant returns calls under triad's own names. The history keeps them as the model sent them.
func meant(calls []adapters.ToolCall) []adapters.ToolCall {
	mended := make([]adapters.ToolCall, len(calls))
	for i, call := range calls {
		mended[i] = spelling.Mend(call)
	}
	return mended
}

// withTextCalls turns a reply that is nothing but calls, which its server failed to parse, into those calls.
func (c *conversation) withTextCalls(said adapters.Message) adapters.Message {
	if len(c.tools) == 0 || len(said.ToolCalls) > 0 {
		return said
	}
	calls := meant(spelling.CallsIn(said.Text))
	// JSON that names no tool may be the very answer that was asked for.
	if !slices.ContainsFunc(calls, c.offers) {
		return said
	}
	for i := range calls {
		// Mistral takes only nine letters and digits.
		calls[i].ID = fmt.Sprintf("t%04d%04d", len(c.request.Messages), i)
	}
	return adapters.Message{Role: adapters.Assistant, ToolCalls: calls}
}

// adviceOn names the advice for a text that tried to do what only a call can. Each is given once, since
// the text may be what the model really wants to say.
func (c *conversation) adviceOn(text string) (advice string) {
	switch {
	case len(c.tools) == 0 || c.outcome.Turns >= c.MaxSteps:
	case spelling.StartsAsCall(text):
		advice = "broken_call"
	case spelling.EndsInCall(text):
		advice = "call_in_prose"
	case !c.FitsWhole && c.expectsChange() && len(c.ownChanges()) == 0 && holdsCode(text):
		advice = "code_in_reply"
	}
	if slices.Contains(c.advised, advice) {
		return ""
	}
	return advice
}
