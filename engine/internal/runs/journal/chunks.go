package journal

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"
)

// Each edit of a file stores that file's old bytes again, and so do the run's saved change and the runs
// that follow it. So large values are cut into chunks, and a chunk is stored once. The cuts depend on the
// content and not on the offset, so that values which share a stretch share its chunks wherever it lies.
const (
	// chunkedFrom is the size of the smallest value that is cut.
	chunkedFrom                 = 32 << 10
	shortestChunk, longestChunk = 2 << 10, 64 << 10
	// A chunk ends where the top cutBits of a rolling hash are zero, which is after 6 KiB on average.
	cutBits = 12
)

// byteWeights feed the rolling hash. Other weights would cut elsewhere, which only costs space.
var byteWeights = sync.OnceValue(func() *[256]uint64 {
	var weights [256]uint64
	random := rand.NewPCG(1, 1)
	for i := range weights {
		weights[i] = random.Uint64()
	}
	return &weights
})

func chunksOf(value []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		weights := byteWeights()
		start := 0
		hash := uint64(0)
		for i, b := range value {
			hash = hash<<1 + weights[b]
			length := i + 1 - start
			if length >= shortestChunk && hash>>(64-cutBits) == 0 || length == longestChunk || i+1 == len(value) {
				if !yield(value[start : i+1]) {
					return
				}
				start = i + 1
			}
		}
	}
}

// putValue stores a value in the steps or the blobs of a run.
func putValue(tx *statements, table, runID, name string, value []byte) error {
	insert := `INSERT OR REPLACE INTO ` + table + ` VALUES (?, ?, ?, ?)`
	if len(value) < chunkedFrom {
		return tx.exec(insert, runID, name, value, nil)
	}
	var ids []int64
	for chunk := range chunksOf(value) {
		id, err := putChunk(tx, chunk)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}
	if err := tx.exec(`INSERT OR IGNORE INTO chunk_uses SELECT value, ? FROM json_each(?)`, runID,
		record{ids}); err != nil {
		return err
	}
	return tx.exec(insert, runID, name, nil, record{ids})
}

func putChunk(tx *statements, chunk []byte) (id int64, err error) {
	hash := sha256.Sum256(chunk)
	found, err := tx.row(`SELECT id FROM chunks WHERE hash = ?`, hash[:]).into(&id)
	if err == nil && !found {
		_, err = tx.row(`INSERT INTO chunks (hash, value) VALUES (?, ?) RETURNING id`, hash[:], chunk).into(&id)
	}
	return id, err
}

// getValue reads the value that putValue stored under a name. It is one query, so a prune cannot come between its
// parts.
func getValue(q *statements, table, nameColumn, runID, name string) (value []byte, found bool, err error) {
	err = q.each(func(rows *sql.Rows) error {
		var part sql.RawBytes
		var missing bool
		if err := rows.Scan(&part, &missing); err != nil {
			return err
		}
		if missing {
			return fmt.Errorf("%w: a part of %q of run %s is missing", errDamaged, name, runID)
		}
		value = append(value, part...)
		found = true
		return nil
	}, `SELECT coalesce(chunks.value, stored.value), part.value NOT NULL AND chunks.id IS NULL FROM `+table+` AS stored
		LEFT JOIN json_each(stored.chunks) AS part LEFT JOIN chunks ON chunks.id = part.value
		WHERE stored.run_id = ? AND stored.`+nameColumn+` = ? ORDER BY part.rowid`, runID, name)
	return value, found, err
}
