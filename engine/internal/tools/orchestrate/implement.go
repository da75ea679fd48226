package orchestrate

import (
	"cmp"
	"context"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/handoff"
)

const noRootPlan = "no worker was started: decide what to do, and pass that as prior.rootPlan with the files to change"

// implement climbs the worker's ladder, with the test and review stages as each attempt's check.
func (o *orchestration) implement(ctx context.Context, stage Stage) (handoff.Verdict, error) {
	// What an earlier call's tests and review said against the carried change is what the worker must mend.
	objections := prompt.Paragraphs(o.ToRedo, o.objections())
	o.begin(stage)
	if !o.hasRootPlan() {
		reports := make([]api.StageReport, len(stage.Items))
		for i := range reports {
			reports[i].Status, reports[i].Summary = statusDecision, noRootPlan
		}
		return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: noRootPlan}, o.publish(stage, reports)
	}
	work := change.Work{Retries: o.Retries, Candidates: o.Candidates, After: o.latest, OnChecked: o.testAttempt}
	if !stage.Role.Edits() {
		work.Retries, o.session.Role.FallbackID = 0, ""
		o.scope.Warn("the worker's toolAllow leaves it no tool that changes a file, so it is not retried")
	}
	for _, item := range stage.Items {
		work.Jobs = append(work.Jobs, o.briefed(stage.Role, item, objections))
	}
	outcome, err := o.session.Make(ctx, o.scope.At(implement), work)
	o.countRounds(stage, outcome.Rounds)
	if len(outcome.Rounds) == 0 {
		return handoff.Verdict{Outcome: handoff.Inconclusive}, err
	}
	last := outcome.Final
	if last.Work.Stopped || !last.Work.Finished() || last.Work.Changes.Hash() != o.saved.Changes.Hash() {
		err = cmp.Or(err, o.adopt(stage, last.Work)) // testAttempt has adopted any other
	}
	o.saved.Take(last.Work.Checked)
	o.latest = last.Work.Latest
	if last.Verdict.Outcome == handoff.Fail && err != nil {
		o.at = implement // the outage hit the next attempt's first request
	}
	last.Verdict = o.asStageVerdict(last.Verdict)
	change.WarnOfChangedTests(o.scope, o.saved.Changes)
	if len(o.saved.Changes) == 0 && last.Verdict.Outcome == handoff.Pass {
		o.scope.Warn("the worker changed no file")
	}
	return last.Verdict, err
}

func (o *orchestration) objections() string {
	if len(o.saved.Whole()) == 0 {
		return o.session.Failing()
	}
	verdict := o.saved.Run.Verdict()
	verdict.Outcome = handoff.Fail
	verdict.Issues = append(verdict.Issues, verdictOf(review, o.handoff.Review).Blocking()...)
	return change.Complaint(verdict)
}

// adopt makes an attempt's change and reports the run's own.
func (o *orchestration) adopt(stage Stage, attempt change.Attempt) error {
	o.begin(stage)
	if attempt.Changes.Hash() != o.saved.Changes.Hash() {
		o.saved.Objections = nil
	}
	o.latest = attempt.Latest
	o.take(attempt)
	reports := make([]api.StageReport, len(attempt.Workers))
	for i, worker := range attempt.Workers {
		reports[i] = o.reportOf(worker, stage.Items[i], statusFailed)
	}
	return o.publish(stage, reports)
}

// testAttempt adopts an attempt, and runs the test stage on it.
func (o *orchestration) testAttempt(
	ctx context.Context, scope run.Scope, attempt *change.Attempt,
) (handoff.Verdict, error) {
	workers, _ := o.stage(implement)
	verdict := attempt.Verdict()
	err := o.adopt(workers, *attempt)
	if stage, tests := o.stage(test); tests && err == nil {
		verdict, err = o.test(ctx, scope.At(test), stage, verdict)
	}
	attempt.Latest = o.latest
	return verdict, err
}

func (o *orchestration) countRounds(stage Stage, rounds []change.Round) {
	for _, round := range rounds {
		for _, attempt := range append(round.Work.Rivals, round.Work) {
			for i, worker := range attempt.Workers {
				if !attempt.Skipped(i) {
					o.count(stage, i, worker)
				}
			}
		}
		for i := range stage.Items {
			if round.Verdict.Outcome == handoff.Fail && !round.Work.Skipped(i) {
				o.tallies[implement][i].failures++
			}
		}
	}
}
