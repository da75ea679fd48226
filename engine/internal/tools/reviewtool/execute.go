package reviewtool

import (
	"cmp"
	"context"
	"fmt"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/notebook"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/explore"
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
