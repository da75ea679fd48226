package orchestrate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// beginSession comes before every stage, so that commands which cannot run are found before any spend.
func (o *orchestration) beginSession(ctx context.Context) (err error) {
	spec := change.Spec{Brief: briefPrompt.Fill(o.goal()), Prior: o.saved}
	var objectives []string
	workers, implements := o.stage(implement)
	for _, item := range workers.Items {
		spec.May.Files = append(spec.May.Files, item.Files...)
		objectives = append(objectives, item.Text)
	}
	words := slices.Concat([]string{o.Task, o.rootPlanText()}, o.handoff.AcceptanceCriteria, objectives)
	spec.Task = strings.Join(words, "\n")
	spec.Brief = prompt.Paragraphs(spec.Brief, strings.Join(objectives, "\n\n"))
	spec.Role = workers.Role
	if !implements && o.judges() {
		spec.Role, _ = team.Named(o.scope.Config, "worker")
	}
	_, tests := o.stage(test)
	_, scribes := o.stage(scribe)
	// Without either, the test stage has passed in the run that this one resumes.
	if (tests || scribes || implements) && (!implements || o.hasRootPlan()) {
		spec.Testing = o.Testing
		spec.WorkersCheck = implements && workers.Role.Checks()
	}
	if stage, reviews := o.stage(review); reviews {
		spec.Review = &change.Review{ModelID: stage.Role.ModelID, Read: o.reviewStage}
	}
	if len(o.Stages) > 0 {
		o.at = o.Stages[0].Role.Stage
	}
	o.session, err = change.Begin(ctx, o.scope, spec)
	o.before = o.session.Baseline
	o.latest = o.session.Boxes()
	o.checks = change.Checks(o.before, nil)
	return err
}

// judges reports whether the call makes or checks a change. Any other call leaves a carried one as it is.
func (p Plan) judges() bool {
	return slices.ContainsFunc([]string{implement, test, review, scribe}, p.covers)
}

// evidence is what is known of the work as it stands.
func (o *orchestration) evidence() proof.Evidence {
	fresh := o.session.Unchecked(o.saved.Draft()).Evidence
	evidence, known := o.saved.Evidence()
	if !known {
		evidence = fresh
	}
	evidence.Due = fresh.Due
	if len(o.saved.Objections) > 0 {
		evidence.Objector = "the " + o.saved.Objections[0] + " stage"
	}
	return evidence
}

// take makes a change, and what is known of it, the run's own.
func (o *orchestration) take(attempt change.Attempt) {
	o.saved.Take(attempt.Checked)
	o.before = cmp.Or(attempt.Before, o.before)
	o.checks = attempt.Checks()
	if attempt.Run == nil {
		return
	}
	o.judged = true
	verdict := attempt.Run.Verdict()
	if attempt.Evidence.Findings.OldFailures != "" {
		verdict.Outcome = handoff.Pass // they are no objection to the change, and its evidence keeps them
	}
	o.recordVerdict(test, verdict)
}

// check judges the change as it stands by the call's commands. What a verifier has said of it stands.
func (o *orchestration) check(ctx context.Context, scope run.Scope) (handoff.Verdict, error) {
	checked, err := o.session.Check(ctx, scope, o.latest, o.saved.Draft())
	if err != nil {
		return handoff.Verdict{Outcome: handoff.Inconclusive}, err
	}
	if earlier, known := o.saved.Evidence(); known {
		checked.Evidence = earlier.Renewed(checked.Evidence.Findings)
	}
	attempt := change.Attempt{Checked: checked}
	o.take(attempt)
	return attempt.Verdict(), nil
}

// reviewAlone has the verifier read a change that no worker of this call has just made.
func (o *orchestration) reviewAlone(ctx context.Context, scope run.Scope) (handoff.Verdict, error) {
	if _, known := o.saved.Evidence(); !known {
		if _, err := o.check(ctx, scope); err != nil {
			return handoff.Verdict{Outcome: handoff.Inconclusive}, err
		}
	}
	attempt := change.Attempt{Latest: o.latest}
	attempt.Draft, attempt.Evidence = o.saved.Draft(), o.evidence()
	if len(o.session.Commands) > 0 {
		attempt.Run = o.saved.Run
	}
	verdict, err := o.session.Verify(ctx, scope, &attempt)
	o.saved.Proof = &attempt.Evidence
	o.latest = attempt.Latest
	return verdict, err
}

