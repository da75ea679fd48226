// Package change has agents make a change, judges it with the user's commands and a verifier, and applies it.
//
// Every tool that changes files takes the same three steps:
//
//	session, err := change.Begin(ctx, scope, spec) // the commands run without the change
//	defer session.Close()
//	outcome, err := session.Make(ctx, place, work) // attempts, until proof.Decide rejects one no more
package change

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/loop"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// Spec says what a change must do, and what judges it.
type Spec struct {
	// Task is the caller's own words, and Brief the task as a verifier reads it.
	Task, Brief string
	Testing
	// May holds the files that the workers may change.
	May workspace.Writable
	// Prior is the work that earlier runs have done, with what is known of it.
	Prior SavedChange
	// Foundation is other work that counts as a part of the project, though it is not in the files yet.
	// Prior's changes include it.
	Foundation workspace.Changeset
	// Role makes the change. The verifier is chosen for it.
	Role team.Role
	// WorkersCheck says that the workers can run the commands, and so may start before the baseline has ended.
	WorkersCheck bool
	// InBatch says that other tasks may mend the old failures. The ladder then ends at a change
	// that mends something and harms nothing.
	InBatch bool
	// Review, if set, takes the verifier's place.
	Review *Review
}

// Work is what Make has the workers do.
type Work struct {
	// Jobs are the workers of one attempt, on files of their own. Make sets their model and base.
	Jobs []agent.Job
	// Retries is how often the role's model tries again before its fallback has one attempt.
	Retries, Candidates int
	// AttemptsUsed are left out at the foot of the ladder. Work that has used some has its independent tests already.
	AttemptsUsed int
	// After holds the boxes that the first attempt takes up.
	After []string
	// OnChecked, if set, hears of each attempt before the verifier does, and may add to the commands' complaint.
	OnChecked func(context.Context, run.Scope, *Attempt) (handoff.Verdict, error)
}

// Round is an attempt with what the commands and the verifier said against it.
type Round = loop.Round[Attempt]

// Outcome is what came of making a change.
type Outcome struct {
	// Rounds holds every attempt on which a model has worked, even one that an error stopped halfway.
	Rounds []Round
	// Final is the round to keep.
	Final Round
}

// Make climbs the ladder of the role's models until an attempt is accepted, or another would not help.
// The outcome is also set beside an error.
func (s *Session) Make(ctx context.Context, scope run.Scope, work Work) (Outcome, error) {
	models := append(slices.Repeat([]string{s.Role.ModelID}, work.Retries+1), s.Role.ModelIDs()[1:]...)
	if !s.Role.Edits() && s.Baseline.Verdict().Outcome == handoff.Fail {
		models = models[:1] // a role that changes nothing cannot mend a command, however often it is paid
	}
	models = models[min(work.AttemptsUsed, len(models)-1):]
	if s.Role.Edits() && work.AttemptsUsed == 0 {
		s.author = inBackground(s, func() (*author, error) { return s.writeTests(ctx, scope.At("independent")) })
	}
	l := ladder{s, work}
	var latest Attempt
	rounds, err := loop.Loop[Attempt]{
		Attempts: len(models),
		Attempt: func(ctx context.Context, failed []Round) (_ Attempt, err error) {
			latest, err = l.race(ctx, scope.At(len(failed)), l.start(scope, models[len(failed)], failed))
			latest.Stopped = err != nil
			return latest, err
		},
		Check: func(ctx context.Context, round int, attempt *Attempt) (handoff.Verdict, error) {
			return l.judge(ctx, scope.At(round, "judge"), attempt)
		},
	}.Run(ctx)
	if latest.Stopped && latest.begun() {
		latest.Evidence = s.Unchecked(latest.Draft).Evidence
		rounds = append(rounds, Round{Work: latest, Verdict: inconclusive(err.Error())})
	}
	if len(rounds) == 0 {
		return s.Unstarted(), err
	}
	final := rounds[len(rounds)-1]
	if err == nil {
		final = s.best(rounds)
	}
	final.Work.Evidence.Stopped = err != nil
	s.addAuthor(&final.Work)
	final.Work.warn(scope)
	return Outcome{Rounds: rounds, Final: final}, err
}

// best is the last round, unless that has thrown away a change which left only old failures.
func (s *Session) best(rounds []Round) Round {
	last := rounds[len(rounds)-1]
	if findings := last.Work.Evidence.Findings; findings.Why == "" && !proof.Decide(last.Work.Evidence).Rejected {
		return last
	}
	for _, round := range slices.Backward(rounds) {
		evidence := round.Work.Evidence
		if evidence.Findings.OldFailures != "" && s.objectors[evidence.Subject] == "" {
			return round
		}
	}
	return last
}

// addAuthor keeps the tests that were paid for with an attempt that never got as far as them.
func (s *Session) addAuthor(attempt *Attempt) {
	author, err := s.author()
	if err != nil || author == nil {
		return
	}
	attempt.Independent = cmp.Or(attempt.Independent, &proof.Independent{})
	attempt.Independent.IndependentTests = author.IndependentTests
	findings := &attempt.Evidence.Findings
	if findings.Independent == nil {
		findings.Independent = &api.Independent{ModelID: author.ModelID, Withdrawn: len(author.Withdrawn)}
	}
}

// Unstarted is the outcome of a run that stopped before any worker had answered.
func (s *Session) Unstarted() Outcome {
	checked := s.Unchecked(s.Prior.Draft())
	checked.Evidence.Stopped = true
	return Outcome{Final: Round{Work: Attempt{Checked: checked}}}
}

// ladder is one call of Make.
type ladder struct {
	*Session
	Work
}

const oldFailuresAdvice = "Your change mends something and breaks nothing, but tests that failed before it still do. " +
	"Mend them if they are part of your task. " +
	"If they are outside it, change nothing more, and report blocked with that reason."

// judge returns the complaint about an attempt. It is a fail exactly if another attempt could help.
func (l ladder) judge(ctx context.Context, scope run.Scope, attempt *Attempt) (verdict handoff.Verdict, err error) {
	if !attempt.Finished() {
		return attempt.Verdict(), nil
	}
	attempt.Checked, err = l.settleDispute(ctx, scope, attempt.Checked)
	if err != nil {
		return verdict, err
	}
	evidence := &attempt.Evidence
	evidence.Idle = l.Role.Edits() && attempt.Changes.Hash() == l.Foundation.Hash()
	commands := attempt.Verdict()
	if l.OnChecked != nil {
		commands, err = l.OnChecked(ctx, scope, attempt)
	}
	verdict = commands
	if err == nil && evidence.AwaitsVerifier() {
		verdict, err = l.Verify(ctx, scope, attempt)
	}
	if evidence.Opinion.Outcome == "" {
		evidence.Objector = l.objectors[evidence.Subject]
	}
	switch decision := proof.Decide(*evidence); {
	case err != nil:
	case decision.Rejected:
		verdict.Outcome = handoff.Fail
	case evidence.Findings.Why != "", attempt.disowns, l.InBatch && evidence.Findings.OldFailures != "":
		verdict = inconclusive(decision.Reason)
	case evidence.Findings.OldFailures != "" && verdict.Outcome != handoff.Inconclusive:
		verdict = handoff.Verdict{Outcome: handoff.Fail, Reason: oldFailuresAdvice, Issues: commands.Issues}
	}
	return verdict, err
}

func inconclusive(reason string) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: reason}
}
