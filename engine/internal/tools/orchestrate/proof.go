package orchestrate

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
	reviewer "triad/engine/internal/work/review"
	"triad/handoff"
)

// chooseVerifiers names who is asked about doubts in a call without a review stage.
func (p *Plan) chooseVerifiers(setup run.Setup) {
	worker, _ := team.Named(setup.Config, "worker")
	authors := append(worker.ModelIDs(), cmp.Or(p.Carried.AuthorID, worker.ModelID))
	p.Verifiers = team.DefaultVerifiers(setup.Config, authors)
	if worker.VerifierID != "" {
		for _, author := range authors {
			p.Verifiers[author] = worker.VerifierID
		}
	}
	p.Verifiers[""] = p.Verifiers[worker.ModelID] // a change that was stored without its author
}

// evidence is what is known of the work as it stands.
func (o *orchestration) evidence() proof.Evidence {
	evidence, known := o.saved.Evidence()
	if !known {
		evidence.Findings = o.checker.Unchecked(nil).Findings
	}
	return evidence
}

// takeChecked makes a trial and its findings the change's own. A verifier's word on the very same work
// stands, unless there are doubts that it was not shown.
func (o *orchestration) takeChecked(checked change.Checked) {
	earlier := o.evidence()
	o.before = cmp.Or(checked.Before, o.before)
	o.tried(checked.Trial)
	o.saved.SetEvidence(proof.Evidence{Findings: checked.Findings})
	o.keepOpinion(earlier)
}

// keepOpinion carries a verifier's fail over to the present evidence, and its pass if there is no new doubt.
func (o *orchestration) keepOpinion(earlier proof.Evidence) {
	now := o.evidence()
	isNew := func(doubt api.Doubt) bool { return !slices.Contains(earlier.Findings.Doubts, doubt) }
	if said := earlier.Opinion.Outcome; said == handoff.Fail || said == handoff.Pass && !slices.ContainsFunc(now.Findings.Doubts, isNew) {
		o.recordOpinion(earlier.Opinion)
	}
}

func (o *orchestration) recordOpinion(opinion proof.Opinion) {
	o.saved.SetEvidence(proof.Evidence{Findings: o.evidence().Findings, Opinion: opinion})
}

// review runs the review stage, which is the verifier of an orchestration.
func (o *orchestration) review(ctx context.Context, scope run.Scope, stage Stage) (handoff.Verdict, error) {
	if o.scope.Legacy() {
		return o.reviewStage(ctx, scope, stage, "")
	}
	if _, known := o.saved.Evidence(); !known && len(o.saved.Whole()) > 0 {
		checked, err := o.checker.Prove(ctx, scope.At("proof"), o.saved.Changes, nil)
		if err != nil {
			return handoff.Verdict{Outcome: handoff.Inconclusive}, err
		}
		o.takeChecked(checked)
	}
	verdict, err := o.reviewStage(ctx, scope, stage, change.EvidenceText(o.evidence().Findings, o.ownTrial()))
	if err == nil {
		o.recordOpinion(proof.Opinion{ModelID: o.tallies[review][0].modelID, Outcome: verdict.Outcome, Named: true})
	}
	return verdict, err
}

// askAboutDoubts puts open doubts before the default verifier, where no review stage will see them. It
// is not asked to excuse a judge that was bent: an experiment has shown that already.
func (o *orchestration) askAboutDoubts(ctx context.Context, scope run.Scope) (handoff.Verdict, error) {
	evidence, modelID := o.evidence(), o.Verifiers[o.saved.AuthorID]
	subject := o.saved.Whole().Hash()
	if modelID == "" || o.covers(review) || !o.checked() || !evidence.InDoubt() || evidence.Findings.Bent || o.askedAbout == subject {
		return handoff.Verdict{Outcome: handoff.Pass}, nil
	}
	heard, err := change.VerifyIfAble(ctx, scope, reviewer.Verifier{
		ModelID: modelID, Changes: o.saved.Whole(), After: o.latest,
		Brief: prompt.Paragraphs(briefPrompt.Fill(o.goal()), change.EvidenceText(evidence.Findings, o.ownTrial())),
	}, o.saved.AuthorID)
	if len(heard.Boxes) > 0 {
		o.latest = heard.Boxes
	}
	if heard.Verdict.Outcome != "" {
		o.recordOpinion(proof.Opinion{ModelID: modelID, Outcome: heard.Verdict.Outcome})
	}
	for i, issue := range heard.Verdict.Issues {
		heard.Verdict.Issues[i].Text = "the verifier objects: " + issue.Text // errors lists it under a stage that has passed
	}
	if err != nil || heard.Verdict.Outcome == handoff.Fail {
		return heard.Verdict, err
	}
	o.askedAbout = subject
	return handoff.Verdict{Outcome: handoff.Pass}, nil // a doubt that is still open keeps canAccept false
}
