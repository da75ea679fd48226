package change

import (
	"cmp"
	"encoding/json"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

const (
	// savedStep is where the journal keeps a run's change. No place is named so, as each starts with a slash.
	savedStep = "change"
	patchFile = "changes.patch"
)

// SavedChange is a run's change, as a later apply or a later run needs it.
type SavedChange struct {
	// Version is that of the run which saved the change.
	Version run.Version         `json:"version,omitempty"`
	Changes workspace.Changeset `json:"changes,omitempty"`
	// Earlier is the part of the same work that was in the workspace already. It is shown, never written.
	Earlier workspace.Changeset `json:"earlier,omitempty"`
	// EarlierRuns are those whose patches Earlier is made of, the oldest first.
	EarlierRuns []string `json:"earlierRuns,omitempty"`
	// Run is the last run of the commands, perhaps on an earlier state of the change.
	Run *CommandRun `json:"trial,omitempty"`
	// Objections names the stages that spoke against the change, and have not passed it since.
	// It is cleared when a worker edits the change.
	Objections []string `json:"objections,omitempty"`
	// AuthorID is the model that made the change.
	AuthorID string `json:"authorId,omitempty"`
	// Proof is the latest evidence, perhaps about an earlier state of the work.
	Proof      *proof.Evidence `json:"proof,omitempty"`
	Overwrites Overwrites      `json:"overwrites,omitzero"`
	// Independent holds the tests that go on judging the work.
	Independent *proof.IndependentTests `json:"independent,omitempty"`
	// IndependentRun is how they ended with it.
	IndependentRun proof.Run `json:"independentRun,omitempty"`
}

// Draft is the change as it would be judged again.
func (s SavedChange) Draft() Draft { return Draft{s.Changes, s.AuthorID, s.Overwrites} }

// Take makes a checked change the saved one.
func (s *SavedChange) Take(checked Checked) {
	s.Changes, s.AuthorID, s.Overwrites = checked.Changes, checked.ModelID, checked.Overwrites
	s.Run = cmp.Or(checked.Run, s.Run)
	s.Proof = &checked.Evidence
	if checked.Independent != nil {
		s.Independent = &checked.Independent.IndependentTests
		s.IndependentRun = checked.Independent.After
	}
}

// Evidence returns what is known of exactly this state of the work.
func (s SavedChange) Evidence() (evidence proof.Evidence, known bool) {
	if s.Proof == nil || s.Proof.Subject != s.Whole().Hash() {
		return evidence, false
	}
	return *s.Proof, true
}

// Load returns a run's change, which is empty if it made none.
func Load(setup run.Setup, runID string) (saved SavedChange, err error) {
	store := setup.Journal
	data, found, err := store.Step(runID, savedStep)
	if err != nil || !found {
		return saved, err
	}
	if err := json.Unmarshal(setup.Secrets.RestoreJSON(data), &saved); err != nil {
		return saved, fault.New(fault.Storage,
			"cannot read the change of run %s; its patch may still be in %s: %w", runID, store.Dir(runID), err)
	}
	return saved, saved.Version.Check("the change of run " + runID)
}

// Save keeps the change in the journal, and its patch in the run's folder.
func (s SavedChange) Save(scope run.Scope) (changes api.Changes, err error) {
	added, removed := s.Changes.LineCounts()
	changes = api.Changes{
		Files:   append([]string{}, s.Changes.Paths()...),
		Diff:    s.Changes.Diff(),
		Applied: Applied(scope.Journal, scope.ID),
		Stat:    &api.Stat{Files: len(s.Changes), Added: added, Removed: removed},
	}
	if err := s.saveIndependent(scope); err != nil {
		return changes, err
	}
	s.Version = run.CurrentVersion
	data, err := json.Marshal(s)
	if err == nil {
		err = scope.Owner.PutStep(savedStep, data)
	}
	if err == nil && len(s.Changes) > 0 {
		changes.PatchFile, err = scope.WriteFile(patchFile, []byte(scope.Workspace.Patch(s.Changes)))
	}
	return changes, err
}

// saveIndependent keeps the standing independent tests as a patch, which the proof then names.
func (s SavedChange) saveIndependent(scope run.Scope) (err error) {
	if s.Independent == nil || s.Proof == nil || s.Proof.Findings.Independent == nil {
		return nil
	}
	if standing := s.Independent.Standing(s.Whole()); len(standing) > 0 {
		patch := scope.Workspace.Patch(standing)
		s.Proof.Findings.Independent.PatchFile, err = scope.WriteFile("independent.patch", []byte(patch))
	}
	return err
}

// Whole is the work from its beginning, as a reviewer should see it.
func (s SavedChange) Whole() workspace.Changeset { return s.Earlier.With(s.Changes) }

// Tested returns the commands' verdict on exactly this change.
func (s SavedChange) Tested() handoff.Outcome {
	if s.Run == nil || s.Run.Subject != s.Changes.Hash() {
		return handoff.Unreviewed
	}
	return s.Run.Verdict().Outcome
}
