// Package upgrade brings what earlier releases stored to today's format, so that no other package
// knows an old one.
//
// Home converts the first release's formats, once. Resume moves one stopped run to today's rules.
// Neither changes the database's schema, and each run is converted in one transaction. So a process
// that dies here loses nothing, and an older triad that shares the home goes on with its own runs.
package upgrade

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/review/wording"
)

const (
	// convertedKey marks a home in which Home has nothing left to do.
	convertedKey = "upgrade/first-release"
	// runsPerCommit spares a long history one sync of the disk for each run.
	runsPerCommit = 50

	changeStep = "change"
	undoRecord = "applied.json"
)

// Home converts the runs of the first release, whose plans have no version, to version 1.
func Home(store *journal.Store, home string) error {
	converted, err := store.Learnt(convertedKey)
	if err != nil || converted != nil {
		return err
	}
	ids, err := store.PlansWithout(`{"version":`)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, runsPerCommit) {
		if err := convertRuns(store, batch); err != nil {
			return fault.New(fault.Storage,
				"cannot upgrade the runs in %s; none is lost, and the next call goes on: %w", home, err)
		}
	}
	rootOf := func(recordFile string) string {
		record, _ := store.Get(filepath.Base(filepath.Dir(recordFile))) // without its run, there is no root
		return record.Workspace
	}
	// Without the mark the next start looks again, so neither failure need stop this one.
	if workspace.AdoptIntents(home, rootOf) == nil {
		_ = store.Learn(convertedKey, []byte("done"))
	}
	return nil
}

func convertRuns(store *journal.Store, ids []string) error {
	var revisions []journal.Revision
	for _, id := range ids {
		revision, err := convertRun(store, id)
		if err != nil && !errors.Is(err, journal.ErrPruned) {
			return err
		}
		if revision.Plan != nil {
			revisions = append(revisions, revision)
		}
	}
	return store.Revise(revisions...)
}

// convertRun returns no plan for a run that is damaged, or that another process has just converted.
func convertRun(store *journal.Store, id string) (journal.Revision, error) {
	revision := journal.Revision{RunID: id, Add: map[string][]byte{}}
	bare, err := store.Plan(id)
	if err != nil {
		return revision, err
	}
	var stored run.StoredPlan
	err = json.Unmarshal(bare, &stored)
	if err != nil || stored.Version > 0 {
		return revision, nil //nolint:nilerr // one damaged run must not lock the user out of the others
	}
	change, err := os.ReadFile(filepath.Join(store.Dir(id), "change.json"))
	if err == nil {
		revision.Add[changeStep] = change
	} else if !errors.Is(err, fs.ErrNotExist) {
		return revision, err
	}
	if err := addRecap(store, &revision); err != nil {
		return revision, err
	}
	revision.Plan, err = json.Marshal(run.StoredPlan{Version: 1, Plan: bare})
	return revision, err
}

// addRecap gives a finished review the step from which a later question learns what was asked, and of whom.
func addRecap(store *journal.Store, revision *journal.Revision) error {
	record, err := store.Get(revision.RunID)
	if err != nil || record.Tool != "tri_review" || record.Status != journal.Done {
		return err
	}
	stored, err := store.Result(record.ID)
	if err != nil {
		return err
	}
	var result api.ReviewResult
	_ = json.Unmarshal(stored, &result) // a damaged result is reported to whoever reads it
	var models []string
	for _, step := range result.Steps {
		models = append(models, step.Model)
	}
	recap := map[string]any{"length": 1, "asked": wording.Tagged("task", record.Title), "models": models}
	revision.Add["/recap"], err = json.Marshal(recap)
	return err
}
