package orchestrate

import (
	"context"
	"fmt"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/handoff"
)

// testAlone tests the carried change or, where there is none, the workspace as it is.
func (o *orchestration) testAlone(ctx context.Context, stage Stage) (handoff.Verdict, error) {
	o.at = test
	verdict, err := o.check(ctx, o.scope.At(test))
	if err != nil {
		return verdict, err
	}
	o.latest = []string{o.saved.Run.Box}
	return o.test(ctx, o.scope.At(test), stage, verdict)
}

// test reports what the commands say. The tester's model is asked only why a command failed, and
// nothing that it says can change the verdict.
func (o *orchestration) test(
	ctx context.Context, scope run.Scope, stage Stage, verdict handoff.Verdict,
) (handoff.Verdict, error) {
	o.begin(stage)
	reports := make([]api.StageReport, len(stage.Items))
	agents, errs := run.Each(len(stage.Items), func(i int) (agent.Work, error) {
		ran := o.saved.Run.Only(stage.Items[i].Commands)
		reports[i] = exitReport(ran)
		if reports[i].Status != statusFailed {
			return agent.Work{}, nil
		}
		job := o.briefed(stage.Role, stage.Items[i], ran.Transcript())
		return agent.RunInBox(ctx, scope.At(i), o.label(stage, i), job)
	})
	var diagnosed []string
	for i, tester := range agents {
		o.count(stage, i, tester)
		if tester.Box != "" {
			diagnosed = append(diagnosed, tester.Box)
			o.tallies[test][i].failures++
		}
		if tester.Report != nil && tester.Report.Status == statusPassed {
			o.scope.Warn("the tester claimed a pass over a failing command, and was not believed")
		} else if tester.Report != nil {
			failed := reports[i].Summary
			reports[i].Report = *tester.Report
			reports[i].Status, reports[i].Summary = statusFailed, failed+". "+tester.Report.Summary
			diagnosis := "The tester's diagnosis: " + agent.ReportText(*tester.Report)
			verdict.Issues = append(verdict.Issues, handoff.Issue{Severity: handoff.Blocker, Text: diagnosis})
		}
	}
	if len(diagnosed) > 0 {
		o.latest = diagnosed
	}
	return verdict, run.First(append(errs, o.publish(stage, reports)))
}

func exitReport(ran *change.CommandRun) api.StageReport {
	report := api.StageReport{Commands: ran.Transcript()}
	switch verdict := ran.Verdict(); verdict.Outcome {
	case handoff.Pass:
		report.Status, report.Summary = statusPassed, "every command passed"
	case handoff.Fail:
		report.Status = statusFailed
		report.Summary = fmt.Sprintf("%d of %d commands failed", len(verdict.Issues), len(ran.Results))
	default:
		report.Status, report.Summary = statusBlocked, verdict.Reason
	}
	return report
}
