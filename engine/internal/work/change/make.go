// Package change has agents make a change, judges it with the user's commands and a verifier, and applies it.
//
// Every tool that changes files takes the same three steps:
//
//	session, err := change.Begin(ctx, scope, spec) // the commands run without the change
//	defer session.Close()
//	outcome, err := session.Make(ctx, place, work) // attempts, until proof.Decide rejects one no more
package change

import (
	"context"
	"slices"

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
	Commands    []string
	// FixCommands may rewrite a change before the commands see it.
	FixCommands []string
	// May holds the files that the workers may change.
	May workspace.Writable
	// Prior is the work that earlier runs have done, with what is known of it.
	Prior SavedChange
	// Role makes the change. The verifier is chosen for it.
	Role team.Role
	// Review, if set, takes the verifier's place.
	Review *Review
}

// Work is what Make has the workers do.
type Work struct {
	// Jobs are the workers of one attempt, on files of their own. Make sets their model and base.
	Jobs []agent.Job
	// Retries is how often the role's model tries again before its fallback has one attempt.
	Retries, Candidates int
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
	if !s.Role.Edits() && s.Before.Verdict().Outcome == handoff.Fail {
		models = models[:1] // a role that changes nothing cannot mend a command, however often it is paid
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
		latest.Evidence = s.Unchecked(latest.Changes).Evidence
		rounds = append(rounds, Round{Work: latest, Verdict: inconclusive(err.Error())})
	}
	if len(rounds) == 0 {
		return s.Unstarted(), err
	}
	final := rounds[len(rounds)-1]
	final.Work.Evidence.Stopped = err != nil
	final.Work.fixes.warn(scope)
	return Outcome{Rounds: rounds, Final: final}, err
}

// Unstarted is the outcome of a run that stopped before any worker had answered.
func (s *Session) Unstarted() Outcome {
	checked := s.Unchecked(s.Prior.Changes)
	checked.Evidence.Stopped = true
	return Outcome{Final: Round{Work: Attempt{Checked: checked}}}
}

// ladder is one call of Make.
type ladder struct {
	*Session
	Work
}

// judge returns the complaint about an attempt. It is a fail exactly if the decision rejects the attempt.
func (l ladder) judge(ctx context.Context, scope run.Scope, attempt *Attempt) (verdict handoff.Verdict, err error) {
	verdict = attempt.Verdict()
	if attempt.Finished() && l.OnChecked != nil {
		verdict, err = l.OnChecked(ctx, scope, attempt)
	}
	if err == nil && attempt.Finished() && attempt.Evidence.AwaitsVerifier() {
		verdict, err = l.Verify(ctx, scope, attempt)
	}
	if attempt.Evidence.Opinion.Outcome == "" {
		attempt.Evidence.Objector = l.objectors[attempt.Evidence.Subject]
	}
	if proof.Decide(attempt.Evidence).Rejected {
		verdict.Outcome = handoff.Fail
	}
	return verdict, err
}

func inconclusive(reason string) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: reason}
}
