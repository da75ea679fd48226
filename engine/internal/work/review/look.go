package review

import (
	"cmp"
	"context"
	"slices"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// Look gives reviewers tools, and the files around the work to use them on.
type Look struct {
	explore.Files
	// Tools are among read, glob and grep.
	Tools []string
	// MaxSteps is the most turns at one segment; zero takes explore.Steps.
	MaxSteps int
	// Statuses let a reviewer end with a report instead of a verdict.
	Statuses []string
	// MustLook refuses a model without tools, since it would have nothing to judge.
	MustLook bool
	// Lab, if set, lets a reviewer write scratch tests and run them.
	Lab Lab
}

// Lab runs the user's commands on the files under review.
type Lab interface {
	Commands() []string
	// Check runs them for a reviewer, with its scratch files, as an agent.CheckFunc does.
	Check(ctx context.Context, place run.Scope, scratch workspace.Changeset, command int) (string, workspace.Changeset,
		error)
	// Reproduce runs them with one test file alone.
	Reproduce(ctx context.Context, place run.Scope, path, source string) (Reproduction, error)
}

func (l *Look) reads() bool { return l != nil && len(l.Tools) > 0 }

func (l *Look) tests() bool { return l != nil && l.Lab != nil }

// opinionOn gets one model's opinion on a call. One that cannot call tools judges from the call alone.
func (c Check) opinionOn(ctx context.Context, place run.Scope, call dispatch.Call) opinion {
	if c.Look == nil {
		return c.question(call, false).ask(ctx, place)
	}
	steps, err := run.Once(place.At("steps"), func() (int, error) { return c.Look.stepsFor(place.Setup, call.ModelID) })
	if err != nil {
		return opinion{err: err}
	}
	if steps > 0 {
		return c.explore(ctx, place, call, steps)
	}
	o := c.question(call, false).ask(ctx, place)
	o.withoutTools = true
	return o
}

// stepsFor is the most turns that a model gets, or zero if it cannot call tools.
func (l *Look) stepsFor(setup run.Setup, modelID string) (int, error) {
	target, err := setup.Config.Target(modelID)
	if err != nil {
		return 0, err
	}
	if callsTools, err := setup.CallsTools(target); !callsTools && !l.MustLook {
		return 0, err
	}
	return cmp.Or(l.MaxSteps, explore.Steps(setup)), nil
}

// form says which parts the instructions for a verdict have.
type form struct{ Reads, Tests, Reports, Earlier bool }

// question ends a call with what the model may do, and with the form of its answer.
func (c Check) question(call dispatch.Call, withTools bool) question {
	q, f := question{}, form{Earlier: len(c.Earlier) > 0}
	if c.Look != nil {
		q.statuses = c.Look.Statuses
	}
	if withTools {
		f.Reads = c.Look.reads()
		f.Tests = c.Look.tests()
		f.Reports = len(q.statuses) > 0
	}
	call.Request.JSON, call.Reviewer = wording.Format(c.Layer, "verdict", f), true
	call.Request.Messages = withUserText(call.Request.Messages, wording.Text("verdict", f))
	q.Call = call
	return q
}

func (c Check) explore(ctx context.Context, place run.Scope, call dispatch.Call, steps int) opinion {
	q := c.question(call, true)
	job := agent.Job{
		ModelID: call.ModelID, FallbackID: call.FallbackID, System: q.Request.System, Brief: q.Request.Messages[0].Text,
		Params: c.Layer.Params, Tools: c.Look.Tools, MaxSteps: steps, MustLook: c.Look.MustLook, Reviewer: true,
		Statuses: c.Look.Statuses,
	}
	if lab := c.Look.Lab; lab != nil {
		job.Tools, job.Commands, job.Check = slices.Concat(job.Tools,
			[]string{"write", "check"}), lab.Commands(), lab.Check
	}
	result, err := c.Look.Run(ctx, place, job, q.Request.JSON)
	cutRejects := handoff.Rejects(withoutForm(result.CutText))
	if err != nil {
		return opinion{rejects: cutRejects || handoff.Rejects(withoutForm(result.Output)), err: err}
	}
	q.alsoShown = toolResults(result.Conversation)
	o := q.read(dispatch.Answer{
		Message: adapters.Message{Text: result.Output}, ModelID: result.ModelID, FallbackFrom: result.FallbackFrom,
		Truncated: result.StopReason == agent.CutOff, PartlySeen: result.PartlySeen, Ms: result.Ms,
	})
	switch {
	case result.Report != nil:
		o = opinion{Verdict: verdictOfReport(*result.Report), report: result.Report, answer: o.answer}
		o.answer.Message.Text = agent.ReportText(*result.Report)
	case result.StopReason != agent.Completed && result.StopReason != agent.CutOff:
		// It has had its second chance. Its last words came beside a call, so they are no verdict.
		rejects := cutRejects || o.rejects || o.Outcome == handoff.Fail
		return opinion{Verdict: inconclusive(result.StopReason + ": " + result.Complaint), rejects: rejects,
			answer: o.answer}
	}
	o.scratch, o.thread = result.Changes, explore.ThreadOf(job, result)
	o = q.settle(ctx, place, o)
	if cutRejects && o.Outcome != handoff.Fail && !o.rejects {
		o.Verdict = inconclusive(unreadable)
		o.rejects = true
		o.report = nil
		o.answer.Message.Text = result.CutText
	}
	o.withoutTools = result.NoTools
	return o
}

func toolResults(talk *agent.Conversation) (texts []string) {
	if talk == nil {
		return nil
	}
	for _, message := range talk.Messages {
		for _, result := range message.ToolResults {
			texts = append(texts, withoutLineNumbers(result.Text))
		}
	}
	return texts
}
