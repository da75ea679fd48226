package delegate

import (
	"context"
	"fmt"

	"triad/engine/internal/models/team"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// verify has a verifier read work that no command has objected to: the role's own, or else the default
// one if the experiments support the work.
func (d *delegation) verify(ctx context.Context, scope run.Scope, attempt *change.Attempt, commands handoff.Verdict) (handoff.Verdict, error) {
	named := d.Role.VerifierID != ""
	verifier := review.Verifier{ModelID: d.Role.VerifierID, Answer: attempt.Workers[0].Output, After: attempt.Latest}
	if !named && attempt.Findings.Proves() {
		verifier.ModelID = d.Verifiers[attempt.ModelID]
	}
	if commands.Outcome == handoff.Fail || commands.Outcome == handoff.Inconclusive {
		return commands, nil
	}
	if verifier.ModelID == "" {
		return d.withoutVerifier(attempt, commands), nil
	}
	verifier.Changes = d.checker.Whole(attempt.Changes)
	verifier.Brief = prompt.Paragraphs(briefPrompt.FillPart("task", d.Plan), change.EvidenceText(attempt.Findings, attempt.Trial))
	var heard change.Verification
	var err error
	if named {
		d.warnOfOwnModel(attempt.ModelID)
		heard, err = change.Verify(ctx, scope.At("verifier"), verifier)
	} else {
		heard, err = change.VerifyIfAble(ctx, scope.At("verifier"), verifier, attempt.Workers[0].ModelID)
	}
	if len(heard.Boxes) > 0 {
		d.verifiers[attempt.Workers[0].Box], attempt.Latest = heard.Boxes[0], heard.Boxes
	}
	if err == nil && heard.Verdict.Outcome == "" {
		return d.withoutVerifier(attempt, commands), nil
	}
	attempt.Opinion = proof.Opinion{ModelID: verifier.ModelID, Outcome: heard.Verdict.Outcome, Named: named}
	d.opinions[d.subject(attempt.Changes)] = attempt.Opinion
	return heard.Verdict, err
}

// withoutVerifier lets the commands decide, unless a verifier has objected to this very work. Handing
// it in again when no verifier can be had does not make it right.
func (d *delegation) withoutVerifier(attempt *change.Attempt, commands handoff.Verdict) handoff.Verdict {
	earlier := d.opinions[d.subject(attempt.Changes)]
	if earlier.Outcome == "" || earlier.Outcome == handoff.Pass {
		return commands
	}
	attempt.Opinion = earlier
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: fmt.Sprintf("the verifier %q did not pass this change, and it is the same as it was then", earlier.ModelID)}
}

// subject identifies the work from its beginning, applied or not.
func (d *delegation) subject(changes workspace.Changeset) string {
	return d.Prior.Change.Earlier.With(changes).Hash()
}

func (d *delegation) warnOfOwnModel(workerID string) {
	if team.SameModel(d.scope.Config, workerID, d.Role.VerifierID) {
		d.scope.Warn("the verifier %q is the worker's own model, and shares its blind spots; give the role another verifierModelId", d.Role.VerifierID)
	}
}

// accepted is true only for work that something independent showed to be right.
func (d *delegation) accepted(last change.Round) *bool {
	evidence := last.Work.Evidence()
	switch {
	case last.Verdict.Outcome == handoff.Fail:
		return new(false)
	case last.Verdict.Outcome == handoff.Inconclusive:
		d.scope.Warn("the check was inconclusive: %s", last.Verdict.Reason)
	case last.Verdict.Outcome != handoff.Pass:
		d.scope.Warn("nothing checked this work: pass commands, or give the role a verifierModelId")
	case d.Role.Edits() && evidence.Accepted() && len(last.Work.Changes) == 0 && evidence.Opinion.Outcome != handoff.Pass:
		d.scope.Warn("the proof is that of the earlier runs alone, and no verifier has said that this task needed no change")
	case evidence.Accepted(), d.scope.Legacy() && d.acceptedAsReleased(last.Work):
		change.WarnOfEvidence(d.scope, evidence)
		return new(true)
	case evidence.Findings.Bent:
		d.scope.Warn("the commands pass only because tests or their settings were changed, which proves no fix; judge the diff yourself")
	case !evidence.Findings.Proves():
		d.scope.Warn("the commands pass, but no change turned a failing one green, so they prove no fix; judge the diff yourself")
	case !evidence.InDoubt():
		d.scope.Warn("only the worker's own tests show this change, and no verifier has read them; judge the diff yourself")
	default:
		change.WarnOfEvidence(d.scope, evidence)
	}
	return nil
}
