package orchestrate

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/handoff"
)

// orchestration is a plan being carried out.
type orchestration struct {
	Plan
	scope run.Scope
	// handoff holds the whole reports so far, and saved the change so far.
	handoff api.Handoff
	saved   change.SavedChange
	session *change.Session
	// checks are the commands' results as the result shows them, and before the run without the change.
	checks []api.Check
	before *change.CommandRun
	// judged says that this call's commands have run on the change.
	judged bool
	// at is the stage under way, and latest the boxes that the next one takes up.
	at      string
	latest  []string
	tallies map[string][]tally
	started int
}

// tally is one item's record over all its attempts.
type tally struct {
	boxes     []string
	modelID   string
	status    string
	failures  int
	escalated bool
}

// Execute works through the stages until one does not pass.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.OrchestrateResult, error) {
	scope.Channels = dispatch.NewChannels(plan.Channels)
	o := &orchestration{
		Plan: plan, scope: scope, handoff: plan.Prior, saved: plan.Carried, tallies: map[string][]tally{},
	}
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	result := &api.OrchestrateResult{}
	input, err := saveJSON(scope, "input", plan.input())
	if err != nil {
		return result, err
	}
	verdict, err := o.work(ctx)
	var saveErr error
	result.Result.Changes, saveErr = o.saved.Save(scope)
	err = cmp.Or(err, saveErr)
	if err == nil && verdict.Outcome == handoff.Pass && len(o.Stages) > 0 {
		verdict, err = o.deliver(ctx, verdict, result)
	} else if err == nil && o.judged && o.leavesOldFailures() {
		result.Next = change.ApplyCall(scope.ID)
	}
	return result, cmp.Or(err, o.report(result, input, verdict, err))
}

// input is the call as the first of its report files shows it.
func (p Plan) input() any {
	stages := map[string][]Item{}
	for _, stage := range p.Stages {
		stages[stage.Role.Stage] = stage.Items
	}
	return map[string]any{
		"task": p.Task, "rootPlan": p.Prior.RootPlan, "constraints": p.Prior.Constraints,
		"acceptanceCriteria": p.Prior.AcceptanceCriteria, "stages": stages, "prior": p.Prior.RunID,
	}
}

func (o *orchestration) work(ctx context.Context) (verdict handoff.Verdict, err error) {
	verdict.Outcome = handoff.Pass
	err = cmp.Or(keepOwnReports(o.scope, &o.handoff), o.beginSession(ctx))
	defer o.session.Close()
	if err != nil {
		return verdict, err
	}
	_, implements := o.stage(implement)
	for _, stage := range o.Stages {
		switch name := stage.Role.Stage; {
		case name == implement:
			verdict, err = o.implement(ctx, stage)
		case implements && (name == test || name == review):
			continue // they judged each of its attempts
		case name == test:
			verdict, err = o.testAlone(ctx, stage)
		case name == review:
			verdict, err = o.reviewAlone(ctx, o.scope.At(review))
		case name == scribe:
			verdict, err = o.scribe(ctx, stage)
		default:
			verdict, err = o.consult(ctx, o.scope.At(name), stage)
		}
		if err == nil && verdict.Outcome != handoff.Pass && o.judged && o.leavesOldFailures() {
			return o.leaveToCaller(ctx)
		}
		if err != nil || verdict.Outcome != handoff.Pass {
			return verdict, err
		}
	}
	return o.settle(ctx)
}

// begin clears what rested on the stage's earlier reports.
func (o *orchestration) begin(stage Stage) {
	o.at = stage.Role.Stage
	clearAfter(&o.handoff, o.at)
	if o.tallies[o.at] == nil {
		o.tallies[o.at] = slices.Repeat([]tally{{modelID: stage.Role.ModelID}}, len(stage.Items))
	}
}

// count notes that an agent worked on an item.
func (o *orchestration) count(stage Stage, item int, worked agent.Work) {
	if worked.Box == "" {
		return
	}
	o.started++
	t := &o.tallies[stage.Role.Stage][item]
	t.boxes = append(t.boxes, worked.Box)
	t.modelID = cmp.Or(worked.ModelID, t.modelID)
	t.escalated = t.modelID != stage.Role.ModelID
}

// publish makes a stage's reports the handoff's, and keeps them whole on disk.
func (o *orchestration) publish(stage Stage, reports []api.StageReport) error {
	name := stage.Role.Stage
	for i, report := range reports {
		o.tallies[name][i].status = report.Status
	}
	*reportsOf(&o.handoff, name) = reports
	return saveReports(o.scope, name, reports)
}
