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
	// handoff holds the whole reports so far, and kept the change so far.
	handoff api.Handoff
	saved   change.SavedChange
	checker *change.Checker
	// before is the run without the change that the result shows.
	before *change.Trial
	// askedAbout is the hash of the work whose doubts the default verifier has been given.
	askedAbout string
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
	o := &orchestration{Plan: plan, scope: scope, handoff: plan.Prior, saved: plan.Carried, tallies: map[string][]tally{}}
	o.checker = &change.Checker{Commands: plan.Commands, FixCommands: plan.FixCommands}
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	result := &api.OrchestrateResult{}
	input, err := saveJSON(scope, "input", plan.input())
	verdict := handoff.Verdict{Outcome: handoff.Inconclusive}
	if err == nil {
		verdict, err = o.work(ctx)
	}
	verdict, deliveryErr := o.deliver(ctx, verdict, err, result)
	err = cmp.Or(err, deliveryErr)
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
	if err := cmp.Or(keepOwnReports(o.scope, &o.handoff), o.baseline(ctx)); err != nil {
		return verdict, err
	}
	defer o.checker.Close()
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
			verdict, err = o.review(ctx, o.scope.At(review), stage)
		case name == scribe:
			verdict, err = o.scribe(ctx, stage)
		default:
			verdict, err = o.consult(ctx, o.scope.At(name), stage)
		}
		if err != nil || verdict.Outcome != handoff.Pass {
			return verdict, err
		}
	}
	return o.askAboutDoubts(ctx, o.scope.At("doubts"))
}

// baseline comes before every stage, so that commands which cannot run are found before any spend.
func (o *orchestration) baseline(ctx context.Context) error {
	workers, implements := o.stage(implement)
	if implements && !o.hasRootPlan() || len(o.Stages) == 0 {
		return nil
	}
	_, tests := o.stage(test)
	if _, scribes := o.stage(scribe); !tests && o.scope.Legacy() {
		return nil
	} else if !tests && !scribes {
		o.checker.Commands = nil // the test stage has passed in the run that this one resumes
	}
	files := o.saved.Changes.Paths()
	for _, item := range workers.Items {
		files = append(files, item.Files...)
	}
	o.at = o.Stages[0].Role.Stage
	if err := o.checker.Begin(ctx, o.scope, o.saved.Earlier, files); err != nil || o.checker.Before == nil {
		return err
	}
	o.before, o.latest = o.checker.Before, []string{o.checker.Before.Box}
	if implements || len(o.saved.Whole()) > 0 {
		o.checker.Repeat(ctx, o.scope)
	}
	return nil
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
	t.boxes, t.modelID = append(t.boxes, worked.Box), cmp.Or(worked.ModelID, t.modelID)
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

// deliver keeps the change and, if it can be accepted, applies it.
func (o *orchestration) deliver(ctx context.Context, verdict handoff.Verdict, stopped error, result *api.OrchestrateResult) (_ handoff.Verdict, err error) {
	r := &result.Result
	if r.Changes, err = o.saved.Save(o.scope); err != nil || stopped != nil || verdict.Outcome != handoff.Pass || len(o.Stages) == 0 {
		return verdict, err
	}
	evidence := o.evidence()
	change.WarnOfEvidence(o.scope, evidence)
	if r.CanAccept = o.checked() && !evidence.InDoubt(); len(o.saved.Changes) == 0 {
		return verdict, nil
	}
	if len(o.saved.Objections) > 0 {
		r.CanAccept = false
		o.scope.Warn("the change did not pass the %s stage of an earlier call, so it cannot be accepted; have it mended, or run that stage again", o.saved.Objections[0])
		return verdict, nil
	}
	if !r.CanAccept || !o.Apply {
		result.Next = change.ApplyCall(o.scope.ID)
		return verdict, nil
	}
	applied, err := o.saved.ApplyIfPassed(ctx, o.scope, &result.RunInfo, &r.Changes)
	o.saved.Trial = cmp.Or(applied.Again, o.saved.Trial)
	if r.CanAccept = err == nil && !applied.Broke(); applied.Broke() {
		o.at, o.saved.Proof = test, nil
		return applied.Again.Verdict(), nil
	}
	return verdict, err
}

// checked reports whether exactly the change as it stands has passed a test or review stage of this call.
func (o *orchestration) checked() bool {
	if len(o.saved.Changes) == 0 {
		return o.covers(test) || o.covers(review) || o.scope.Legacy()
	}
	return o.covers(test) && o.saved.Tested() == handoff.Pass || o.covers(review) && o.saved.Reviewed == o.saved.Changes.Hash()
}

// recordVerdict remembers whether a stage passed the change, so that a later call cannot get round its
// objection by leaving the stage out.
func (o *orchestration) recordVerdict(stage string, verdict handoff.Verdict) {
	o.saved.Objections = slices.DeleteFunc(slices.Clone(o.saved.Objections), func(s string) bool { return s == stage })
	if verdict.Outcome != handoff.Pass {
		o.saved.Objections = append(o.saved.Objections, stage)
	}
}

// tried makes a trial, if there was one, the change's last.
func (o *orchestration) tried(trial *change.Trial) {
	if trial != nil {
		o.saved.Trial = trial
		o.recordVerdict(test, trial.Verdict())
	}
}
