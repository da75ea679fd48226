package change

import (
	"context"
	"errors"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
)

// settleDispute puts the independent tests that fail with a change back to their author, who may withdraw them.
func (s *Session) settleDispute(ctx context.Context, scope run.Scope, checked Checked) (Checked, error) {
	for round := 0; round < maxDisputes && checked.Evidence.Findings.Disputed; round++ {
		a, err := s.author()
		if err != nil {
			return checked, err
		}
		files := a.Files.Hash()
		failing := checked.Independent.Failing()
		place := scope.At("dispute", checked.Evidence.Subject[:16], round)
		answered, err := s.askAuthor(ctx, place, a, checked)
		if err == nil && a.Files.Hash() != files {
			err = s.runOnOldSource(ctx, place, a)
		}
		if err != nil {
			return checked, err
		}
		a.unanswered = !answered
		checked, err = s.prove(ctx, checked.place, checked.Draft, checked.firstRun)
		a.unanswered = false
		wasKept := func(test testreport.Test) bool {
			return slices.ContainsFunc(failing, func(asked testreport.Test) bool { return asked.Name == test.Name })
		}
		if err != nil || slices.ContainsFunc(checked.Independent.Failing(), wasKept) {
			return checked, err
		}
	}
	return checked, nil
}

// askAuthor takes the author's withdrawals, and reports whether it gave a usable answer.
func (s *Session) askAuthor(ctx context.Context, scope run.Scope, a *author, checked Checked) (bool, error) {
	failing := checked.Independent.Failing()
	known := slices.Concat(failing, a.Results(checked.Independent.After))
	job := s.authorsJob(a, writeTest(nil, scope), withdraw(known))
	job.Continue = a.conversation
	job.FollowUp = authorPrompt.FillPart("dispute", map[string]any{
		"Diff":    clip.Middle(scope.DiffForModel(s.Whole(checked.Changes)), diffShown),
		"Failing": proof.NamesOf(failing), "Outputs": ownOutputs(failing),
	})
	job.Brief += "\n\n" + job.FollowUp
	label := run.Label{Kind: "author", Name: "failing independent tests", After: []string{checked.Run.Box}}
	work, err := agent.RunInBox(ctx, scope, label, job)
	if cannotBeAsked(err) {
		return false, nil
	}
	a.conversation, a.box = work.Conversation, work.Box
	var withdrawals []proof.Withdrawal
	for _, use := range work.Used {
		if use.Tool == "withdraw" {
			test, reason := strings.TrimSpace(use.Arguments["test"]), sentence(use.Arguments["reason"])
			withdrawals = append(withdrawals, proof.Withdrawal{Test: test, Reason: reason})
		}
	}
	a.Withdraw(withdrawals, withoutOutput(known))
	return work.StopReason == agent.Completed && strings.TrimSpace(work.Output) != "", err
}

func withdraw(known []testreport.Test) agent.Tool {
	return agent.Tool{
		Name: "withdraw", Description: "Take back a test of yours that is wrong, or a whole file.",
		Arguments: []agent.Argument{
			{Name: "test", Description: "Its name as it was reported to you, or its file"},
			{Name: "reason", Description: "What it asserts that the task does not ask"},
		},
		Run: func(args map[string]string, _ agent.WriteFunc) (workspace.Effect, error) {
			if !slices.ContainsFunc(known, proof.Withdrawal{Test: strings.TrimSpace(args["test"])}.Covers) {
				names := proof.NamesOf(known)
				return workspace.Effect{}, errors.New("no test of yours has that name; they are " + names)
			}
			return workspace.Effect{Text: "Withdrawn."}, nil
		},
	}
}
