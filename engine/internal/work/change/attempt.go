package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// Attempt is one try at the whole change.
type Attempt struct {
	ModelID string
	Workers []agent.Work
	// rested marks the workers that the last complaint did not concern. Their work is that of the attempt before.
	rested []bool
	Checked
	fixes fixes
	// Opinion is what a verifier said of the attempt.
	Opinion proof.Opinion
	// Latest holds the last boxes that worked on the attempt.
	Latest []string
	// Rivals are the other candidates of the same rung.
	Rivals []Attempt
	// Outrun marks a candidate that was cancelled because another passed first.
	Outrun bool
	// Stopped marks an attempt that an outage, a cap or a cancellation ended before it could be judged.
	Stopped bool
}

// attempt runs the workers side by side and then, if they all finished, the commands and the experiments.
func (l Ladder) attempt(ctx context.Context, scope run.Scope, start rung, name string) (Attempt, error) {
	attempt := Attempt{ModelID: start.modelID, rested: start.rested, Checked: l.Checker.Unchecked(start.base)}
	own := make([]trials, len(l.Jobs))
	workers, errs := run.Each(len(l.Jobs), func(i int) (agent.Work, error) {
		if attempt.Rests(i) {
			return start.last.Workers[i], nil
		}
		own[i] = start.trials(l.Checker, l.Jobs[i].May.Allows)
		label := run.Label{Kind: l.Role.Name, Name: name, After: start.after, Rework: start.rework}
		if len(l.Jobs) > 1 {
			label.Name = fmt.Sprintf("%s, task %d", name, i+1)
		}
		return agent.RunInBox(ctx, scope.At("worker", i), label, l.job(scope, start, i, own[i]))
	})
	attempt.Workers = workers
	for i, worker := range workers {
		if !attempt.Rests(i) {
			attempt.Changes = attempt.Changes.Merge(worker.Changes, l.Jobs[i].May)
			attempt.Latest = append(attempt.Latest, worker.Box)
		}
	}
	if err := run.First(errs); err != nil || !attempt.Finished() {
		return attempt, err
	}
	final := start.trials(l.Checker, l.allows)
	for _, worker := range own {
		// With several workers, the fix commands have yet to see all of their files together.
		if len(own) == 1 || len(l.Checker.FixCommands) == 0 {
			maps.Copy(final.known, worker.known)
		}
	}
	return attempt, attempt.check(ctx, scope, final)
}

func (l Ladder) job(scope run.Scope, start rung, worker int, own trials) agent.Job {
	job := l.Jobs[worker]
	job.ModelID, job.Base, job.Brief = start.modelID, start.base, job.Brief+start.feedback
	if scope.Legacy() {
		return job
	}
	if job.Commands = l.Checker.Commands; len(job.Commands) > 0 {
		job.Check = own.checkTool()
	}
	if start.last != nil {
		job.Continue, job.FollowUp = start.last.Workers[worker].Conversation, start.followUp
	}
	return job
}

func (l Ladder) allows(path string) bool {
	return slices.ContainsFunc(l.Jobs, func(job agent.Job) bool { return job.May.Allows(path) })
}

func (a *Attempt) check(ctx context.Context, scope run.Scope, final trials) error {
	found, err := final.run(ctx, scope, a.Latest, a.Changes, 0)
	if a.Changes, a.fixes = found.changes, found.fixes; err != nil {
		return err
	}
	if found.trial != nil && found.trial.Box == scope.At("commands").Key {
		a.Latest = []string{found.trial.Box}
	}
	a.Checked, err = final.Prove(ctx, scope.At("proof"), a.Changes, found.trial)
	return err
}

// Evidence is what the experiments and the verifier have shown of the attempt.
func (a Attempt) Evidence() proof.Evidence {
	return proof.Evidence{Findings: a.Findings, Opinion: a.Opinion}
}

// Rests reports whether a worker took no part in the attempt.
func (a Attempt) Rests(worker int) bool { return worker < len(a.rested) && a.rested[worker] }

// Blocked reports whether a worker gave up.
func (a Attempt) Blocked() bool {
	return slices.ContainsFunc(a.Workers, func(w agent.Work) bool { return w.Report != nil && w.Report.Status == agent.Blocked })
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
