package change

import (
	"cmp"
	"context"
	_ "embed" // for the prompts
	"fmt"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

const (
	maxNotes = 5
	// maxSentenceBytes keeps a verifier's words within a result that a host reads at a glance.
	maxSentenceBytes = 160
)

var (
	//go:embed verifier.md
	verifierPrompt string
	//go:embed evidence.md
	evidenceText   string
	evidencePrompt = prompt.New(evidenceText)
)

// Review is a verifier that its caller runs, such as an orchestration's review stage.
type Review struct {
	ModelID string
	// Read is given what the commands showed. It sets the attempt's Latest.
	Read func(ctx context.Context, scope run.Scope, attempt *Attempt, evidence string) (handoff.Verdict, error)
}

// chooseVerifier is journaled, so that a run has one verifier whatever becomes of the config.
func (s *Session) chooseVerifier(ctx context.Context, scope run.Scope) (proof.Verifier, error) {
	switch {
	case s.Review != nil:
		return proof.Verifier{ModelID: s.Review.ModelID, Named: true}, nil
	case s.Role.VerifierID != "" || s.Role.ModelID == "":
		return proof.Verifier{ModelID: s.Role.VerifierID, Named: true}, nil
	}
	return run.Once(scope, func() (proof.Verifier, error) {
		// The call may have put another model in the role's place.
		role, _ := team.Named(scope.Config, s.Role.Name)
		id := team.DefaultVerifier(scope.Config, cmp.Or(role.ModelID, s.Role.ModelID))
		if id == "" {
			return proof.Verifier{}, nil
		}
		target, err := scope.Config.Target(id)
		if err == nil {
			_, err = scope.Configs.Key(ctx, target)
		}
		if fault.KindOf(err) == fault.Config {
			scope.Warn("the default verifier %q is left out: %v", id, err)
			return proof.Verifier{}, nil
		}
		return proof.Verifier{ModelID: id}, nil
	})
}

// Verify has the due verifier read an attempt, and adds its opinion to the evidence. An outage or a cap is an error.
func (s *Session) Verify(ctx context.Context, scope run.Scope, attempt *Attempt) (handoff.Verdict, error) {
	if pass, known := s.passes[attempt.Evidence.Subject]; known && len(attempt.Evidence.Findings.Doubts) == 0 {
		attempt.Evidence.Opinion = pass // a retry over old failures has left the change as it was
		return handoff.Verdict{Outcome: handoff.Pass}, nil
	}
	// The place holds the work's hash, so that no stored verdict is ever read back for other work.
	scope = scope.At("verdict", attempt.Evidence.Subject[:16])
	read := s.askVerifier
	if s.Review != nil {
		read = s.Review.Read
	}
	verdict, err := read(ctx, scope, attempt, describeEvidence(attempt.Evidence.Findings, s.forModel(attempt.Run)))
	if err != nil {
		return verdict, err
	}
	opinion := proof.Opinion{
		Verifier: s.due, Subject: attempt.Evidence.Subject, Outcome: verdict.Outcome, Why: verdict.Reason,
	}
	for _, issue := range verdict.Issues {
		switch {
		case issue.Blocks() && verdict.Outcome == handoff.Fail:
			opinion.Why = cmp.Or(opinion.Why, issue.Text)
		case len(opinion.Notes) < maxNotes:
			opinion.Notes = append(opinion.Notes, sentence(issueText(issue)))
		}
	}
	opinion.Why = sentence(opinion.Why)
	attempt.Evidence.Opinion = opinion
	attempt.Evidence.Objector = ""
	s.remember(attempt.Evidence)
	if opinion.Outcome == handoff.Pass && attempt.Evidence.Findings.OldFailures != "" && s.Review == nil {
		s.passes[opinion.Subject] = opinion
	}
	return verdict, nil
}

func sentence(text string) string {
	return strings.Join(strings.Fields(clip.Head(text, maxSentenceBytes, "…")), " ")
}

// remember keeps an objection, so that handing the same work in again does not outlive it.
func (s *Session) remember(e proof.Evidence) {
	s.objectors[e.Subject] = e.Objector
	if said := e.Opinion; said.Outcome != "" && said.Outcome != handoff.Pass {
		s.objectors[e.Subject] = fmt.Sprintf("the verifier %q", said.ModelID)
	}
}

func (s *Session) askVerifier(
	ctx context.Context, scope run.Scope, attempt *Attempt, evidence string,
) (handoff.Verdict, error) {
	if s.due.Named && attempt.ModelID != "" && team.SameModel(scope.Config, attempt.ModelID, s.due.ModelID) {
		scope.Warn("the verifier %q is the worker's own model, and shares its blind spots; "+
			"give the role another verifierModelId", s.due.ModelID)
	}
	result, err := review.Verify(ctx, scope, review.Verifier{
		ModelID: s.due.ModelID, System: verifierPrompt, Brief: prompt.Paragraphs(s.Brief, evidence),
		Changes: s.Whole(attempt.Changes), Under: s.Foundation, Answer: attempt.Answer(), After: attempt.Latest,
	})
	if len(result.Turns) > 0 {
		attempt.Latest = run.TurnKeys(result.Turns)
		attempt.VerifierBox = attempt.Latest[0]
	}
	if cannotBeAsked(err) {
		return inconclusive(scope.Secrets.Text(err.Error())), nil
	}
	return result.Verdict, err
}

// cannotBeAsked tells a model that lacks a key, or refuses the request, from one that a resume may find again.
func cannotBeAsked(err error) bool {
	return fault.KindOf(err) == fault.Config || dispatch.IsProviderError(err) && !dispatch.IsOutage(err)
}

// describeEvidence tells a verifier what the commands and the experiments showed, and what is in doubt.
func describeEvidence(findings proof.Findings, ran *CommandRun) string {
	if ran != nil && len(ran.leftOut) > 0 {
		findings.StillFailing = nil
		for _, command := range ran.Commands() {
			findings.StillFailing = append(findings.StillFailing, ran.Remarks[command].Old...)
		}
	}
	var doubts []string
	for _, doubt := range findings.Doubts {
		where := doubt.File
		if doubt.Line > 0 {
			where = fmt.Sprintf("%s:%d", where, doubt.Line)
		}
		doubts = append(doubts, strings.TrimSpace(doubt.Kind+" "+where)+": "+doubt.Text)
	}
	values := map[string]any{"Findings": findings, "Doubts": strings.Join(doubts, "\n"), "Results": ran.Transcript()}
	return strings.TrimSpace(evidencePrompt.Fill(values))
}
