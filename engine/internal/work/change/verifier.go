package change

import (
	"context"
	_ "embed" // for the prompts
	"fmt"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

var (
	// VerifierPrompt is a verifier's system prompt.
	//go:embed verifier.md
	VerifierPrompt string
	//go:embed evidence.md
	evidenceText   string
	evidencePrompt = prompt.New(evidenceText)
)

// EvidenceText tells a verifier what the commands and the experiments showed, and what is in doubt.
func EvidenceText(findings proof.Findings, trial *Trial) string {
	return strings.TrimSpace(evidencePrompt.Fill(map[string]any{
		"Level": findings.Level, "Fixed": findings.Fixed, "Bent": findings.Bent, "Doubts": doubtLines(findings.Doubts), "Results": trial.Transcript(),
	}))
}

func doubtLines(doubts []api.Doubt) string {
	lines := make([]string, len(doubts))
	for i, doubt := range doubts {
		where := doubt.File
		if doubt.Line > 0 {
			where = fmt.Sprintf("%s:%d", where, doubt.Line)
		}
		lines[i] = strings.TrimSpace(doubt.Kind+" "+where) + ": " + doubt.Text
	}
	return strings.Join(lines, "\n")
}

// Verification is what came of asking a verifier.
type Verification struct {
	// Verdict has no outcome where the run goes on without the verifier. Its Reason then says why.
	Verdict handoff.Verdict `json:"verdict"`
	Boxes   []string        `json:"boxes,omitempty"`
}

// Verify asks a verifier that the user has named. Without its answer the run cannot go on.
func Verify(ctx context.Context, scope run.Scope, verifier review.Verifier) (Verification, error) {
	verifier.System = VerifierPrompt
	result, err := review.Verify(ctx, scope, verifier)
	return Verification{result.Verdict, run.TurnKeys(result.Turns)}, err
}

// VerifyIfAble asks the default verifier. Where that cannot be had, or says nothing usable, the run
// warns and goes on. This is journaled, since an answer that came only on a resume would change all that followed.
func VerifyIfAble(ctx context.Context, scope run.Scope, verifier review.Verifier, authorID string) (Verification, error) {
	verifier.System = VerifierPrompt
	heard, err := run.Once(scope.At("outcome"), func() (Verification, error) {
		result, err := review.Verify(ctx, scope, verifier)
		if err != nil && (ctx.Err() != nil || !review.IsUnavailable(err) && !review.IsCapped(err)) {
			return Verification{}, err
		}
		if result.Outcome == handoff.Inconclusive && !result.Rejects {
			result.Verdict = handoff.Verdict{Reason: scope.Keys.Redact(result.Reason)}
		}
		// A default model that a key cannot use gives way to another, which may be the author's.
		if result.Outcome == handoff.Pass && team.SameModel(scope.Config, result.Turns[0].Model, authorID) {
			result.Verdict = handoff.Verdict{Reason: "the worker's own model answered in its place"}
		}
		return Verification{result.Verdict, run.TurnKeys(result.Turns)}, nil
	})
	if err == nil && heard.Verdict.Outcome == "" {
		scope.Warn("the run went on without the default verifier %q: %s", verifier.ModelID, heard.Verdict.Reason)
	}
	return heard, err
}

// WarnOfEvidence says why a change whose commands pass is not accepted, or what limits its proof.
func WarnOfEvidence(scope run.Scope, evidence proof.Evidence) {
	if evidence.InDoubt() {
		scope.Warn("no verifier has settled the doubts in proof; read them and the diff before you apply it")
	}
	if evidence.Level() == api.ProofExitCode && evidence.Findings.After == nil {
		scope.Warn("no known test runner reported single tests, so only the exit code shows the fix")
	}
}

// Withdraw takes back the proof of a change whose commands failed when they ran again before the apply.
func Withdraw(shown *api.Proof) {
	if shown != nil {
		shown.Level = api.ProofNone
	}
}
