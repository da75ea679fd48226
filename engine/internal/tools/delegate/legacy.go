package delegate

import (
	"context"
	_ "embed" // for the prompt
	"slices"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// This file holds the first release's way of judging, by exit codes and one reading of the diff. Only
// the runs that it began still use it.

//go:embed prompts/legacy-verify.md
var verifyText string

var verifyPrompt = prompt.New(verifyText)

func (d *delegation) verifyAsReleased(ctx context.Context, scope run.Scope, attempt *change.Attempt, commands handoff.Verdict) (handoff.Verdict, error) {
	if err := d.refreshBaseline(ctx, scope.At("before"), attempt); err != nil {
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
	}{d.Plan, attempt.Workers[0].Output, d.scope.Keys.Redact(attempt.Changes.Diff()), attempt.Trial.Transcript(), turnedGreen(*attempt)})
	box := scope.Open(run.Label{Kind: "verifier", Name: "verifier", Model: d.Role.VerifierID, After: attempt.Latest})
	verdict, answer, err := review.Ask(ctx, box.Scope, dispatch.Call{
		ModelID: d.Role.VerifierID,
		Request: adapters.Request{System: change.VerifierPrompt, Messages: []adapters.Message{{Role: adapters.User, Text: question}}},
	})
	box.Close(string(verdict.Outcome), api.BoxDetail{Text: answer.Message.Text, Issues: verdict.Issues}, err)
	d.verifiers[attempt.Workers[0].Box], attempt.Latest = box.Key, []string{box.Key}
	return verdict, err
}

// refreshBaseline runs the commands again without the change if the workspace has moved since they failed.
func (d *delegation) refreshBaseline(ctx context.Context, scope run.Scope, attempt *change.Attempt) error {
	after := attempt.Trial
	if after.Verdict().Outcome != handoff.Pass || !turnedGreen(*attempt) || attempt.Before.Fingerprint == after.Fingerprint {
		return nil
	}
	before, err := d.checker.Baseline(ctx, scope, d.Files)
	if err == nil {
		d.checker.Before, attempt.Before = before, before
	}
	return err
}

func (d *delegation) acceptedAsReleased(attempt change.Attempt) bool {
	return d.Role.VerifierID != "" || len(attempt.Changes) > 0 && turnedGreen(attempt)
}

// turnedGreen reports whether a command that failed before the attempt passes with it.
func turnedGreen(attempt change.Attempt) bool {
	return slices.ContainsFunc(change.Checks(attempt.Before, attempt.Trial), func(c api.Check) bool {
		return c.Before != nil && *c.Before != 0 && c.After != nil && *c.After == 0
	})
}
