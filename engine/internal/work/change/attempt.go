package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/handoff"
)

// Attempt is one try at the whole change.
type Attempt struct {
	ModelID string
	Workers []agent.Work
	Changes workspace.Changeset
	// Trial is nil where there are no commands, or the workers did not finish.
	Trial *Trial
	// Latest holds the last boxes that worked on the attempt.
	Latest []string
	// Rivals are the other candidates of the same rung.
	Rivals []Attempt
	// Outrun marks a candidate that was cancelled because another passed first.
	Outrun bool
	// Stopped marks an attempt that an outage, a cap or a cancellation ended before it could be judged.
	Stopped bool
}

// attempt runs the workers side by side and then, if they all finished, the commands.
func (l Ladder) attempt(ctx context.Context, scope run.Scope, start rung, name string) (Attempt, error) {
	workers, errs := run.Each(len(l.Jobs), func(i int) (agent.Work, error) {
		job := l.Jobs[i]
		job.ModelID, job.Base, job.Brief = start.modelID, start.base, job.Brief+start.feedback
		label := run.Label{Kind: l.Role.Name, Name: name, After: start.after, Rework: start.rework}
		if len(l.Jobs) > 1 {
			label.Name = fmt.Sprintf("%s, task %d", name, i+1)
		}
		return agent.RunInBox(ctx, scope.At("worker", i), label, job)
	})
	attempt := Attempt{ModelID: start.modelID, Workers: workers, Changes: start.base}
	for i, worker := range workers {
		attempt.Changes = attempt.Changes.Merge(worker.Changes, l.Jobs[i].May)
		attempt.Latest = append(attempt.Latest, worker.Box)
	}
	err := run.First(errs)
	if err != nil || !attempt.Finished() || len(l.Commands) == 0 {
		return attempt, err
	}
	if attempt.Trial, err = Try(ctx, scope.At("commands"), attempt.Latest, attempt.Changes, l.Commands); err == nil {
		attempt.Latest = []string{attempt.Trial.Box}
	}
	return attempt, err
}

// workersVerdict fails an attempt whose workers did not finish. A worker that needs
// a decision ends the ladder, since trying again cannot supply it.
func (a Attempt) workersVerdict() (verdict handoff.Verdict, finished bool) {
	for _, worker := range a.Workers {
		switch {
		case worker.StopReason != agent.Completed:
			verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: cmp.Or(worker.Complaint, worker.StopReason)})
		case worker.Report == nil || worker.Report.Status == "done":
		case worker.Report.Status == "failed":
			verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: agent.ReportText(*worker.Report)})
		default:
			return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: worker.Report.Summary}, false
		}
	}
	verdict.Outcome = handoff.Fail
	return verdict, len(verdict.Issues) == 0
}

// begun reports whether a model has answered in the attempt or in one of its rivals.
func (a Attempt) begun() bool {
	return slices.ContainsFunc(a.Workers, func(w agent.Work) bool { return w.Turns > 0 }) || slices.ContainsFunc(a.Rivals, Attempt.begun)
}

// Finished reports whether the workers came to an end that can be checked.
func (a Attempt) Finished() bool {
	_, finished := a.workersVerdict()
	return finished
}

// Verdict is what an attempt's workers and commands say of it, before any judge.
func (a Attempt) Verdict() handoff.Verdict {
	if verdict, finished := a.workersVerdict(); !finished {
		return verdict
	}
	return a.Trial.Verdict()
}
