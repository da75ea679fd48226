package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"triad/engine/internal/fault"
)

// Pruned is what Prune removed.
type Pruned struct {
	Runs int `json:"runs"`
	// Bytes counts the stored values and the files.
	Bytes int64 `json:"bytes"`
}

const (
	prunable = `status = 'done' AND NOT undoable AND NOT pruned AND updated <= ?`
	// pruneBatch keeps each transaction short, since other processes wait for it.
	pruneBatch = 32
)

// Prune drops the input, steps, nodes, result and folder of done runs that have nothing to undo and last
// changed at least olderThan ago, unless a run that stays builds on them. Their records and the ledger stay.
func (s *Store) Prune(olderThan time.Duration) (Pruned, error) {
	var total Pruned
	cutoff := s.now().Add(-olderThan).UnixMilli()
	// The newest go first, since a run is only free to go once those that build on it have gone.
	ids, err := collect(s.read, func(id *string) []any { return []any{id} }, `SELECT id FROM runs WHERE `+prunable+` ORDER BY id DESC`, cutoff)
	if err != nil {
		return total, s.explain(err)
	}
	for batch := range slices.Chunk(ids, pruneBatch) {
		var pruned Pruned
		err := s.write(func(tx *statements) (err error) {
			pruned, err = pruneRuns(tx, batch, cutoff)
			return err
		})
		if err != nil {
			return total, err
		}
		total = Pruned{total.Runs + pruned.Runs, total.Bytes + pruned.Bytes}
	}
	freed, err := s.removePrunedFolders()
	total.Bytes += freed
	return total, s.explain(errors.Join(err, s.removeStaleLocks()))
}

func pruneRuns(tx *statements, ids []string, cutoff int64) (pruned Pruned, err error) {
	for _, id := range ids {
		// The run's change may have been applied since it was picked.
		found, err := tx.row(`UPDATE runs SET pruned = 1 WHERE `+prunable+` AND id = ?
			AND NOT EXISTS (SELECT 1 FROM priors WHERE prior_id = runs.id) RETURNING id`, cutoff, id).into(&id)
		if err != nil {
			return pruned, err
		}
		if !found {
			continue
		}
		pruned.Runs++
		if err := tx.exec(`DELETE FROM priors WHERE run_id = ?`, id); err != nil {
			return pruned, err
		}
		for _, part := range [][2]string{{"blobs", "value"}, {"steps", "value"}, {"nodes", "detail"}} {
			var size int64
			if _, err := tx.row(`SELECT coalesce(sum(length(`+part[1]+`)), 0) FROM `+part[0]+` WHERE run_id = ?`, id).into(&size); err != nil {
				return pruned, err
			}
			if err := tx.exec(`DELETE FROM `+part[0]+` WHERE run_id = ?`, id); err != nil {
				return pruned, err
			}
			pruned.Bytes += size
		}
	}
	return pruned, tx.exec(`PRAGMA incremental_vacuum`)
}

// removePrunedFolders goes by the folders that exist, so that it finishes a Prune that was cut short.
func (s *Store) removePrunedFolders() (freed int64, err error) {
	folders, err := os.ReadDir(filepath.Join(s.home, "runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, folder := range folders {
		var id string
		found, err := s.read.row(`SELECT id FROM runs WHERE id = ? AND pruned`, folder.Name()).into(&id)
		if err != nil {
			return freed, err
		}
		if !found {
			continue
		}
		size := folderSize(s.Dir(id))
		if err := os.RemoveAll(s.Dir(id)); err != nil {
			return freed, fault.New(fault.Storage, "cannot remove %s: %w; make it writable and prune again", s.Dir(id), err)
		}
		freed += size
	}
	return freed, nil
}

// folderSize counts what it can read.
func folderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// removeStaleLocks clears the lock files of dead processes. A young one may be about to be locked.
func (s *Store) removeStaleLocks() error {
	locks, err := os.ReadDir(s.lockPath(""))
	for _, lock := range locks {
		if info, err := lock.Info(); err == nil && time.Since(info.ModTime()) > time.Hour && !s.alive(lock.Name()) {
			_ = os.Remove(s.lockPath(lock.Name())) // another process may have been quicker
		}
	}
	return err
}
