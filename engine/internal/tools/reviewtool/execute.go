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
	if len(plan.Work) == 0 {
		result.Summary = "nothing was reviewed, because every file was skipped"
		scope.Warn("%s", result.Summary)
		for i, old := range plan.Earlier {
			old.Earlier = i + 1
			result.Prior = append(result.Prior, api.PriorIssue{Issue: old})
		}
		return result, plan.keep(scope, nil)
	}
	files := explore.FilesAt(scope.Setup, plan.Revision)
	lab, err := plan.openLab(ctx, scope.At("commands"), files)
	if err != nil {
		return result, err
	}
	found, err := plan.check(scope.Setup, files, lab).Run(ctx, scope.At("review"))
	if err == nil {
		result.Prior, err = plan.followUp(ctx, scope, lab, &found)
	}
	if err == nil {
		err = plan.keep(scope, found.Threads)
	}
	if lab != nil {
		result.Checks = change.Checks(nil, lab.baseline)
	}
	steps, ledgerErr := run.Steps(scope, found.Turns)
	result.Steps, err = steps, cmp.Or(err, ledgerErr)
	plan.conclude(scope, found, err, result)
	return result, err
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
		check.Look.Lab, check.After = lab, []string{lab.baseline.Box}
		transcript := clip.Middle(lab.baseline.Transcript(), p.room(setup, maxTranscriptBytes))
		check.Brief = prompt.Paragraphs(check.Brief, prompts.FillPart("commands", transcript))
	}
	return check
}

// conclude fills in the verdict. A fail stands even in a run that has stopped.
func (p Plan) conclude(scope run.Scope, found review.Result, stopped error, result *api.ReviewResult) {
	for _, modelID := range found.WithoutTools {
		scope.Warn("reviewer %q cannot call tools, so it saw only the work and could not explore or test", modelID)
	}
	result.Score, result.Segments, result.Issues = found.Score, found.Segments, review.Ranked(found.Issues)
	for i, issue := range result.Issues {
		if notebook.Is(issue.File) {
			result.Issues[i].Line = 0 // it counts the lines of the cells, and not those of the file
		}
	}
	switch unread := review.Unread(p.Skipped); {
	case found.Outcome == handoff.Fail || found.Outcome == handoff.Pass && stopped == nil && unread == "":
		counted := fmt.Sprintf("blocking findings: %d; others: %d",
			len(found.Blocking()), len(found.Issues)-len(found.Blocking()))
		result.Verdict, result.Summary = found.Outcome, cmp.Or(found.Summary, counted)
	case stopped != nil:
		result.Summary = "the review has not finished"
	case found.Outcome == handoff.Pass:
		result.Summary = "what was read passed, but nobody read " + unread
	default:
		result.Summary = found.Reason
	}
}
