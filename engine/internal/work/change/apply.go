package change

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// record names a run's undo record.
func record(store *journal.Store, runID string) string {
	return filepath.Join(store.Dir(runID), "applied.json")
}

// RunOf returns the id of the run that an undo record belongs to.
func RunOf(recordFile string) string { return filepath.Base(filepath.Dir(recordFile)) }

// Applied reports whether triad has applied a run's change, and has not undone it.
func Applied(store *journal.Store, runID string) bool { return workspace.Applied(record(store, runID)) }

// Apply merges the change into the workspace. If the project has moved since the commands passed, they
// run again first on the merged change, which is written only if that recheck holds.
func (s SavedChange) Apply(ctx context.Context, setup run.Setup, runID string) (again *Recheck, err error) {
	return s.apply(ctx, setup, runID, func() error { return nil })
}

// apply asks ready before anything else, and again last of all.
func (s SavedChange) apply(
	ctx context.Context, setup run.Setup, runID string, ready func() error,
) (again *Recheck, err error) {
	if len(s.Changes) == 0 {
		return nil, fault.New(fault.Storage, "the change of run %s is gone from %s", runID, setup.Journal.Dir(runID))
	}
	check := func(ctx context.Context, merged workspace.Changeset) (err error) {
		if err := s.checkFooting(setup, runID); err != nil {
			return err
		}
		again, err = s.recheck(ctx, setup, merged)
		if err != nil || again.Holds() {
			return cmp.Or(err, ready())
		}
		return fault.New(fault.Conflict, "conflict: the commands do not pass with this change on the workspace "+
			"as it is now, so nothing was written. %s", cmp.Or(Complaint(again.Run.Verdict()), again.Findings.Why))
	}
	if err := ready(); err != nil {
		return nil, err
	}
	err = setup.Workspace.Apply(ctx, s.link(setup, runID).Patch, check)
	return again, err
}

// checkFooting refuses a follow-up's patch while the files have nothing of a patch that it was made on.
func (s SavedChange) checkFooting(setup run.Setup, runID string) error {
	chain, err := s.chain(setup, runID)
	if err != nil || len(chain) == 1 {
		return err
	}
	if err := lookFor(setup.Workspace, chain); err != nil {
		return err
	}
	for _, l := range chain[:len(chain)-1] {
		if len(l.Has) == 0 && len(l.Lacks) > 0 {
			return fault.New(fault.Conflict, "conflict: this patch rests on that of run %s, which the files no longer "+
				"have, so nothing was written; apply that first", cmp.Or(l.runID, "prior"))
		}
	}
	return nil
}

// checkoutAtStart is what git had checked out when the run began.
func checkoutAtStart(ctx context.Context, scope run.Scope) (workspace.Checkout, error) {
	return run.Once(scope.At("checkout"), func() (workspace.Checkout, error) {
		if scope.Workspace == nil {
			return workspace.Checkout{}, nil
		}
		return scope.Workspace.Checkout(ctx), nil
	})
}

// heldBack says why a patch was not applied by itself, though nothing is wrong with it.
type heldBack string

func (h heldBack) Error() string { return string(h) }

// ApplyResult is what became of work that was to be applied by itself.
type ApplyResult struct {
	// Conflict says why nothing was written.
	Conflict string `json:"conflict,omitempty"`
	// HeldBack says why the patch waits for the caller.
	HeldBack string `json:"heldBack,omitempty"`
	// Again is set when the commands had to be run again.
	Again *Recheck `json:"recheck,omitempty"`
}

// ApplyAccepted applies accepted work, as a step of its run, and takes a recheck into the change's evidence.
// A conflict is an outcome, not an error: the run is done, and its patch is kept.
func (s *SavedChange) ApplyAccepted(
	ctx context.Context, scope run.Scope, info *api.RunInfo, changes *api.Changes,
) error {
	start, err := checkoutAtStart(ctx, scope)
	if err != nil {
		return err
	}
	applied, err := run.Once(scope.At("apply"), func() (ApplyResult, error) {
		if Applied(scope.Journal, scope.ID) {
			return ApplyResult{}, nil // the process died between the apply and this step's record
		}
		scope.Progress("applying the change")
		again, err := s.apply(ctx, scope.Setup, scope.ID, func() error {
			if why := scope.Workspace.Checkout(ctx).MovedSince(start); why != "" {
				return heldBack(why)
			}
			return nil
		})
		if why, held := errors.AsType[heldBack](err); held {
			return ApplyResult{HeldBack: string(why), Again: again}, nil
		}
		if fault.KindOf(err) == fault.Conflict {
			return ApplyResult{Conflict: err.Error(), Again: again}, nil
		}
		return ApplyResult{Again: again}, err
	})
	changes.Applied = Applied(scope.Journal, scope.ID)
	if applied.Conflict != "" {
		info.Error = &api.Error{Kind: string(fault.Conflict), Message: applied.Conflict}
	}
	if applied.HeldBack != "" {
		info.Next = ApplyCall(scope.ID)
		scope.Warn("the patch was not applied by itself: %s", applied.HeldBack)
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

// RedoTask is the instruction of the follow-up to a conflict.
const RedoTask = "The files have changed since you made your change. Make it work on them as they are now, " +
	"and keep what others have changed."

// Redoer is the plan of a tool that can have a change redone after a conflict.
type Redoer interface {
	// Redo returns the follow-up to the run that this plan was for.
	Redo(runID string, saved SavedChange) *api.Next
}
