package change

import (
	"context"
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
	"triad/handoff"
)

// Recheck is a second look at a change that is about to be written into a project which has moved on.
type Recheck struct {
	Run      *CommandRun    `json:"run"`
	Findings proof.Findings `json:"findings"`
}

// Holds reports whether nothing fails and nothing is lost. It is true where no recheck was needed.
func (r *Recheck) Holds() bool { return r == nil || r.Findings.Why == "" }

// recheck runs the commands again, on changes as they would be written now. It is nil if nothing has moved,
// and for a change that never passed its commands: applying that is the caller's own decision.
// The caller holds the workspace still.
func (s SavedChange) recheck(ctx context.Context, setup run.Setup, changes workspace.Changeset) (*Recheck, error) {
	if tested := s.Tested(); s.Run == nil || tested != handoff.Pass && tested != handoff.Unreviewed {
		return nil, nil
	}
	now, err := setup.Workspace.Fingerprint(ctx)
	if err != nil || now == s.Run.Fingerprint && changes.Hash() == s.Run.Subject {
		return nil, err
	}
	r := request{changes: changes, commands: s.Run.Commands(), folder: s.Run.Folder}
	after, err := r.execute(ctx, setup)
	if err != nil {
		return nil, err
	}
	redact(setup, after.Results)
	// Only what was excused in the proof still is, since a pattern would also cover the test that the change mended.
	e := proof.Experiments{
		Changes: changes, Excuses: s.Run.excused(), Before: []proof.Run{after.Results}, After: after.Results,
	}
	e.Kinds = projectOf(setup.Workspace, nil, r.commands).Kinds(changes)
	tests, err := s.Run.inQuestion(ctx, setup, after)
	if err != nil {
		return nil, err
	}
	if len(tests) > 0 {
		r.changes = nil
		before, err := r.of(tests).execute(ctx, setup)
		if err != nil {
			return nil, err
		}
		e.Before = append(e.Before, before.Results)
	}
	evidence, _ := s.Evidence()
	findings := e.Rechecked(evidence.Findings)
	after.Remarks = e.Remarks()
	for command, remark := range after.Remarks {
		excused := remark.Excused && findings.Why == ""
		after.Remarks[command] = proof.Remark{Complaint: remark.Complaint, Excused: excused}
	}
	return &Recheck{Run: after, Findings: findings}, nil
}

// inQuestion returns the test files in which a change may now lose a test: those that have been edited since this
// run, and those with a test that a later run newly skips or lacks.
func (r *CommandRun) inQuestion(ctx context.Context, setup run.Setup, later *CommandRun) ([]testreport.Test, error) {
	if !r.hasTests() && !later.hasTests() {
		return nil, nil
	}
	tests := proof.Experiments{Before: []proof.Run{r.Results}, After: later.Results}.Silent()
	edited, err := setup.Workspace.EditedSince(ctx, r.Started)
	for _, file := range slices.DeleteFunc(edited, func(file string) bool { return !inspect.IsTestFile(file) }) {
		tests = append(tests, testreport.Test{Name: file, File: file})
	}
	return tests, err
}

// redact is needed here alone, since a recheck's output is quoted and cut without passing through the journal.
func redact(setup run.Setup, results proof.Run) {
	for i, result := range results {
		results[i].Output = setup.Secrets.Text(result.Output)
		if result.Tests == nil {
			continue
		}
		for _, tests := range [][]testreport.Test{result.Tests.Tests, result.Tests.Unbuilt} {
			for j := range tests {
				tests[j].Output = setup.Secrets.Text(tests[j].Output)
			}
		}
	}
}

func (r *CommandRun) excused() (names proof.Excuses) {
	for _, remark := range r.Remarks {
		if remark.Excused {
			names = append(names, remark.Old...)
		}
	}
	return names
}
