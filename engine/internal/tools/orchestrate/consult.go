package orchestrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/handoff"
)

// The statuses that triad itself gives a report, or acts on.
const (
	statusBlocked  = "blocked"
	statusFailed   = "failed"
	statusPassed   = "passed"
	statusFindings = "findings"
	statusDecision = "needs_decision"
)

// consult runs a stage whose agents only look and report, side by side.
func (o *orchestration) consult(ctx context.Context, scope run.Scope, stage Stage) (handoff.Verdict, error) {
	o.begin(stage)
	var images []adapters.Image
	if stage.Role.Stage == vision {
		var err error
		images, err = o.VisionInputs.images(ctx, scope, o.fetcher(scope.Setup))
		if err != nil {
			return handoff.Verdict{}, err
		}
	}
	agents, errs := run.Each(len(stage.Items), func(i int) (agent.Work, error) {
		job := o.briefed(stage.Role, stage.Items[i], "")
		job.Images = images
		return agent.RunInBox(ctx, scope.At(i), o.label(stage, i), job)
	})
	return o.conclude(stage, agents, run.First(errs))
}

// scribe runs its items one after another where they share files, and side by side where they only report.
func (o *orchestration) scribe(ctx context.Context, stage Stage) (handoff.Verdict, error) {
	scope := o.scope.At(scribe)
	may := workspace.Writable{Files: stage.Items[0].Files}
	if len(may.Files) == 0 {
		return o.consult(ctx, scope, stage)
	}
	o.begin(stage)
	before := o.saved.Changes.Hash()
	var agents []agent.Work
	var err error
	for i := 0; i < len(stage.Items) && err == nil; i++ {
		var worked agent.Work
		worked, err = agent.RunInBox(ctx, scope.At(i), o.label(stage, i), o.briefed(stage.Role, stage.Items[i], ""))
		o.saved.Overwrites = o.saved.Overwrites.With(worked)
		o.saved.Changes = o.saved.Changes.Merge(worked.Changes, may)
		agents = append(agents, worked)
	}
	verdict, err := o.conclude(stage, agents, err)
	if err != nil || verdict.Outcome != handoff.Pass || o.saved.Changes.Hash() == before {
		return verdict, err
	}
	change.WarnOfChangedTests(o.scope, o.saved.Changes.Within(may))
	verdict, err = o.check(ctx, scope)
	return o.asStageVerdict(verdict), err
}

func (o *orchestration) label(stage Stage, item int) run.Label {
	label := run.Label{Kind: stage.Role.Name, Name: stage.Role.Name, After: o.latest}
	if len(stage.Items) > 1 {
		label.Name = fmt.Sprintf("%s %d", stage.Role.Name, item+1)
	}
	return label
}

// conclude turns a stage's agents into its reports and its verdict.
func (o *orchestration) conclude(stage Stage, agents []agent.Work, err error) (handoff.Verdict, error) {
	o.latest = nil
	var reports []api.StageReport
	for i, worked := range agents {
		o.count(stage, i, worked)
		o.latest = append(o.latest, worked.Box)
		reports = append(reports, o.reportOf(worked, stage.Items[i], statusBlocked))
	}
	if err != nil {
		// The items that finished are paid for, so the stopped result shows them.
		return handoff.Verdict{Outcome: handoff.Inconclusive}, cmp.Or(err, o.publish(stage, reports))
	}
	return verdictOf(stage.Role.Stage, reports), o.publish(stage, reports)
}

// reportOf is an agent's report with the files that it really changed. An agent that did not finish
// gets the status given, whatever it claimed.
func (o *orchestration) reportOf(worked agent.Work, item Item, unfinished string) api.StageReport {
	report := api.StageReport{Report: handoff.Report{
		Status: unfinished, Summary: worked.StopReason + ": " + worked.Complaint, Evidence: worked.Output,
	}}
	switch {
	case worked.StopReason == run.Stopped:
		report.Status = statusBlocked // an outage is no failure
	case worked.StopReason != agent.Completed || worked.Report == nil:
	case worked.PartlySeen && o.at == review:
		report.Summary = "the reviewer's server cut the prompt down, so it saw only a part of the change"
	default:
		report.Report = *worked.Report
	}
	isOthers := func(file string) bool { return !slices.Contains(item.Files, file) }
	report.FilesModified = slices.DeleteFunc(o.saved.Changes.Paths(), isOthers)
	return report
}

// verdictOf fails a review for its blocking findings, and is inconclusive where an agent was blocked.
func verdictOf(stage string, reports []api.StageReport) handoff.Verdict {
	verdict := handoff.Verdict{Outcome: handoff.Pass}
	for _, report := range reports {
		if report.Status == statusBlocked {
			return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: report.Summary}
		}
		if stage != review {
			continue
		}
		blocking := report.Blocking
		if report.Status == statusFindings && len(blocking)+len(report.Findings) == 0 {
			blocking = []string{report.Summary} // findings that are not listed cannot be taken for harmless
		}
		for _, text := range report.Findings {
			verdict.Issues = append(verdict.Issues, handoff.Issue{Text: text, Severity: handoff.Minor})
		}
		for _, text := range blocking {
			verdict.Outcome = handoff.Fail
			verdict.Issues = append(verdict.Issues, handoff.Issue{Text: text, Severity: handoff.Blocker})
		}
	}
	return verdict
}
