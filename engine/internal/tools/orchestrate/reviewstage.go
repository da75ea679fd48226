package orchestrate

import (
	"cmp"
	"context"

	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/handoff"
)

// reviewStage judges the change as it stands. evidence holds its doubts and test results, and may be empty.
func (o *orchestration) reviewStage(ctx context.Context, scope run.Scope, stage Stage, evidence string) (handoff.Verdict, error) {
	o.begin(stage)
	o.warnOfOneFamily(stage.Role.ModelID)
	agents, errs := run.Each(len(stage.Items), func(i int) (agent.Work, error) {
		return agent.RunInBox(ctx, scope.At(i), o.label(stage, i), o.briefed(stage.Role, stage.Items[i], evidence))
	})
	verdict, err := o.conclude(stage, agents, run.First(errs))
	if verdict.Outcome != handoff.Inconclusive {
		o.recordVerdict(review, verdict)
	}
	if verdict.Outcome == handoff.Pass {
		o.saved.Reviewed = o.saved.Changes.Hash()
	}
	return verdict, err
}

// warnOfOneFamily looks at the model that made the change, which after an escalation is often the reviewer's own.
func (o *orchestration) warnOfOneFamily(reviewerID string) {
	if len(o.handoff.Impl) == 0 {
		return
	}
	worker, _ := team.Named(o.scope.Config, "worker")
	// An unknown model is reported by the call to it.
	judge, _ := o.scope.Config.Target(reviewerID)
	author, _ := o.scope.Config.Target(cmp.Or(o.authorID, worker.ModelID))
	if judge.Family == author.Family {
		o.scope.Warn("the reviewer and the worker are of the same model family (%s), and share its blind spots; give the reviewer another vendor's model", judge.Family)
	}
}
