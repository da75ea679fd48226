package delegate

import (
	"cmp"
	"context"
	_ "embed" // for the prompts

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

var (
	//go:embed prompts/verifier.md
	verifierSystem string
	//go:embed prompts/verify.md
	verifyText   string
	verifyPrompt = prompt.New(verifyText)
)

// delegation is a plan being carried out.
type delegation struct {
	Plan
	scope  run.Scope
	before *change.Trial
	// verifiers maps a worker's box to that of the verifier who judged its work.
	verifiers map[string]string
}

// Execute runs the commands on the untouched workspace, climbs the ladder, and applies what is accepted.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.DelegateResult, error) {
	d := &delegation{Plan: plan, scope: scope, verifiers: map[string]string{}}
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	rounds, err := d.climb(ctx)
	var last change.Round
	if len(rounds) > 0 {
		last = rounds[len(rounds)-1]
	}
	result := &api.DelegateResult{Role: plan.Role.Name, Checks: change.Checks(d.before, last.Work.Trial), Sandbox: d.before.Report()}
	for _, worker := range last.Work.Workers {
		result.Output = worker.Output
	}
	saved := change.SavedChange{Changes: last.Work.Changes, Trial: last.Work.Trial}
	change.WarnOfChangedTests(scope, saved.Changes)
	var saveErr, ledgerErr error
	result.Changes, saveErr = saved.Save(scope)
	result.Attempts, ledgerErr = d.attempts(rounds)
	if err = cmp.Or(err, saveErr, ledgerErr); err != nil {
		return result, err
	}
	if len(plan.Files) > 0 && plan.Role.Edits() && len(saved.Changes) == 0 {
		scope.Warn("the worker changed no file")
	}
	result.Accepted = d.accepted(last)
	return result, d.deliver(ctx, saved, result)
}

func (d *delegation) climb(ctx context.Context) (_ []change.Round, err error) {
	ladder := change.Ladder{Role: d.Role, Commands: d.Commands, Retries: d.Retries, Candidates: d.Candidates, Judge: d.verify}
	if len(d.Commands) > 0 {
		if d.before, err = change.Baseline(ctx, d.scope.At("before"), d.Commands, d.Files); err != nil {
			return nil, err
		}
		ladder.After = []string{d.before.Box}
	}
	if !d.Role.Edits() && d.before.Verdict().Outcome == handoff.Fail {
		ladder.Retries, ladder.Role.FallbackID = 0, "" // a role that changes nothing cannot mend a command, however often it is paid
	}
	ladder.Jobs = []agent.Job{d.job(d.scope.Setup, d.before)}
	return ladder.Climb(ctx, d.scope.At("attempt"))
}

// verify asks the role's verifier, if it has one, about work that no command has objected to.
func (d *delegation) verify(ctx context.Context, scope run.Scope, attempt *change.Attempt, commands handoff.Verdict) (handoff.Verdict, error) {
	if err := d.refreshBaseline(ctx, scope.At("before"), attempt.Trial); err != nil {
		return commands, err
	}
	if d.Role.VerifierID == "" || commands.Outcome == handoff.Fail || commands.Outcome == handoff.Inconclusive {
		return commands, nil
	}
	d.warnOfOwnModel(attempt.ModelID)
	question := verifyPrompt.Fill(struct {
		Plan
		Output, Diff, Results string
		Proven                bool
	}{d.Plan, attempt.Workers[0].Output, d.scope.Keys.Redact(attempt.Changes.Diff()), attempt.Trial.Transcript(), change.TurnedGreen(d.before, attempt.Trial)})
	box := scope.Open(run.Label{Kind: "verifier", Name: "verifier", Model: d.Role.VerifierID, After: attempt.Latest})
	verdict, answer, err := review.Ask(ctx, box.Scope, dispatch.Call{
		ModelID: d.Role.VerifierID,
		Request: adapters.Request{System: verifierSystem, Messages: []adapters.Message{{Role: adapters.User, Text: question}}},
	})
	box.Close(string(verdict.Outcome), api.BoxDetail{Text: answer.Message.Text, Issues: verdict.Issues}, err)
	d.verifiers[attempt.Workers[0].Box], attempt.Latest = box.Key, []string{box.Key}
	return verdict, err
}

// refreshBaseline runs the commands again without the change if the workspace has moved since they
// failed: the user or another run may have turned them green, and not this work.
func (d *delegation) refreshBaseline(ctx context.Context, scope run.Scope, after *change.Trial) error {
	if after.Verdict().Outcome != handoff.Pass || !change.TurnedGreen(d.before, after) || d.before.Fingerprint == after.Fingerprint {
		return nil
	}
	before, err := change.Baseline(ctx, scope, d.Commands, d.Files)
	if err == nil {
		d.before = before
	}
	return err
}

func (d *delegation) warnOfOwnModel(workerID string) {
	// An unknown model is reported by the call to it.
	worker, _ := d.scope.Config.Target(workerID)
	verifier, _ := d.scope.Config.Target(d.Role.VerifierID)
	if worker.Name == verifier.Name {
		d.scope.Warn("the verifier %q is the worker's own model, and shares its blind spots; give the role another verifierModelId", d.Role.VerifierID)
	}
}

// accepted is true only for work that something independent showed to be right.
func (d *delegation) accepted(last change.Round) *bool {
	switch {
	case last.Verdict.Outcome == handoff.Fail:
		return new(false)
	case last.Verdict.Outcome == handoff.Inconclusive:
		d.scope.Warn("the check was inconclusive: %s", last.Verdict.Reason)
	case last.Verdict.Outcome != handoff.Pass:
		d.scope.Warn("nothing checked this work: pass commands, or give the role a verifierModelId")
	case d.Role.VerifierID != "", len(last.Work.Changes) > 0 && change.TurnedGreen(d.before, last.Work.Trial):
		return new(true)
	default:
		d.scope.Warn("the commands pass, but no change turned a failing one green, so they prove no fix; judge the diff yourself")
	}
	return nil
}

// deliver applies accepted work, or else names the call that would.
func (d *delegation) deliver(ctx context.Context, saved change.SavedChange, result *api.DelegateResult) error {
	if len(saved.Changes) == 0 || result.Accepted != nil && !*result.Accepted {
		return nil
	}
	if result.Accepted == nil || !d.Apply {
		result.Next = change.ApplyCall(d.scope.ID)
		return nil
	}
	applied, err := saved.ApplyIfPassed(ctx, d.scope, &result.RunInfo, &result.Changes)
	if applied.Again != nil {
		result.Checks = change.Checks(d.before, applied.Again)
	}
	if applied.Broke() {
		result.Accepted = new(false)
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
