package change

import (
	"cmp"
	"context"
	"path/filepath"

	"triad/engine/api"
	"triad/engine/internal/fault"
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
	saved, err := Load(setup, runID)
	if err != nil {
		return workspace.Undone{}, err
	}
	return setup.Workspace.Undo(ctx, saved.Changes, record(setup.Journal, runID))
}

// Apply writes the change into the workspace. If the project has moved since the commands passed, they
// run again first, and the change is written only if that recheck holds.
func (s SavedChange) Apply(ctx context.Context, setup run.Setup, runID string) (again *Recheck, err error) {
	if len(s.Changes) == 0 {
		return nil, fault.New(fault.Storage, "the change of run %s is gone from %s", runID, setup.Journal.Dir(runID))
	}
	err = setup.Workspace.Apply(ctx, s.Changes, record(setup.Journal, runID), func(ctx context.Context) (err error) {
		again, err = s.recheck(ctx, setup, s.Changes)
		if err != nil || again.Holds() {
			return err
		}
		return fault.New(fault.Conflict, "conflict: the commands do not pass with this change on the workspace as it is now, "+
			"so nothing was written; have the work done again. %s", cmp.Or(Complaint(again.Run.Verdict()), again.Findings.Why))
	})
	return again, err
}

// ApplyResult is what became of work that was to be applied by itself.
type ApplyResult struct {
	// Conflict says why nothing was written.
	Conflict string `json:"conflict,omitempty"`
	// Again is set when the commands had to be run again.
	Again *Recheck `json:"recheck,omitempty"`
}

// ApplyAccepted applies accepted work, as a step of its run, and takes a recheck into the change's evidence.
// A conflict is an outcome, not an error: the run is done, and its patch is kept.
func (s *SavedChange) ApplyAccepted(ctx context.Context, scope run.Scope, info *api.RunInfo, changes *api.Changes) error {
	applied, err := run.Once(scope.At("apply"), func() (ApplyResult, error) {
		if Applied(scope.Journal, scope.ID) {
			return ApplyResult{}, nil // the process died between the apply and this step's record
		}
		scope.Progress("applying the change")
		again, err := s.Apply(ctx, scope.Setup, scope.ID)
		if fault.KindOf(err) == fault.Conflict {
			return ApplyResult{Conflict: err.Error(), Again: again}, nil
		}
		return ApplyResult{Again: again}, err
	})
	changes.Applied = Applied(scope.Journal, scope.ID)
	if applied.Conflict != "" {
		info.Error = &api.Error{Kind: string(fault.Conflict), Message: applied.Conflict}
	}
	if applied.Again != nil && s.Proof != nil {
		evidence := s.Proof.Renewed(applied.Again.Findings)
		s.Run, s.Proof = applied.Again.Run, &evidence
	}
	return err
}

// ApplyCall is the call that applies a run's patch.
func ApplyCall(runID string) *api.Next {
	return &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: "apply", RunID: runID, Brief: true}}
}
