package reviewtool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/notebook"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// Execute runs a review, or resumes it. Beside an error, the result holds what was found so far.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.ReviewResult, error) {
	result := &api.ReviewResult{
		Verdict: handoff.Inconclusive, Issues: []handoff.Issue{}, Checks: []api.Check{},
		Skipped: append([]api.Skipped{}, plan.Skipped...), Steps: []api.Step{},
	}
	plan.warn(scope)
	files := explore.FilesAt(scope.Setup, plan.Revision)
	lab, err := plan.openLab(ctx, scope, files)
	if err != nil {
		return result, err
	}
	if lab != nil {
		result.Checks = change.Checks(lab.base, lab.reviewed)
	}
	found, err := plan.ask(ctx, scope, files, lab)
	facts := plan.facts(scope, lab)
	plan.recallFacts(facts.Issues, found.Mended, lab)
	if err == nil {
		result.Prior, err = plan.followUp(ctx, scope, lab, &found)
	}
	if err == nil {
		err = plan.keep(scope, found.Threads)
	}
	steps, ledgerErr := run.Steps(scope, found.Turns)
	result.Steps, err = steps, cmp.Or(err, ledgerErr)
	conclude(scope, found, facts, err, result)
	return result, err
}

// ask puts the work before the reviewers, if there is any to read.
func (p Plan) ask(ctx context.Context, scope run.Scope, files explore.Files, lab *lab) (review.Result, error) {
	if len(p.Work) == 0 {
		nothing := cannotPass("nothing was reviewed, because every file was skipped")
		scope.Warn("%s", nothing.Reason)
		return review.Result{Verdict: nothing, Mended: make([]*bool, len(p.Earlier))}, nil
	}
	return p.check(scope.Setup, files, lab).Run(ctx, scope.At("review"))
}

func (p Plan) warn(scope run.Scope) {
	for _, warning := range p.Warnings {
		scope.Warn("%s", warning)
	}
	if p.Uncommitted {
		scope.Warn("uncommitted edits were not reviewed; git `working` reviews those")
	}
	if unread := review.Unread(p.Skipped); unread != "" {
		scope.Warn("the review cannot pass, since nobody read %s; to leave a file out on purpose, "+
			"name the others in files", unread)
	}
}

func (p Plan) check(setup run.Setup, files explore.Files, lab *lab) review.Check {
	check := review.Check{Layer: p.Layer, Task: p.Task, Brief: p.Background, Work: p.Work, Earlier: p.Earlier}
	if p.Explore || lab != nil {
		check.Look = &review.Look{Files: files}
	}
	if p.Explore {
		check.Look.Tools = explore.ReadingTools()
	}
	if lab != nil {
		check.Look.Lab, check.After = lab, []string{lab.reviewed.Box}
		transcript := clip.Middle(lab.reviewed.Transcript(), p.room(setup, maxTranscriptBytes))
		check.Brief = prompt.Paragraphs(check.Brief, prompts.FillPart("commands", transcript))
	}
	return check
}

// conclude fills in the verdict. A fail stands even in a run that has stopped.
func conclude(scope run.Scope, found review.Result, facts handoff.Verdict, stopped error, result *api.ReviewResult) {
	for _, modelID := range found.WithoutTools {
		scope.Warn("reviewer %q cannot call tools, so it saw only the work and could not explore or test", modelID)
	}
	whole := review.Worst(facts, found.Verdict)
	result.Score, result.Segments, result.Issues = found.Score, found.Segments, whole.Issues
	for i, issue := range result.Issues {
		if notebook.Is(issue.File) {
			result.Issues[i].Line = 0 // it counts the lines of the cells, and not those of the file
		}
	}
	blocking := len(whole.Blocking())
	counted := fmt.Sprintf("blocking findings: %d; others: %d", blocking, len(whole.Issues)-blocking)
	switch {
	case facts.Outcome == handoff.Fail && found.Outcome != handoff.Fail:
		result.Verdict, result.Summary = handoff.Fail, facts.Issues[0].Text
	case whole.Outcome == handoff.Fail || whole.Outcome == handoff.Pass && stopped == nil:
		result.Verdict, result.Summary = whole.Outcome, cmp.Or(found.Summary, counted)
	case stopped != nil:
		result.Summary = "the review has not finished"
	case found.Outcome == handoff.Pass:
		result.Summary = "what was read passed, but " + facts.Reason
	default:
		result.Summary = found.Reason
	}
}

