package change

import (
	"slices"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// Carry splits an earlier run's change into what the workspace has by now, and what is still to be written.
func Carry(setup run.Setup, runID string, saved SavedChange) (SavedChange, error) {
	pending, err := setup.Workspace.Pending(saved.Changes)
	// A change that has been applied may be edited at will. Reverted whole, it is as good as undone.
	if Applied(setup.Journal, runID) && len(pending) < len(saved.Changes) {
		return SavedChange{Earlier: saved.Whole(), AuthorID: saved.AuthorID, Proof: saved.Proof}, nil
	}
	if err != nil {
		return saved, fault.New(fault.KindOf(err), "the change of run %s no longer fits the workspace; leave that run out of the call to start afresh: %w", runID, err)
	}
	paths := pending.Paths()
	written := slices.DeleteFunc(slices.Clone(saved.Changes), func(e workspace.Entry) bool { return slices.Contains(paths, e.Path) })
	if len(pending) == 0 {
		saved.Trial, saved.Objections = nil, nil
	}
	saved.Changes, saved.Earlier = pending, saved.Earlier.With(written)
	return saved, nil
}
