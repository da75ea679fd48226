package change

import (
	"context"
	"path/filepath"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// record names a run's undo record, which alone says whether its change is in the workspace.
func record(store *journal.Store, runID string) string {
	return filepath.Join(store.Dir(runID), "applied.json")
}

// RunOf returns the id of the run that an undo record belongs to.
func RunOf(recordFile string) string { return filepath.Base(filepath.Dir(recordFile)) }

// Status returns what the last apply or undo of a run's change did.
func Status(store *journal.Store, runID string) (workspace.Status, error) {
	return workspace.StatusOf(record(store, runID))
}

// Applied reports whether a run's change is in the workspace by triad's own hand.
func Applied(store *journal.Store, runID string) bool { return workspace.Applied(record(store, runID)) }

// Undo takes a run's change out of the workspace again.
func Undo(ctx context.Context, setup run.Setup, runID string) (workspace.Undone, error) {
	return setup.Workspace.Undo(ctx, record(setup.Journal, runID))
}
