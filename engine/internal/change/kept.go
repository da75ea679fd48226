package change

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/journal"
	"triad/engine/internal/run"
	"triad/engine/internal/workspace"
	"triad/handoff"
)

// The files of a change in its run's folder.
const (
	keptFile   = "change.json"
	patchFile  = "changes.patch"
	recordFile = "applied.json"
)

// Kept is a run's change, as a later apply or a later run needs it.
type Kept struct {
	Changes workspace.Changeset `json:"changes,omitempty"`
	// Earlier is the part of the same work that was in the workspace already. It is shown, never written.
	Earlier workspace.Changeset `json:"earlier,omitempty"`
	// Trial is the last run of the commands, perhaps on an earlier state of the change.
	Trial *Trial `json:"trial,omitempty"`
	// Reviewed is the hash of the last state of the change that a review stage passed.
	Reviewed string `json:"reviewed,omitempty"`
	// Objections names the stages that spoke against the change, and have not passed it since. Only a worker's edit lapses them.
	Objections []string `json:"objections,omitempty"`
}

// Load returns a run's change, which is empty if it made none.
func Load(store *journal.Store, runID string) (kept Kept, err error) {
	data, err := os.ReadFile(filepath.Join(store.Dir(runID), keptFile))
	if err == nil {
		err = json.Unmarshal(data, &kept)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return kept, fault.New(fault.Storage, "cannot read the change of run %s; its patch may still be in %s: %w", runID, store.Dir(runID), err)
	}
	return kept, nil
}

// Save keeps the change and its patch in the run's folder.
func (k Kept) Save(scope run.Scope) (changes api.Changes, err error) {
	changes = api.Changes{Files: append([]string{}, k.Changes.Paths()...), Diff: k.Changes.Diff(), Applied: Applied(scope.Journal, scope.ID)}
	data, err := json.Marshal(k)
	if err == nil {
		_, err = scope.WriteFile(keptFile, data)
	}
	if err == nil && len(k.Changes) > 0 {
		changes.PatchFile, err = scope.WriteFile(patchFile, []byte(scope.Workspace.Patch(k.Changes)))
	}
	return changes, err
}

// Whole is the work from its beginning, as a reviewer should see it.
func (k Kept) Whole() workspace.Changeset { return k.Earlier.With(k.Changes) }

// Tested returns the commands' verdict on exactly this change.
func (k Kept) Tested() handoff.Outcome {
	if k.Trial == nil || k.Trial.Subject != k.Changes.Hash() {
		return handoff.Unreviewed
	}
	return k.Trial.Verdict().Outcome
}

// Apply writes the change into the workspace. If the workspace or the change has moved since the
// commands passed, it runs them again first, and returns that trial.
func (k Kept) Apply(ctx context.Context, setup run.Setup, runID string) (again *Trial, err error) {
	if len(k.Changes) == 0 {
		return nil, fault.New(fault.Storage, "the change of run %s is gone from %s", runID, setup.Journal.Dir(runID))
	}
	err = setup.Workspace.Apply(ctx, k.Changes, record(setup.Journal, runID), func(ctx context.Context) error {
		if moved, err := k.moved(ctx, setup); !moved || err != nil {
			return err
		}
		var commands []string
		for _, result := range k.Trial.Results {
			commands = append(commands, result.Command)
		}
		trial, err := execute(ctx, setup, k.Changes, commands)
		if again = trial; err != nil || trial.Verdict().Outcome == handoff.Pass {
			return err
		}
		return fault.New(fault.Conflict, "conflict: the commands do not pass with this change on the workspace as it is now, so nothing was written; "+
			"have the work done again. %s", Complaint(trial.Verdict()))
	})
	return again, err
}

// moved is false for a change that never passed its commands: applying that is the caller's own decision.
func (k Kept) moved(ctx context.Context, setup run.Setup) (bool, error) {
	if tested := k.Tested(); tested != handoff.Pass {
		return k.Trial != nil && tested == handoff.Unreviewed, nil
	}
	now, err := setup.Workspace.Fingerprint(ctx)
	return now != k.Trial.Fingerprint, err
}

// Landing is what became of work that was to be applied by itself.
type Landing struct {
	// Conflict says why nothing was written.
	Conflict string `json:"conflict,omitempty"`
	// Again is set when the commands had to be run again.
	Again *Trial `json:"again,omitempty"`
}

// Broke reports whether the commands, run again, took the pass back.
func (l Landing) Broke() bool { return l.Again != nil && l.Again.Verdict().Outcome != handoff.Pass }

// Land applies work that has passed, as a step of its run. A conflict is an outcome, not an error:
// the run is done, and its patch is kept.
func (k Kept) Land(ctx context.Context, scope run.Scope, info *api.RunInfo, changes *api.Changes) (Landing, error) {
	landing, err := run.Once(scope.At("apply"), func() (Landing, error) {
		if Applied(scope.Journal, scope.ID) {
			return Landing{}, nil // the process died between the apply and this step's record
		}
		scope.Progress("applying the change")
		again, err := k.Apply(ctx, scope.Setup, scope.ID)
		if fault.KindOf(err) == fault.Conflict {
			return Landing{Conflict: err.Error(), Again: again}, nil
		}
		return Landing{Again: again}, err
	})
	changes.Applied = Applied(scope.Journal, scope.ID)
	if landing.Conflict != "" {
		info.Error = &api.Error{Kind: string(fault.Conflict), Message: landing.Conflict}
	}
	return landing, err
}

// ApplyCall is the call that applies a run's patch.
func ApplyCall(runID string) *api.Next {
	return &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: "apply", RunID: runID}}
}

// Applied reports whether a run's change is in the workspace by triad's own hand.
func Applied(store *journal.Store, runID string) bool { return workspace.Applied(record(store, runID)) }

// Undo takes a run's change out of the workspace again.
func Undo(ctx context.Context, setup run.Setup, runID string) (workspace.Undone, error) {
	return setup.Workspace.Undo(ctx, record(setup.Journal, runID))
}

func record(store *journal.Store, runID string) string {
	return filepath.Join(store.Dir(runID), recordFile)
}
