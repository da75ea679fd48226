package change

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

// settleDispute puts the independent tests that fail with a change back to their author, who may withdraw them.
func (s *Session) settleDispute(ctx context.Context, scope run.Scope, checked Checked) (Checked, error) {
	for round := 0; round < maxDisputes && checked.Evidence.Findings.Disputed; round++ {
		a, err := s.author()
		if err != nil {
			return checked, err
		}
		files := len(a.Files)
		failing := checked.Independent.Failing()
		place := scope.At("dispute", checked.Evidence.Subject[:16], round)
		answered, err := s.askAuthor(ctx, place, a, checked)
		if err == nil && len(a.Files) < files {
			err = s.runOnOldSource(ctx, place, a)
		}
		if err != nil {
			return checked, err
		}
		a.unanswered = !answered
		checked, err = s.prove(ctx, checked.place, checked.Draft, checked.firstRun)
		a.unanswered = false
		if err != nil || slices.ContainsFunc(failing, func(test testreport.Test) bool { return !a.IsWithdrawn(test) }) {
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
		"Diff": clip.Middle(scope.DiffForModel(s.Whole(checked.Changes)), diffShown), "Failing": shortened(failing),
	})
	job.Brief += "\n\n" + job.FollowUp
	label := run.Label{Kind: "author", Name: "failing independent tests", After: []string{checked.Run.Box}}
	work, err := agent.RunInBox(ctx, scope, label, job)
	if cannotBeAsked(err) {
		return false, nil
	}
	a.conversation, a.box = work.Conversation, work.Box
	for _, use := range work.Used {
		w := proof.Withdrawal{Test: strings.TrimSpace(use.Arguments["test"]), Reason: sentence(use.Arguments["reason"])}
		isRepeat := slices.ContainsFunc(a.Withdrawn, func(old proof.Withdrawal) bool { return old.Test == w.Test })
		if use.Tool != "withdraw" || isRepeat {
			continue
		}
		isOther := func(test testreport.Test) bool { return !w.Covers(test) }
		w.Tests = withoutOutput(slices.DeleteFunc(slices.Clone(known), isOther))
		a.Withdrawn = append(slices.Clip(a.Withdrawn), w)
		isWithdrawn := func(file workspace.Entry) bool { return file.Path == w.Test }
		a.Files = slices.DeleteFunc(slices.Clone(a.Files), isWithdrawn)
	}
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

// standingTests is the change that adds the independent tests which were not withdrawn, beside the files of a change.
func standingTests(tests proof.IndependentTests, beside workspace.Changeset) (standing workspace.Changeset) {
	var withdrawn []testreport.Test
	for _, w := range tests.Withdrawn {
		withdrawn = append(withdrawn, w.Tests...)
	}
	for _, file := range tests.Files {
		isElsewhere := func(test testreport.Test) bool { return test.File != file.Path }
		own := slices.DeleteFunc(slices.Clone(withdrawn), isElsewhere)
		if len(own) > 0 {
			file = inspect.WithoutTests(file, own)
		}
		if slices.Contains(beside.Paths(), file.Path) {
			folder, name := path.Split(file.Path)
			end := len(strings.TrimSuffix(strings.Split(name, ".")[0], "_test"))
			file.Path = folder + name[:end] + "_independent" + name[end:]
		}
		if len(file.New) > 0 {
			standing = append(standing, file)
		}
	}
	return standing
}
