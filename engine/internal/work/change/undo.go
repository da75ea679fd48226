package change

import (
	"context"
	"slices"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// neighboursSearched is how many of a workspace's newest runs are looked at, to find whose lines a file has.
const neighboursSearched = 200

// Undo takes a run's change out of the workspace again, unless the work of another run rests on it.
func Undo(ctx context.Context, setup run.Setup, runID string) (workspace.Undone, error) {
	saved, err := Load(setup, runID)
	if err != nil {
		return workspace.Undone{}, err
	}
	own := saved.link(setup, runID)
	return setup.Workspace.Undo(ctx, own.Patch, func(kept workspace.Changeset) error {
		other, err := followUpOn(setup, own)
		if err == nil && other == "" && len(kept) > 0 {
			other, err = neighbourWithout(setup, own, func(without workspace.Changeset) bool {
				_, clashes := setup.Workspace.RebaseOver(without, kept.Reverse())
				return len(clashes) < len(kept)
			})
		}
		if err != nil || other == "" {
			return err
		}
		return fault.New(fault.Conflict,
			"nothing was undone, as the patch of run %s rests on this one: undo that first", other)
	})
}

// followUpOn returns the newest follow-up whose own work is in the files.
func followUpOn(setup run.Setup, own link) (runID string, _ error) {
	later, err := followUps(setup, own.runID)
	if err != nil {
		return "", err
	}
	for _, l := range slices.Backward(later) {
		presence, err := setup.Workspace.Presence(nil, l.Patch)
		if err != nil {
			return "", err
		}
		isThere := presence.Whole() || len(presence.Has) > 0 && presence.Transaction != ""
		// A follow-up that only tested or reviewed the change has the same patch, and goes with it.
		if isThere && l.Changes.Hash() != own.Changes.Hash() {
			return l.runID, nil
		}
	}
	return "", nil
}

// neighbourWithout returns another applied run of the workspace for which settles holds, given the changeset
// that would take that run's patch out.
func neighbourWithout(setup run.Setup, own link, settles func(without workspace.Changeset) bool) (string, error) {
	ws := setup.Workspace
	searched := 0
	for other, err := range setup.Journal.Search(journal.Query{Workspace: ws.Root}) {
		searched++
		if err != nil || searched > neighboursSearched {
			return "", err
		}
		if other.ID == own.runID || !Applied(setup.Journal, other.ID) {
			continue
		}
		saved, _ := Load(setup, other.ID) // what cannot be read settles nothing
		if len(saved.Changes.Without(own.Changes)) == len(saved.Changes) {
			continue
		}
		presence, _ := ws.Presence(nil, saved.link(setup, other.ID).Patch)
		without, _ := ws.Rebase(presence.Shown.Reverse())
		if settles(without) {
			return other.ID, nil
		}
	}
	return "", nil
}
