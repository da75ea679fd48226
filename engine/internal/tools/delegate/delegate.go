package delegate

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// delegation is a plan being carried out.
type delegation struct {
	Plan
	scope   run.Scope
	checker *change.Checker
	// verifiers maps a worker's box to that of the verifier who judged its work.
	verifiers map[string]string
	// opinions holds the last word of a verifier on each state of the work, by its subject.
	opinions map[string]proof.Opinion
}

// Execute runs the commands on the untouched workspace, climbs the ladder, and applies what is accepted.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.DelegateResult, error) {
	d := &delegation{
		Plan: plan, scope: scope, checker: &change.Checker{Commands: plan.Commands, FixCommands: plan.FixCommands}, verifiers: map[string]string{},
	}
	d.opinions = map[string]proof.Opinion{d.subject(plan.Prior.Change.Changes): plan.Prior.Opinion}
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	rounds, err := d.climb(ctx)
	last := change.Round{Work: change.Attempt{Checked: d.checker.Unchecked(plan.Prior.Change.Changes)}}
	if len(rounds) > 0 {
		last = rounds[len(rounds)-1]
	}
	result := d.resultOf(last.Work)
	saved := d.savedChange(last.Work)
	change.WarnOfChangedTests(scope, saved.Changes)
	var saveErr, ledgerErr error
	result.Changes, saveErr = saved.Save(scope)
	result.Attempts, ledgerErr = d.attempts(rounds)
	if err = cmp.Or(err, saveErr, ledgerErr); err == nil {
		err = d.keepConversation(last.Work)
	}
	if err != nil || last.Work.Blocked() {
		return result, err
	}
	if !plan.listed().IsEmpty() && plan.Role.Edits() && saved.Changes.Hash() == plan.Prior.Change.Changes.Hash() {
		scope.Warn("the worker changed no file")
	}
	result.Accepted = d.accepted(last)
	return result, d.deliver(ctx, saved, last.Work, result)
}

func (d *delegation) savedChange(last change.Attempt) change.SavedChange {
	saved := change.SavedChange{Changes: last.Changes, Earlier: d.Prior.Change.Earlier, Trial: last.Trial, AuthorID: last.ModelID}
	if !d.Role.Edits() {
		saved.AuthorID = d.Prior.Change.AuthorID
	}
	saved.SetEvidence(proof.Evidence{Findings: last.Findings, Opinion: d.opinions[d.subject(last.Changes)]})
	return saved
}

func (d *delegation) resultOf(last change.Attempt) *api.DelegateResult {
	result := &api.DelegateResult{Role: d.Role.Name, Checks: change.Checks(last.Before, last.Trial), Sandbox: last.Before.Report()}
	for _, worker := range last.Workers {
		result.Output = worker.Output
	}
	if !d.scope.Legacy() {
		result.Proof = last.Evidence().Proof()
	}
	return result
}

func (d *delegation) climb(ctx context.Context) ([]change.Round, error) {
	if err := d.checker.Begin(ctx, d.scope, d.Prior.Change.Earlier, slices.Concat(d.Files, d.scriptsToWrite(), d.Prior.Change.Changes.Paths())); err != nil {
		return nil, err
	}
	job, err := d.worker()
	if err != nil {
		return nil, err
	}
	ladder := change.Ladder{
		Role: d.Role, Jobs: []agent.Job{job}, Base: d.Prior.Change.Changes, Checker: d.checker, Retries: d.Retries, Candidates: d.Candidates, Judge: d.verify,
	}
	if d.scope.Legacy() {
		ladder.Judge = d.verifyAsReleased
	}
	if before := d.checker.Before; before != nil {
		ladder.After = []string{before.Box}
	}
	if !d.Role.Edits() && d.checker.Before.Verdict().Outcome == handoff.Fail {
		ladder.Retries, ladder.Role.FallbackID = 0, "" // a role that changes nothing cannot mend a command, however often it is paid
	}
	d.checker.Repeat(ctx, d.scope)
	defer d.checker.Close()
	return ladder.Climb(ctx, d.scope.At("attempt"))
}

// deliver applies accepted work, or else names the call that would.
func (d *delegation) deliver(ctx context.Context, saved change.SavedChange, last change.Attempt, result *api.DelegateResult) error {
	if len(saved.Changes) == 0 || result.Accepted != nil && !*result.Accepted {
		return nil
	}
	if result.Accepted == nil || !d.Apply {
		result.Next = change.ApplyCall(d.scope.ID)
		return nil
	}
	applied, err := saved.ApplyIfPassed(ctx, d.scope, &result.RunInfo, &result.Changes)
	if applied.Again != nil {
		result.Checks = change.Checks(last.Before, applied.Again)
	}
	if applied.Broke() {
		result.Accepted = new(false)
		change.Withdraw(result.Proof)
	}
	return err
}

// attempts lists every worker that was started, each rung's winner after its rivals.
func (d *delegation) attempts(rounds []change.Round) ([]api.Attempt, error) {
	ledger, err := d.scope.Ledger()
	attempts := []api.Attempt{}
	add := func(attempt change.Attempt, verdict handoff.Verdict) {
		worker := attempt.Workers[0]
		boxes := []string{worker.Box}
		row := api.Attempt{SessionID: d.scope.ID + worker.Box, ModelID: attempt.ModelID, StopReason: worker.StopReason, Feedback: change.Complaint(verdict)}
		if verifier, ok := d.verifiers[worker.Box]; ok {
			boxes, row.VerifierSessionID = append(boxes, verifier), d.scope.ID+verifier
		}
		if attempt.Blocked() {
			row.StopReason = agent.Blocked
		}
		if attempt.Outrun {
			row.StopReason, row.Feedback = "cancelled", "another candidate passed first"
		}
		row.Cost = ledger.Under(boxes...).Cost
		attempts = append(attempts, row)
	}
	for _, round := range rounds {
		for _, rival := range round.Work.Rivals {
			add(rival, rival.Verdict())
		}
		add(round.Work, round.Verdict)
	}
	return attempts, err
}
