package journal

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"triad/engine/internal/fault"
)

func noise(seed string, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(seed))).Read(data) // it cannot fail
	return data
}

// diskUse is the size of the database with its log.
func diskUse(s *Store) (size int64) {
	files, _ := filepath.Glob(s.path() + "*")
	for _, file := range files {
		size += folderSize(file)
	}
	return size
}

func expectStep(t *testing.T, s *Store, runID, key string, want []byte) {
	t.Helper()
	got, found, err := s.Step(runID, key)
	check(t, err)
	if !found || !bytes.Equal(got, want) {
		t.Fatalf("step %s has %d bytes, and they are not the %d stored", key, len(got), len(want))
	}
}

func TestAValueOfAnySizeComesBack(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	for _, size := range []int{0, 1, chunkedFrom - 1, chunkedFrom, longestChunk, longestChunk + 1, 5 * longestChunk, 1} {
		for key, value := range map[string][]byte{"noise": noise("", size), "zeros": make([]byte, size)} {
			check(t, owner.PutStep(key, value))
			expectStep(t, s, id, key, value)
		}
	}
}

func TestSimilarValuesShareTheirChunksUntilTheLastIsPruned(t *testing.T) {
	s := open(t, t.TempDir())
	value, ids := noise("", 1<<20), []string{}
	for i := range 10 {
		id, owner := start(t, s)
		value = slices.Insert(value, i*100_000, 'x')
		check(t, owner.PutStep("file", value))
		check(t, owner.Finish(Ending{Status: Done}))
		ids = append(ids, id)
	}
	size, err := storedSize(s.read, ids)
	check(t, err)
	equal(t, size < 5<<18, true)

	_, err = s.Prune(PruneOptions{Keep: func(id string) bool { return id == ids[9] }})
	check(t, err)
	expectStep(t, s, ids[9], "file", value)
	pruned, err := s.Prune(PruneOptions{})
	check(t, err)
	equal(t, pruned.Bytes/1024, int64(len(value))/1024)
	equal(t, diskUse(s) < 1<<18, true)
}

func TestAMissingChunkIsDamageAndNoShorterValue(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	check(t, owner.PutStep("file", noise("", 1<<17)))
	execute(t, s.path(), `DELETE FROM chunks WHERE id = 2`)
	_, _, err := s.Step(id, "file")
	wantFault(t, err, fault.Storage, "damaged")
}

func TestAnAnswerThatDidNotFitIsStoredByTheNextClaim(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	answer := noise("", 1<<16)
	holds := []*Held{reserve(t, owner, dollarHold(), Limits{}), reserve(t, owner, dollarHold(), Limits{})}
	limitPages := func(count string) {
		check(t, s.write(func(tx *statements) error { return tx.exec(`PRAGMA max_page_count = ` + count) }))
	}
	limitPages("1")
	for i, held := range holds {
		_, err := held.Settle(Settlement{StepKey: fmt.Sprint(i), StepValue: answer})
		wantFault(t, err, fault.Storage, "disk is full")
	}
	equal(t, len(s.Unsaved(id)), 2)
	limitPages("100000")
	check(t, owner.PutStep("1", []byte("asked again elsewhere")))
	check(t, owner.Finish(Ending{Status: Errored}))

	_, _, err := s.Claim(id, nil)
	check(t, err)
	expectStep(t, s, id, "0", answer)
	expectStep(t, s, id, "1", []byte("asked again elsewhere"))
	equal(t, len(s.Unsaved(id)), 0)
}
