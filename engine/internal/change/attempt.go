package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/agent"
	"triad/engine/internal/run"
	"triad/engine/internal/workspace"
	"triad/handoff"
)

// Attempt is one try at the whole change.
type Attempt struct {
	ModelID string
	Workers []Agent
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

// Agent is one agent's turn, with its box.
type Agent struct {
	agent.Outcome
	Box string
}

// Said is the agent's own account of its work.
func (a Agent) Said() string {
	if a.Report != nil {
		return a.Report.Summary
	}
	return a.Output
}

// RunAgent runs one agent in a box of its own.
func RunAgent(ctx context.Context, scope run.Scope, label run.Label, job agent.Job) (Agent, error) {
	label.Model = job.ModelID
	box := scope.Open(label)
	outcome, err := agent.Run(ctx, box.Scope, job)
	if err != nil {
		outcome.StopReason, outcome.Complaint = run.Stopped, scope.Keys.Redact(err.Error())
	}
	box.Answered(outcome.ModelID)
	status, detail := outcome.StopReason, api.BoxDetail{Text: cmp.Or(outcome.Complaint, outcome.Output)}
	if report := outcome.Report; report != nil {
		status, detail.Text = report.Status, ReportText(*report)
	}
	if job.May.Any || len(job.May.Files) > 0 {
		detail.Diff = own(outcome.Changes, job.May).Diff()
	}
	box.Close(status, detail, err)
	return Agent{outcome, box.Key}, err
}

// ReportText is a whole report as people and models read it.
func ReportText(report handoff.Report) string {
	parts := []string{report.Summary}
	if report.Evidence != "" {
		parts = append(parts, "Evidence:\n"+report.Evidence)
	}
	headings := []string{"Blocking", "Findings", "Unresolved", "Needed files"}
	for i, list := range [][]string{report.Blocking, report.Findings, report.Unresolved, report.NeededFiles} {
		if len(list) > 0 {
			parts = append(parts, headings[i]+":\n- "+strings.Join(list, "\n- "))
		}
	}
	return strings.Join(parts, "\n\n")
}

// own keeps the entries for the files that an agent may change.
func own(changes workspace.Changeset, may workspace.Writable) workspace.Changeset {
	return slices.DeleteFunc(slices.Clone(changes), func(e workspace.Entry) bool { return !may.Any && !slices.Contains(may.Files, e.Path) })
}

// Merge replaces, in base, what it had for an agent's files with what the agent left of them. That
// is nothing for a file which the agent changed back.
func Merge(base, changes workspace.Changeset, may workspace.Writable) workspace.Changeset {
	others := slices.DeleteFunc(slices.Clone(base), func(e workspace.Entry) bool { return may.Any || slices.Contains(may.Files, e.Path) })
	return others.With(own(changes, may))
}

// attempt runs the workers side by side and then, if they all finished, the commands.
func (l Ladder) attempt(ctx context.Context, scope run.Scope, start rung, name string) (Attempt, error) {
	workers, errs := run.Each(len(l.Jobs), func(i int) (Agent, error) {
		job := l.Jobs[i]
		job.ModelID, job.Base, job.Brief = start.modelID, start.base, job.Brief+start.feedback
		label := run.Label{Kind: l.Role.Name, Name: name, After: start.after, Rework: start.rework}
		if len(l.Jobs) > 1 {
			label.Name = fmt.Sprintf("%s, task %d", name, i+1)
		}
		return RunAgent(ctx, scope.At("worker", i), label, job)
	})
	attempt := Attempt{ModelID: start.modelID, Workers: workers, Changes: start.base}
	for i, worker := range workers {
		attempt.Changes = Merge(attempt.Changes, worker.Changes, l.Jobs[i].May)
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

// own is the verdict that an attempt's workers bring on themselves by not finishing. One that needs
// a decision ends the ladder, since trying again cannot supply it.
func (a Attempt) own() (verdict handoff.Verdict, finished bool) {
	for _, worker := range a.Workers {
		switch {
		case worker.StopReason != agent.Completed:
			verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: cmp.Or(worker.Complaint, worker.StopReason)})
		case worker.Report == nil || worker.Report.Status == "done":
		case worker.Report.Status == "failed":
			verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: ReportText(*worker.Report)})
		default:
			return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: worker.Report.Summary}, false
		}
	}
	verdict.Outcome = handoff.Fail
	return verdict, len(verdict.Issues) == 0
}

// begun reports whether a model has answered in the attempt or in one of its rivals.
func (a Attempt) begun() bool {
	return slices.ContainsFunc(a.Workers, func(w Agent) bool { return w.Turns > 0 }) || slices.ContainsFunc(a.Rivals, Attempt.begun)
}

// Finished reports whether the workers came to an end that can be checked.
func (a Attempt) Finished() bool {
	_, finished := a.own()
	return finished
}

// Verdict is what an attempt's workers and commands say of it, before any judge.
func (a Attempt) Verdict() handoff.Verdict {
	if verdict, finished := a.own(); !finished {
		return verdict
	}
	return a.Trial.Verdict()
}
