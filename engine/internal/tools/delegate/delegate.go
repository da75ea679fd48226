package delegate

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// Execute makes the change, and applies it if it is accepted.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.DelegateResult, error) {
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	if len(plan.Tasks) > 0 {
		return executeBatch(ctx, scope, plan)
	}
	outcome, err := plan.makeChange(ctx, scope)
	if errors.Is(err, errNothingToMend) {
		return &api.DelegateResult{
			Role:     plan.Role.Name,
			Output:   "The commands pass already, so there is nothing to mend.",
			Attempts: []api.Attempt{},
			Checks:   []api.Check{},
			Changes:  api.Changes{Files: []string{}, Stat: &api.Stat{}},
		}, nil
	}
	final := outcome.Final.Work
	saved := plan.Prior.Change
	saved.Take(final.Checked)
	if !plan.Role.Edits() {
		saved.AuthorID = plan.Prior.Change.AuthorID
	}
	if plan.Share != nil {
		plan.Share.ownPart(&saved)
	}
	change.WarnOfChangedTests(scope, saved.Changes)
	result := &api.DelegateResult{Role: plan.Role.Name, Output: final.Answer(), Sandbox: final.Before.Report()}
	var saveErr, ledgerErr error
	result.Changes, saveErr = saved.Save(scope)
	result.Attempts, ledgerErr = attempts(scope, outcome.Rounds)
	err = cmp.Or(err, saveErr, ledgerErr)
	if err == nil {
		err = keepConversation(scope, final)
	}
	if err == nil && !final.Blocked() {
		err = plan.deliver(ctx, scope, &saved, result)
	}
	final.Run = saved.Run
	result.Checks = final.Checks()
	result.Proof = saved.Proof.Proof()
	change.WarnOfLimits(scope, result.Proof)
	return result, err
}

var errNothingToMend = errors.New("the commands pass already")

// makeChange runs the baseline and the workers. It returns the work so far even with an error.
func (p Plan) makeChange(ctx context.Context, scope run.Scope) (change.Outcome, error) {
	job := p.job(scope.Setup)
	share := cmp.Or(p.Share, &Share{})
	// Such a job is defined by its baseline, so its worker does not start before that has ended.
	mends := p.Task == api.MendFailingTests && p.Prior.RunID == "" && p.Share == nil
	session, err := change.Begin(ctx, scope, change.Spec{
		Task:         strings.Join(append([]string{p.Task, p.Acceptance}, p.Prior.Tasks...), "\n"),
		Brief:        briefPrompt.FillPart("task", p),
		Testing:      p.Testing,
		May:          job.May,
		Prior:        p.Prior.Change,
		Foundation:   share.Foundation,
		Role:         p.Role,
		WorkersCheck: p.Role.Checks() && !mends,
		InBatch:      p.Share != nil,
	})
	defer session.Close() //nolint:staticcheck // it is usable beside an error
	if err == nil && mends && session.Baseline.Verdict().Outcome == handoff.Pass {
		err = errNothingToMend
	}
	if err == nil {
		err = p.instruct(scope, session, &job)
	}
	if err != nil {
		return session.Unstarted(), err
	}
	work := change.Work{Jobs: []agent.Job{job}, Retries: p.Retries, Candidates: p.Candidates, After: session.Boxes()}
	work.AttemptsUsed = share.AttemptsUsed
	return session.Make(ctx, scope.At("attempt"), work)
}

// deliver applies accepted work, or else names the call that would.
func (p Plan) deliver(
	ctx context.Context, scope run.Scope, saved *change.SavedChange, result *api.DelegateResult,
) (err error) {
	if p.Role.Edits() && !p.listed().IsEmpty() && saved.Changes.Hash() == p.Prior.Change.Changes.Hash() {
		scope.Warn("the worker changed no file")
	}
	decision := proof.Decide(*saved.Proof)
	switch {
	case len(saved.Changes) == 0 || decision.Rejected:
	case decision.Accepted && p.Apply:
		err = saved.ApplyAccepted(ctx, scope, &result.RunInfo, &result.Changes)
		decision = proof.Decide(*saved.Proof)
	default:
		result.Next = change.ApplyCall(scope.ID)
	}
	if decision.Accepted || decision.Rejected {
		result.Accepted = &decision.Accepted
	}
	return err
}

// attempts lists every worker that was started, each round's winner after its rivals.
func attempts(scope run.Scope, rounds []change.Round) ([]api.Attempt, error) {
	ledger, err := scope.Ledger()
	attempts := []api.Attempt{}
	add := func(attempt change.Attempt, verdict handoff.Verdict) {
		worker := attempt.Workers[0]
		boxes := []string{worker.Box}
		row := api.Attempt{
			SessionID: scope.ID + worker.Box, ModelID: attempt.ModelID,
			StopReason: worker.StopReason, Feedback: change.Complaint(verdict),
		}
		if attempt.VerifierBox != "" {
			boxes = append(boxes, attempt.VerifierBox)
			row.VerifierSessionID = scope.ID + attempt.VerifierBox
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
