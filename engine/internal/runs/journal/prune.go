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

// PruneOptions choose the runs that Prune takes.
type PruneOptions struct {
	// OlderThan is the least time since a run last changed.
	OlderThan time.Duration
	// Keep, if set, spares a run that would go.
	Keep func(runID string) bool
	// DryRun only reports what would go.
	DryRun bool
}

// Pruned is what Prune removed.
type Pruned struct {
	// RunIDs are the runs, newest first.
	RunIDs []string
	// Bytes counts the stored values and the files.
	Bytes int64
}

const (
	prunable = `status = 'done' AND NOT pruned AND updated <= ?`
	// pruneBatch runs and vacuumBatch pages keep each transaction short, since other processes wait for it.
	pruneBatch  = 32
	vacuumBatch = `1024`

	// The statements below take a JSON array of run ids.
	ofRuns = ` run_id IN (SELECT value FROM json_each(?1))`
	// onlyTheirs holds for a chunk that no other run uses.
	onlyTheirs = ` id IN (SELECT chunk_id FROM chunk_uses WHERE` + ofRuns + `)
		AND NOT EXISTS (SELECT 1 FROM chunk_uses WHERE chunk_id = chunks.id AND NOT` + ofRuns + `)`
)

// runParts are the rows that go with a run, in the order in which they must.
var runParts = []struct{ rows, size string }{
	{`chunks WHERE` + onlyTheirs, `length(value)`},
	{`chunk_uses WHERE` + ofRuns, `0`},
	{`blobs WHERE` + ofRuns, `length(value)`},
	{`steps WHERE` + ofRuns, `length(value)`},
	{`nodes WHERE` + ofRuns, `length(detail)`},
}

// Prune drops the input, steps, nodes, result and folder of done runs, unless a run that stays builds on
// them, and gives their space back to the disk. Their records and the ledger stay.
func (s *Store) Prune(options PruneOptions) (Pruned, error) {
	cutoff := s.now().Add(-options.OlderThan).UnixMilli()
	ids, err := s.chooseToPrune(cutoff, options.Keep)
	if err != nil {
		return Pruned{}, s.explain(err)
	}
	if options.DryRun {
		size, err := storedSize(s.read, ids)
		for _, id := range ids {
			size += folderSize(s.Dir(id))
		}
		return Pruned{ids, size}, s.explain(err)
	}
	var total Pruned
	for batch := range slices.Chunk(ids, pruneBatch) {
		var pruned Pruned
		err := s.write(func(tx *statements) (err error) {
			pruned, err = pruneRuns(tx, batch, cutoff)
			return err
		})
		if err != nil {
			return total, err
		}
		total = Pruned{append(total.RunIDs, pruned.RunIDs...), total.Bytes + pruned.Bytes}
	}
	// The folders go first, since shrinking the database takes some room of its own.
	freed, err := s.removePrunedFolders()
	total.Bytes += freed
	return total, s.explain(errors.Join(err, s.shrink(), s.removeStaleLocks()))
}

// chooseToPrune goes from the newest run to the oldest, since a run is free to go only if all that build on it go.
func (s *Store) chooseToPrune(cutoff int64, keep func(string) bool) (ids []string, _ error) {
	old, err := collect(s.read, oneText, `SELECT id FROM runs WHERE `+prunable+` ORDER BY id DESC`, cutoff)
	if err != nil {
		return nil, err
	}
	chosen := map[string]bool{}
	for _, id := range old {
		followers, err := collect(s.read, oneText, `SELECT run_id FROM priors WHERE prior_id = ?`, id)
		if err != nil {
			return nil, err
		}
		needed := slices.ContainsFunc(followers, func(follower string) bool { return !chosen[follower] })
		if !needed && (keep == nil || !keep(id)) {
			ids = append(ids, id)
			chosen[id] = true
		}
	}
	return ids, nil
}

func storedSize(q *statements, ids []string) (total int64, _ error) {
	for _, part := range runParts {
		var size int64
		if _, err := q.row(`SELECT coalesce(sum(`+part.size+`), 0) FROM `+part.rows,
			record{ids}).into(&size); err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

func pruneRuns(tx *statements, ids []string, cutoff int64) (pruned Pruned, err error) {
	for _, id := range ids {
		// Since the run was chosen, an apply may have begun, or a new run may have named it as its prior.
		found, err := tx.row(`UPDATE runs SET pruned = 1, error_kind = '', error_message = '' WHERE `+prunable+`
			AND id = ?
			AND NOT EXISTS (SELECT 1 FROM priors WHERE prior_id = runs.id) RETURNING id`, cutoff, id).into(&id)
		if err == nil && found {
			pruned.RunIDs = append(pruned.RunIDs, id)
			err = tx.exec(`DELETE FROM priors WHERE run_id = ?`, id)
		}
		if err != nil {
			return pruned, err
		}
	}
	pruned.Bytes, err = storedSize(tx, pruned.RunIDs)
	if err != nil {
		return pruned, err
	}
	for _, part := range runParts {
		if err := tx.exec(`DELETE FROM `+part.rows, record{pruned.RunIDs}); err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

// shrink cuts the free pages off the database, and empties its log, which other processes would keep at its size.
func (s *Store) shrink() error {
	for before, free := 0, -1; free != 0 && free != before; {
		before = free
		err := s.write(func(tx *statements) error {
			err := tx.exec(`PRAGMA incremental_vacuum(` + vacuumBatch + `)`)
			if err == nil {
				_, err = tx.row(`PRAGMA freelist_count`).into(&free)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	_, err := s.writer.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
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
			return freed, fault.New(fault.Storage, "cannot remove %s: %w; make it writable and prune again",
				s.Dir(id), err)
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
