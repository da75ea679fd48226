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
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

const (
	// savedStep is where the journal keeps a run's change. No place is named so, as each starts with a slash.
	savedStep = "change"
	// firstReleaseFile is where the first release kept it, in the run's folder.
	firstReleaseFile = "change.json"
	patchFile        = "changes.patch"
)

// SavedChange is a run's change, as a later apply or a later run needs it.
type SavedChange struct {
	// Version is that of the run which saved the change.
	Version run.Version         `json:"version,omitempty"`
	Changes workspace.Changeset `json:"changes,omitempty"`
	// Earlier is the part of the same work that was in the workspace already. It is shown, never written.
	Earlier workspace.Changeset `json:"earlier,omitempty"`
	// Trial is the last run of the commands, perhaps on an earlier state of the change.
	Trial *Trial `json:"trial,omitempty"`
	// Reviewed is the hash of the last state of the change that a review stage passed.
	Reviewed string `json:"reviewed,omitempty"`
	// Objections names the stages that spoke against the change, and have not passed it since.
	// It is cleared when a worker edits the change.
	Objections []string `json:"objections,omitempty"`
	// AuthorID is the model that made the change.
	AuthorID string `json:"authorId,omitempty"`
	// Proof is the latest evidence, perhaps about an earlier state of the work.
	Proof *SavedProof `json:"proof,omitempty"`
}

// SavedProof is evidence, bound to the hash of the whole work that it is about.
type SavedProof struct {
	proof.Evidence
	Subject string `json:"subject"`
}

// Evidence returns what is known of exactly this state of the work.
func (s SavedChange) Evidence() (evidence proof.Evidence, known bool) {
	if s.Proof == nil || s.Proof.Subject != s.Whole().Hash() {
		return evidence, false
	}
	return s.Proof.Evidence, true
}

// SetEvidence binds evidence to the work as it stands.
func (s *SavedChange) SetEvidence(evidence proof.Evidence) {
	s.Proof = &SavedProof{evidence, s.Whole().Hash()}
}

// Load returns a run's change, which is empty if it made none.
func Load(store *journal.Store, runID string) (saved SavedChange, err error) {
	data, found, err := store.Step(runID, savedStep)
	if err != nil {
		return saved, err
	}
	if !found {
		data, err = os.ReadFile(filepath.Join(store.Dir(runID), firstReleaseFile))
	}
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return saved, fault.New(fault.Storage, "cannot read the change of run %s; its patch may still be in %s: %w", runID, store.Dir(runID), err)
	}
	return saved, saved.Version.Check("the change of run " + runID)
}

// Save keeps the change in the journal, and its patch in the run's folder.
func (s SavedChange) Save(scope run.Scope) (changes api.Changes, err error) {
	changes = api.Changes{Files: append([]string{}, s.Changes.Paths()...), Diff: s.Changes.Diff(), Applied: Applied(scope.Journal, scope.ID)}
	added, removed := s.Changes.LineCounts()
	changes.Stat = &api.Stat{Files: len(s.Changes), Added: added, Removed: removed}
	s.Version = scope.Version
	data, err := json.Marshal(s)
	if err == nil {
		err = scope.Owner.PutStep(savedStep, data)
	}
	if err == nil && len(s.Changes) > 0 {
		changes.PatchFile, err = scope.WriteFile(patchFile, []byte(scope.Workspace.Patch(s.Changes)))
	}
	return changes, err
}

// Whole is the work from its beginning, as a reviewer should see it.
func (s SavedChange) Whole() workspace.Changeset { return s.Earlier.With(s.Changes) }

// Tested returns the commands' verdict on exactly this change.
func (s SavedChange) Tested() handoff.Outcome {
	if s.Trial == nil || s.Trial.Subject != s.Changes.Hash() {
		return handoff.Unreviewed
	}
	return s.Trial.Verdict().Outcome
}

// Apply writes the change into the workspace. If the workspace or the change has moved since the
// commands passed, it runs them again first, and returns that trial.
func (s SavedChange) Apply(ctx context.Context, setup run.Setup, runID string) (again *Trial, err error) {
	if len(s.Changes) == 0 {
		return nil, fault.New(fault.Storage, "the change of run %s is gone from %s", runID, setup.Journal.Dir(runID))
	}
	err = setup.Workspace.Apply(ctx, s.Changes, record(setup.Journal, runID), func(ctx context.Context) error {
		if moved, err := s.moved(ctx, setup); !moved || err != nil {
			return err
		}
		var commands []string
		for _, result := range s.Trial.Results {
			commands = append(commands, result.Command)
		}
		trial, err := execute(ctx, setup, s.Version, s.Changes, commands)
		if again = trial; err != nil || trial.Verdict().Outcome == handoff.Pass {
			return err
		}
		return fault.New(fault.Conflict, "conflict: the commands do not pass with this change on the workspace as it is now, so nothing was written; "+
			"have the work done again. %s", Complaint(trial.Verdict()))
	})
	return again, err
}

// moved is false for a change that never passed its commands: applying that is the caller's own decision.
func (s SavedChange) moved(ctx context.Context, setup run.Setup) (bool, error) {
	if tested := s.Tested(); tested != handoff.Pass {
		return s.Trial != nil && tested == handoff.Unreviewed, nil
	}
	now, err := setup.Workspace.Fingerprint(ctx)
	return now != s.Trial.Fingerprint, err
}

// ApplyResult is what became of work that was to be applied by itself.
type ApplyResult struct {
	// Conflict says why nothing was written.
	Conflict string `json:"conflict,omitempty"`
	// Again is set when the commands had to be run again.
	Again *Trial `json:"again,omitempty"`
}

// Broke reports whether the commands, run again, took the pass back.
func (r ApplyResult) Broke() bool { return r.Again != nil && r.Again.Verdict().Outcome != handoff.Pass }

// ApplyIfPassed applies work that has passed, as a step of its run. A conflict is an outcome, not an error:
// the run is done, and its patch is kept.
func (s SavedChange) ApplyIfPassed(ctx context.Context, scope run.Scope, info *api.RunInfo, changes *api.Changes) (ApplyResult, error) {
	applied, err := run.Once(scope.At("apply"), func() (ApplyResult, error) {
		if Applied(scope.Journal, scope.ID) {
			return ApplyResult{}, nil // the process died between the apply and this step's record
		}
		scope.Progress("applying the change")
		s.Version = scope.Version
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
	return applied, err
}

// ApplyCall is the call that applies a run's patch.
func ApplyCall(runID string) *api.Next {
	return &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: "apply", RunID: runID, Brief: true}}
}
