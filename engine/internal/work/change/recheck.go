package change

import (
	"context"
	"slices"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// Recheck is a second look at a change that is about to be written into a project which has moved on.
type Recheck struct {
	Run *CommandRun `json:"run"`
	// Findings hold what fails or is lost, and nothing else.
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
	commands := s.Run.Commands()
	after, err := execute(ctx, setup, changes, commands)
	if err != nil {
		return nil, err
	}
	before := after
	if after.passes() && after.hasTests() {
		if before, err = execute(ctx, setup, nil, commands); err != nil {
			return nil, err
		}
	}
	e := proof.Experiments{Changes: changes, Before: []proof.Run{before.Results}, After: after.Results}
	e.Kinds = projectOf(setup.Workspace, nil, commands).Kinds(changes)
	evidence, _ := s.Evidence()
	findings := e.Rechecked(evidence.Findings)
	after.Complaints = e.Complaints()
	return &Recheck{Run: after, Findings: findings}, nil
}

// Commands lists those that were run.
func (r *CommandRun) Commands() (commands []string) {
	for _, result := range r.Results {
		commands = append(commands, result.Command)
	}
	return slices.Clip(commands)
}