// maxNamesBytes is how much of a list of failing tests a finding holds.
const maxNamesBytes = 1000

// facts is the verdict on what triad sees for itself, which no reviewer can overrule.
func (p Plan) facts(scope run.Scope, lab *lab) handoff.Verdict {
	var verdicts []handoff.Verdict
	for _, file := range p.Leaks {
		verdicts = append(verdicts, blocks(handoff.Issue{
			File: file,
			Text: "the change puts a secret file into the repository; have git ignore it, " +
				"and replace any key that was pushed",
		}))
	}
	if lab != nil {
		verdicts = append(verdicts, lab.verdicts(scope)...)
	}
	if unread := review.Unread(p.Skipped); unread != "" {
		verdicts = append(verdicts, cannotPass("nobody read %s", unread))
	}
	return review.Worst(verdicts...)
}

func blocks(issue handoff.Issue) handoff.Verdict {
	issue.Severity = handoff.Blocker
	return handoff.Verdict{Outcome: handoff.Fail, Issues: []handoff.Issue{issue}}
}

func cannotPass(format string, args ...any) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

// verdicts holds one for each command that fails on the reviewed files, unless it fails just so on the base.
func (l *lab) verdicts(scope run.Scope) (verdicts []handoff.Verdict) {
	for i, after := range l.reviewed.Results {
		if l.base != nil && proof.RanNoTest(after) && len(proof.Compare(l.base.Results[i], after).Lost) > 0 {
			const text = "this command runs no test with the change, and ran some before"
			verdicts = append(verdicts, blocks(handoff.Issue{Text: text, Quote: after.Command}))
			continue
		}
		if !proof.Fails(after) {
			continue
		}
		scope.Warn("the command %q fails on the reviewed files (exit %d)", after.Command, after.Exit)
		if after.Hindrance != "" {
			scope.Warn("the sandbox stops the command %q: %s", after.Command, after.Hindrance)
		}
		if l.base == nil {
			verdicts = append(verdicts, cannotPass("%q fails, and there is no base to try it on", after.Command))
		} else {
			verdicts = append(verdicts, blame(l.base.Results[i], after))
		}
	}
	return verdicts
}

// blame says whether a change made a command fail. It is Unreviewed if the same failed before.
func blame(before, after sandbox.Result) handoff.Verdict {
	changed := proof.Compare(before, after)
	var names []string
	for _, test := range slices.Concat(changed.Broken, changed.Added, changed.Unbuilt) {
		names = append(names, test.Name)
	}
	sameTests := len(changed.StillFailing) > 0
	cutShort := after.TimedOut || after.Tests != nil && after.Tests.StoppedEarly
	switch {
	case len(names) > 0:
		failing := clip.Head(strings.Join(names, ", "), maxNamesBytes, "…")
		return blocks(handoff.Issue{Text: "these fail with the change, and did not before: " + failing,
			Quote: after.Command})
	case !proof.Fails(before):
		return blocks(handoff.Issue{Text: "this command fails with the change, and passed before",
			Quote: after.Command})
	case started(after) && !cutShort && before.Exit == after.Exit && (sameTests || before.Output == after.Output):
		return handoff.Verdict{Outcome: handoff.Unreviewed}
	}
	return cannotPass("%q fails with and without the change, and the failures cannot be compared", after.Command)
}
