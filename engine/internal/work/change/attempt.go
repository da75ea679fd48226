package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// Attempt is one try at the whole change.
type Attempt struct {
	Checked
	Workers []agent.Work
	// Latest holds the last boxes that worked on the attempt, and VerifierBox is that of its verifier.
	Latest      []string
	VerifierBox string
	// Rivals are the other candidates of the same round.
	Rivals []Attempt
	// Outrun marks a candidate that was cancelled because another passed first.
	Outrun bool
	// Stopped marks an attempt that an outage, a cap or a cancellation ended before it could be judged.
	Stopped bool

	// skippedWorkers marks those whom the last complaint did not concern. Their work is that of the attempt before.
	skippedWorkers []bool
	// disowns says that a worker has called the old failures no part of its task.
	disowns bool
	// lastCheck is the latest run that a worker asked for.
	lastCheck *CommandRun
	fixes     fixes
}

// attempt runs the workers side by side and then, if they all finished, the commands and the experiments.
func (l ladder) attempt(ctx context.Context, scope run.Scope, from start, name string) (Attempt, error) {
	attempt := Attempt{skippedWorkers: from.skippedWorkers}
	caches := make([]*runCache, len(l.Jobs))
	workers, errs := run.Each(len(l.Jobs), func(i int) (agent.Work, error) {
		caches[i] = from.runCache(l.Session, l.Jobs[i].May.Allows)
		if attempt.Skipped(i) {
			return from.last.Workers[i], nil
		}
		label := run.Label{Kind: l.Role.Name, Name: name, After: from.after, Rework: from.rework}
		if len(l.Jobs) > 1 {
			label.Name = fmt.Sprintf("%s, task %d", name, i+1)
		}
		return agent.RunInBox(ctx, scope.At("worker", i), label, l.job(from, i, caches[i]))
	})
	attempt.Workers = workers
	draft := Draft{Changes: from.base, ModelID: from.modelID, Overwrites: from.overwrites}
	final := from.runCache(l.Session, l.May.Allows)
	for i, worker := range workers {
		if attempt.Skipped(i) {
			continue
		}
		draft.Changes = draft.Changes.Merge(worker.Changes, l.Jobs[i].May)
		draft.Overwrites = draft.Overwrites.With(worker)
		attempt.Latest = append(attempt.Latest, worker.Box)
		attempt.lastCheck = cmp.Or(caches[i].last, attempt.lastCheck)
		// With several workers, the fix commands have yet to see all of their files together.
		if len(workers) == 1 || len(l.FixCommands) == 0 {
			maps.Copy(final.known, caches[i].known)
		}
	}
	attempt.Checked = l.Unchecked(draft)
	if err := run.First(errs); err != nil {
		return attempt, err
	}
	return l.conclude(ctx, scope, attempt, final)
}

// disowning is how a worker says in prose that the old failures are not its job.
var disowning = sync.OnceValue(func() *regexp.Regexp {
	const notMyTask = `\b(outside|not part of|unrelated to) (of )?(my|the|this) (task|scope)\b`
	return regexp.MustCompile(`(?i)` + notMyTask + `|\bout of scope\b`)
})

// conclude checks the work of an attempt. That of a worker who gave up is checked too on a red suite,
// since it may have done its part and only given up on the old failures.
func (l ladder) conclude(ctx context.Context, scope run.Scope, attempt Attempt, cache *runCache) (Attempt, error) {
	before, err := l.first()
	if err != nil {
		return attempt, err
	}
	checked := attempt
	checked.disowns = attempt.Blocked() && len(attempt.Changes) > 0 && before != nil && !before.passes()
	if checked.Finished() {
		err := checked.check(ctx, scope, cache)
		leavesOld := checked.Evidence.Findings.OldFailures != ""
		if err != nil || !attempt.Blocked() || leavesOld {
			checked.disowns = leavesOld && (attempt.Blocked() || disowning().MatchString(attempt.Answer()))
			return checked, err
		}
		attempt.lastCheck = checked.Run
	}
	verdict, _ := attempt.workersVerdict()
	attempt.Checked = l.unchecked(attempt.Draft, before)
	attempt.Evidence.Findings.Failed = verdict.Outcome == handoff.Fail
	attempt.Evidence.Findings.Why = "The worker did not finish (" + sentence(Complaint(verdict)) + ")"
	return attempt, nil
}

