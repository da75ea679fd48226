package review

import (
	"context"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// maxClaimBytes is how much of a worker's answer is repeated beside each segment of its change.
const maxClaimBytes = 8000

// Verifier is one model's check of a worker's attempt.
type Verifier struct {
	ModelID, System string
	// Brief holds the task, the doubts and the test results. It is shown before each segment.
	Brief string
	// Changes are the subject, and the verifier reads the workspace with them in it.
	Changes workspace.Changeset
	// Under is other work that the changes were made on, and that is not in the workspace yet.
	Under workspace.Changeset
	// Answer is what the worker said: its claim or, without changes, the subject.
	Answer string
	After  []string
}

// Verify gets a verdict for loop.Loop to act on: Fail calls for a rework. A fail over minor issues
// alone calls for none and is no pass, so it is Inconclusive and Rejects. Beside an error the result
// is no pass, and is Fail or Rejects if one of the segments that were judged is.
func Verify(ctx context.Context, scope run.Scope, v Verifier) (Result, error) {
	check := Check{
		Layer: config.Layer{ID: "verifier", Kind: "verifier", Model: v.ModelID, System: v.System},
		Work:  ChangePieces(scope.Setup, v.Changes), After: v.After,
	}
	if scope.Workspace != nil {
		check.Look = &Look{Files: explore.Files{Changes: v.Under.With(v.Changes)}, Tools: explore.ReadingTools()}
	}
	switch {
	case len(check.Work) == 0:
		check.Work, check.Brief = []Piece{{Text: v.Answer}}, wording.Text("answer-under-review", nil)
	case v.Answer != "":
		check.Brief = prompt.Paragraphs(wording.Text("worker-answer", nil),
			wording.Tagged("answer", clip.Middle(v.Answer, maxClaimBytes)))
	}
	check.Brief = scope.Secrets.Text(prompt.Paragraphs(v.Brief, check.Brief))
	result, err := check.Run(ctx, scope)
	for i := range result.Issues {
		result.Issues[i].Unverified = false // nobody else is asked, so its word stands even where it misquotes
	}
	return result.ForRework(), err
}

// ForRework makes a fail over minor issues alone inconclusive, since it is no pass and not worth another attempt.
func (r Result) ForRework() Result {
	if r.Outcome == handoff.Fail && !r.Rework {
		r.Outcome, r.Reason, r.Rejects = handoff.Inconclusive, minorOnly, true
	}
	return r
}
