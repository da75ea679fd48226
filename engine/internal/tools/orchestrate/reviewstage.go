package orchestrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	looking "triad/engine/internal/work/explore"
	reviewer "triad/engine/internal/work/review"
	"triad/handoff"
)

// withPanel gives a review stage the panel of the first review layer, unless the reviewer's role names its own model.
func withPanel(cfg *config.Config, stage Stage) Stage {
	named := slices.ContainsFunc(cfg.Roles, func(r config.Role) bool {
		return strings.EqualFold(r.Name, stage.Role.Name) && r.ModelID != ""
	})
	panel := reviewer.DefaultLayer(cfg).ModelIDs()
	if stage.Role.Stage == review && !named && len(panel) > 1 {
		stage.Panel, stage.Role.ModelID = panel, panel[0]
	}
	return stage
}

// reviewStage judges the change as it stands. evidence holds its doubts and test results, and may be empty.
func (o *orchestration) reviewStage(
	ctx context.Context, scope run.Scope, attempt *change.Attempt, evidence string,
) (handoff.Verdict, error) {
	stage, _ := o.stage(review)
	o.begin(stage)
	if len(stage.Panel) == 0 {
		o.warnOfOneFamily(stage.Role.ModelID)
	}
	turns := make([][]run.Turn, len(stage.Items))
	agents, errs := run.Each(len(stage.Items), func(i int) (agent.Work, error) {
		job := o.briefed(stage.Role, stage.Items[i], evidence)
		found, err := o.checkOf(stage, o.label(stage, i), job).Run(ctx, scope.At(i))
		turns[i] = found.Turns
		return workOf(found.ForRework(), err), err
	})
	var others []string
	for i, own := range turns {
		for _, turn := range own[min(1, len(own)):] { // conclude counts the first
			o.count(stage, i, agent.Work{Box: turn.Key})
			others = append(others, turn.Key)
		}
	}
	verdict, err := o.conclude(stage, agents, run.First(errs))
	o.latest = append(o.latest, others...)
	if verdict.Outcome != handoff.Inconclusive {
		o.recordVerdict(review, verdict)
	}
	attempt.Latest = o.latest
	return verdict, err
}

// checkOf gives a stage's job to the one reviewer, with the whole change as its subject.
func (o *orchestration) checkOf(stage Stage, label run.Label, job agent.Job) reviewer.Check {
	check := reviewer.Check{
		Layer: config.Layer{
			ID: label.Name, Kind: label.Kind, System: job.System,
			Model: job.ModelID, Models: stage.Panel, FallbackModelID: job.FallbackID,
		},
		Brief: job.Brief, Work: reviewer.ChangePieces(o.scope.Setup, o.saved.Whole()), After: label.After,
		Look: &reviewer.Look{
			Files: looking.Files{Changes: job.Base}, Tools: job.Tools,
			MaxSteps: job.MaxSteps, Statuses: job.Statuses, MustLook: job.MustLook,
		},
	}
	if len(check.Work) == 0 {
		check.Work = []reviewer.Piece{{}} // the brief says what to look at
	}
	return check
}

// workOf gives a check's result the form of one agent's work, in which stages hand over.
func workOf(found reviewer.Result, err error) agent.Work {
	work := agent.Work{Result: agent.Result{StopReason: agent.Completed, Report: found.Report}}
	if len(found.Turns) > 0 {
		work.Box, work.ModelID = found.Turns[0].Key, found.Turns[0].Model
	}
	if err != nil {
		work.StopReason, work.Complaint, work.Report = run.Stopped, err.Error(), nil
	} else if work.Report == nil {
		work.Report = new(reportOfCheck(found))
	}
	return work
}

func reportOfCheck(found reviewer.Result) handoff.Report {
	summary := cmp.Or(found.Summary, "the review's verdict is "+string(found.Outcome))
	report := handoff.Report{Status: "clean", Summary: summary}
	// A fail that rests on misquoted findings alone still stands, so those are then the ones to mend.
	misquoted := len(found.Blocking()) == 0
	for _, issue := range found.Issues {
		if found.Outcome == handoff.Fail && (issue.Blocks() || misquoted && issue.Severity != handoff.Minor) {
			report.Blocking = append(report.Blocking, findingText(issue))
		} else {
			report.Findings = append(report.Findings, findingText(issue))
		}
	}
	switch {
	case found.Outcome == handoff.Inconclusive:
		report.Status, report.Summary = statusBlocked, found.Reason
	case found.Outcome == handoff.Fail || len(found.Issues) > 0:
		report.Status = statusFindings
	}
	return report
}

func findingText(issue handoff.Issue) string {
	text := issue.Text
	if issue.File != "" && issue.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", issue.File, issue.Line, text)
	} else if issue.File != "" {
		text = issue.File + ": " + text
	}
	switch {
	case issue.RefutedBy != "":
		return text + " (refuted as a blocker by " + issue.RefutedBy + ")"
	case issue.Unverified:
		return text + " (unverified: its quote is not in the file)"
	case issue.Quote != "":
		return text + "\n> " + issue.Quote
	}
	return text
}

// warnOfOneFamily looks at the model that made the change, which after an escalation is often the reviewer's own.
func (o *orchestration) warnOfOneFamily(reviewerID string) {
	if len(o.handoff.Impl) == 0 {
		return
	}
	worker, _ := team.Named(o.scope.Config, "worker")
	// An unknown model is reported by the call to it.
	judge, _ := o.scope.Config.Target(reviewerID)
	author, _ := o.scope.Config.Target(cmp.Or(o.saved.AuthorID, worker.ModelID))
	if judge.Family == author.Family {
		o.scope.Warn("the reviewer and the worker are of the same model family (%s), and share its blind spots; "+
			"give the reviewer another vendor's model", judge.Family)
	}
}
