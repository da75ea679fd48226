package orchestrate

import (
	"cmp"
	"context"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/handoff"
)

const noRootPlan = "no worker was started: decide what to do, and pass that as prior.rootPlan with the files to change"

// implement climbs the worker's ladder, with the test and review stages as each attempt's check.
func (o *orchestration) implement(ctx context.Context, stage Stage) (handoff.Verdict, error) {
	// What an earlier call's tests and review said against the carried change is what the worker must mend.
	objections := o.objections()
	o.begin(stage)
	if !o.hasRootPlan() {
		reports := make([]api.StageReport, len(stage.Items))
		for i := range reports {
			reports[i].Status, reports[i].Summary = statusDecision, noRootPlan
		}
		return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: noRootPlan}, o.publish(stage, reports)
	}
	ladder := change.Ladder{
		Role: stage.Role, Base: o.saved.Changes, Checker: o.checker, Retries: o.Retries, Candidates: o.Candidates, After: o.latest,
		Judge: func(ctx context.Context, scope run.Scope, attempt *change.Attempt, commands handoff.Verdict) (handoff.Verdict, error) {
			return o.judge(ctx, scope, stage, attempt, commands)
		},
	}
	if !stage.Role.Edits() {
		ladder.Retries, ladder.Role.FallbackID = 0, ""
		o.scope.Warn("the worker's toolAllow leaves it no tool that changes a file, so it is not retried")
	}
	for _, item := range stage.Items {
		ladder.Jobs = append(ladder.Jobs, o.briefed(stage.Role, item, objections))
	}
	rounds, err := ladder.Climb(ctx, o.scope.At(implement))
	o.countRounds(stage, rounds)
	if len(rounds) == 0 {
		return handoff.Verdict{Outcome: handoff.Inconclusive}, err
	}
	last := rounds[len(rounds)-1]
	if last.Work.Stopped || !last.Work.Finished() {
		err = cmp.Or(err, o.adopt(stage, last.Work)) // it never came before the judge, who adopts the others
	}
	if last.Verdict.Outcome == handoff.Fail && err != nil {
		o.at = implement // the outage hit the next attempt's first request
	}
	change.WarnOfChangedTests(o.scope, o.saved.Changes)
	if len(o.saved.Changes) == 0 && last.Verdict.Outcome == handoff.Pass {
		o.scope.Warn("the worker changed no file")
	}
	return last.Verdict, err
}

func (o *orchestration) objections() string {
	verdict := o.before.Verdict()
	if len(o.saved.Whole()) > 0 {
		verdict = o.saved.Trial.Verdict()
		verdict.Issues = append(verdict.Issues, verdictOf(review, o.handoff.Review).Issues...)
		verdict.Outcome = handoff.Fail
	}
	return change.Complaint(verdict)
}

// adopt makes an attempt's change and reports the run's own.
func (o *orchestration) adopt(stage Stage, attempt change.Attempt) error {
	o.begin(stage)
	if attempt.Changes.Hash() != o.saved.Changes.Hash() {
		o.saved.Objections = nil
	}
	o.saved.Changes, o.latest, o.saved.AuthorID = attempt.Changes, attempt.Latest, attempt.ModelID
	o.takeChecked(attempt.Checked)
	reports := make([]api.StageReport, len(attempt.Workers))
	for i, worker := range attempt.Workers {
		reports[i] = o.reportOf(worker, stage.Items[i], statusFailed)
	}
	return o.publish(stage, reports)
}

// judge runs the test stage on an attempt and then, if that passes, the review stage.
func (o *orchestration) judge(ctx context.Context, scope run.Scope, workers Stage, attempt *change.Attempt, commands handoff.Verdict) (verdict handoff.Verdict, err error) {
	defer func() { attempt.Latest = o.latest }()
	if err := o.adopt(workers, *attempt); err != nil {
		return verdict, err
	}
	verdict.Outcome = handoff.Pass
	if stage, tests := o.stage(test); tests {
		verdict, err = o.test(ctx, scope.At(test), stage, commands)
	}
	if err != nil || verdict.Outcome != handoff.Pass {
		return verdict, err
	}
	if stage, reviews := o.stage(review); reviews {
		return o.review(ctx, scope.At(review), stage)
	}
	return o.askAboutDoubts(ctx, scope.At("doubts"))
}

func (o *orchestration) countRounds(stage Stage, rounds []change.Round) {
	for _, round := range rounds {
		for _, attempt := range append(round.Work.Rivals, round.Work) {
			for i, worker := range attempt.Workers {
				if !attempt.Rests(i) {
					o.count(stage, i, worker)
				}
			}
		}
		for i := range stage.Items {
			if round.Verdict.Outcome == handoff.Fail && !round.Work.Rests(i) {
				o.tallies[implement][i].failures++
			}
		}
	}
}
