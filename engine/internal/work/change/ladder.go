package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/models/team"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/loop"
	"triad/handoff"
)

// Ladder makes a change: the role's model Retries+1 times, and then its fallback once.
type Ladder struct {
	Role team.Role
	// Jobs are the workers of one attempt, on files of their own. The ladder sets their model and base.
	Jobs                []agent.Job
	Base                workspace.Changeset
	Checker             *Checker
	Retries, Candidates int
	// After holds the boxes that the first attempt takes up.
	After []string
	// Judge has the last word on an attempt whose workers finished, given the commands' verdict.
	Judge func(ctx context.Context, scope run.Scope, attempt *Attempt, commands handoff.Verdict) (handoff.Verdict, error)
}

// Round is one rung of the ladder.
type Round = loop.Round[Attempt]

// Climb returns every rung on which a model has worked, even one that an error stopped halfway.
func (l Ladder) Climb(ctx context.Context, scope run.Scope) ([]Round, error) {
	models := append(slices.Repeat([]string{l.Role.ModelID}, l.Retries+1), l.Role.ModelIDs()[1:]...)
	var stopped Attempt
	rounds, err := loop.Loop[Attempt]{
		Attempts: len(models),
		Attempt: func(ctx context.Context, failed []Round) (Attempt, error) {
			attempt, err := l.race(ctx, scope.At(len(failed)), l.rung(scope, models[len(failed)], failed))
			if attempt.Stopped = err != nil; attempt.Stopped {
				stopped = attempt
			}
			return attempt, err
		},
		Check: func(ctx context.Context, round int, attempt *Attempt) (handoff.Verdict, error) {
			if verdict, finished := attempt.workersVerdict(); !finished {
				return verdict, nil
			}
			return l.Judge(ctx, scope.At(round, "judge"), attempt, attempt.Trial.Verdict())
		},
	}.Run(ctx)
	if stopped.begun() {
		rounds = append(rounds, Round{Work: stopped, Verdict: handoff.Verdict{Outcome: handoff.Inconclusive, Reason: err.Error()}})
	}
	if len(rounds) > 0 {
		rounds[len(rounds)-1].Work.fixes.warn(scope)
	}
	return rounds, err
}

// Complaint is what stood in the way of a pass, as a text.
func Complaint(verdict handoff.Verdict) string {
	if verdict.Outcome == handoff.Pass {
		return ""
	}
	issues := verdict.Blocking()
	if len(issues) == 0 {
		issues = verdict.Issues
	}
	parts := []string{verdict.Reason}
	for _, issue := range issues {
		parts = append(parts, issueText(issue))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func issueText(issue handoff.Issue) string {
	if issue.File != "" {
		issue.Text = fmt.Sprintf("%s: %s", issue.File, issue.Text)
	}
	return strings.TrimSpace(issue.Text + "\n" + issue.Quote)
}