func (l ladder) job(from start, worker int, cache *runCache) agent.Job {
	job := l.Jobs[worker]
	job.ModelID, job.Base = from.modelID, from.base
	job.Brief += from.feedback
	job.FixCommands = l.FixCommands
	if len(l.Commands) > 0 {
		job.Commands = l.Commands
		job.Check = cache.checkTool
	}
	if from.last != nil {
		job.Continue = from.last.Workers[worker].Conversation
		job.FollowUp = from.followUp
	}
	return job
}

func (a *Attempt) check(ctx context.Context, scope run.Scope, cache *runCache) error {
	found, err := cache.run(ctx, scope, a.Latest, a.Changes, 0)
	a.Changes, a.fixes = found.changes, found.fixes
	if err != nil {
		return err
	}
	if found.ran != nil && strings.HasPrefix(found.ran.Box, scope.At("run").Key) {
		a.Latest = []string{found.ran.Box}
	}
	a.Checked, err = cache.prove(ctx, scope, a.Draft, found.ran)
	return err
}

// Checks are the commands' results as a result shows them. Of unfinished work they are the worker's own last check.
func (a Attempt) Checks() []api.Check {
	checks := Checks(a.Before, cmp.Or(a.Run, a.lastCheck))
	for i, check := range checks {
		if check.After != nil && *check.After == 0 && a.Run == nil && a.lastCheck.Subject != a.Changes.Hash() {
			checks[i].After, checks[i].Tail = nil, "" // the worker has edited the files since
		}
		if check.After == nil && *check.Before == 0 && len(a.Changes) > 0 {
			checks[i].Tail = "" // the baseline's pass would read as the change's
		}
	}
	return checks
}

// Answer is what the workers said of their work.
func (a Attempt) Answer() string {
	var said []string
	for _, worker := range a.Workers {
		said = append(said, cmp.Or(worker.Output, worker.Said()))
	}
	return strings.Join(said, "\n")
}

// Skipped reports whether a worker took no part in the attempt.
func (a Attempt) Skipped(worker int) bool {
	return worker < len(a.skippedWorkers) && a.skippedWorkers[worker]
}

// Blocked reports whether a worker gave up.
func (a Attempt) Blocked() bool {
	gaveUp := func(w agent.Work) bool { return w.Report != nil && w.Report.Status == agent.Blocked }
	return !a.disowns && slices.ContainsFunc(a.Workers, gaveUp)
}

// workersVerdict fails an attempt whose workers did not finish. A worker that needs
// a decision ends the ladder, since trying again cannot supply it.
func (a Attempt) workersVerdict() (verdict handoff.Verdict, finished bool) {
	complain := func(text string) {
		verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: text})
	}
	for _, worker := range a.Workers {
		switch {
		case worker.StopReason != agent.Completed:
			complain(cmp.Or(worker.Complaint, worker.StopReason))
		case worker.Report == nil || worker.Report.Status == "done":
		case worker.Report.Status == agent.Blocked && a.disowns:
		case worker.Report.Status == "failed":
			complain(agent.ReportText(*worker.Report))
		default:
			return inconclusive(worker.Report.Summary), false
		}
	}
	verdict.Outcome = handoff.Fail
	return verdict, len(verdict.Issues) == 0
}

// begun reports whether a model has answered in the attempt or in one of its rivals.
func (a Attempt) begun() bool {
	answered := func(w agent.Work) bool { return w.Turns > 0 }
	return slices.ContainsFunc(a.Workers, answered) || slices.ContainsFunc(a.Rivals, Attempt.begun)
}

// Finished reports whether the workers came to an end that can be checked.
func (a Attempt) Finished() bool {
	_, finished := a.workersVerdict()
	return finished
}

// Verdict is what an attempt's workers and commands say of it, before any verifier.
func (a Attempt) Verdict() handoff.Verdict {
	if verdict, finished := a.workersVerdict(); !finished {
		return verdict
	}
	verdict := a.Run.Verdict()
	if a.Evidence.Findings.Disputed {
		failing := a.Independent.Failing()
		text := "Tests that another author wrote from the task alone fail with this change. " +
			"You cannot see or edit their files: " + proof.NamesOf(failing)
		issue := handoff.Issue{Severity: handoff.Blocker, Text: text, Quote: ownOutputs(failing)}
		verdict.Outcome = handoff.Fail
		verdict.Issues = append(verdict.Issues, issue)
	}
	return verdict
}