// settle has the verifier read what it has not: a change that was only tested, or that a scribe has added to.
func (o *orchestration) settle(ctx context.Context) (handoff.Verdict, error) {
	passed := handoff.Verdict{Outcome: handoff.Pass}
	evidence := o.evidence()
	unread := evidence.Opinion.Outcome == "" || o.tallies[implement] == nil && o.tallies[review] == nil
	isCandidate := o.judges() && len(o.saved.Whole()) > 0 && len(o.saved.Objections) == 0
	if !isCandidate || !unread || !evidence.AwaitsVerifier() {
		return passed, nil
	}
	scribed := o.handoff.Scribe
	verdict, err := o.reviewAlone(ctx, o.scope.At("last"))
	o.handoff.Scribe = scribed // a review stage clears what rests on it
	if err != nil {
		return verdict, err
	}
	return o.asStageVerdict(verdict), nil
}

// asStageVerdict lets the stages pass where a verifier that is no stage gave no verdict. The proof says why
// the change is still not accepted.
func (o *orchestration) asStageVerdict(verdict handoff.Verdict) handoff.Verdict {
	said := o.evidence().Opinion.Outcome
	if verdict.Outcome == handoff.Unreviewed || o.session.Review == nil && said == handoff.Inconclusive {
		verdict.Outcome = handoff.Pass
	}
	if o.session.Review == nil && said == handoff.Fail {
		for i, issue := range verdict.Issues {
			// The result's errors list it under a stage that has passed, so it must say whose it is.
			verdict.Issues[i].Text = "the verifier objects: " + issue.Text
		}
	}
	return verdict
}

// leavesOldFailures reports whether the test stage fails only by what failed without the change.
func (o *orchestration) leavesOldFailures() bool {
	evidence := o.evidence()
	return evidence.Findings.OldFailures != "" && !proof.Decide(evidence).Rejected
}

// leaveToCaller ends a call whose change is neither accepted nor rejected, once a verifier has read it.
func (o *orchestration) leaveToCaller(ctx context.Context) (handoff.Verdict, error) {
	verdict, err := o.settle(ctx)
	if err != nil || verdict.Outcome == handoff.Fail {
		return verdict, err
	}
	o.at = test
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: proof.Decide(o.evidence()).Reason}, nil
}

// recordVerdict remembers whether a stage passed the change, so that a later call cannot get round its
// objection by leaving the stage out.
func (o *orchestration) recordVerdict(stage string, verdict handoff.Verdict) {
	o.saved.Objections = slices.DeleteFunc(slices.Clone(o.saved.Objections), func(s string) bool { return s == stage })
	if verdict.Outcome != handoff.Pass {
		o.saved.Objections = append(o.saved.Objections, stage)
	}
}

// deliver keeps the change and, if it is accepted, applies it. It returns a verdict that a recheck has overturned.
func (o *orchestration) deliver(
	ctx context.Context, verdict handoff.Verdict, result *api.OrchestrateResult,
) (handoff.Verdict, error) {
	r := &result.Result
	r.CanAccept = o.judges() && proof.Decide(o.evidence()).Accepted
	if len(o.saved.Changes) == 0 || len(o.saved.Objections) > 0 {
		return verdict, nil
	}
	if !r.CanAccept || !o.Apply {
		result.Next = change.ApplyCall(o.scope.ID)
		return verdict, nil
	}
	judged := o.saved.Run
	err := o.saved.ApplyAccepted(ctx, o.scope, &result.RunInfo, &r.Changes)
	if o.saved.Run != judged {
		o.checks = change.Checks(o.before, o.saved.Run)
	}
	decision := proof.Decide(o.evidence())
	r.CanAccept = err == nil && decision.Accepted
	if decision.Accepted {
		return verdict, err
	}
	o.at = test
	return handoff.Verdict{Outcome: handoff.Fail, Issues: []handoff.Issue{{Text: decision.Reason}}}, err
}
