package git

import (
	"cmp"
	"slices"
	"strings"
)

// A line that more deleted files than this hold says nothing of where a file came from.
// Leaving it out keeps the search linear.
const maxHolders = 8

// pairRenames turns an added and a deleted file into one change where they share half their text.
func pairRenames(changes []*change) []*change {
	var added, deleted []*change
	for _, c := range changes {
		if c.before.mode == "" && c.newText != "" && c.skip == "" {
			added = append(added, c)
		} else if c.after.mode == "" && c.oldText != "" {
			deleted = append(deleted, c)
		}
	}
	if len(added) == 0 || len(deleted) == 0 {
		return changes
	}
	moved := map[*change]bool{}
	rename := func(from, to *change) {
		if !moved[from] && to.oldPath == "" {
			moved[from] = true
			to.oldPath, to.before, to.oldText = from.path, from.before, from.oldText
			if from.skip == skipSecret { // a secret under a new name is still one
				to.skip = skipSecret
			}
		}
	}
	identical := map[string][]*change{}
	for _, from := range deleted {
		identical[from.oldText] = append(identical[from.oldText], from)
	}
	for _, to := range added {
		if same := identical[to.newText]; len(same) > 0 {
			rename(same[0], to)
			identical[to.newText] = same[1:]
		}
	}
	for _, l := range likenesses(deleted, added) {
		rename(l.from, l.to)
	}
	return slices.DeleteFunc(changes, func(c *change) bool { return moved[c] })
}

type likeness struct {
	from, to *change
	share    float64
}

// likenesses returns the pairs that are at least half alike, the closest first.
func likenesses(deleted, added []*change) []likeness {
	type holder struct{ file, bytes int }
	holders := map[string][]holder{}
	for i, from := range deleted {
		for line, bytes := range lineBytes(from.oldText) {
			holders[line] = append(holders[line], holder{i, bytes})
		}
	}
	var pairs []likeness
	for _, to := range added {
		shared := map[int]int{}
		for line, bytes := range lineBytes(to.newText) {
			if len(holders[line]) > maxHolders {
				continue
			}
			for _, h := range holders[line] {
				shared[h.file] += min(bytes, h.bytes)
			}
		}
		for i, bytes := range shared {
			if share := float64(bytes) / float64(max(len(deleted[i].oldText), len(to.newText))); share >= 0.5 {
				pairs = append(pairs, likeness{deleted[i], to, share})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b likeness) int {
		return cmp.Or(cmp.Compare(b.share, a.share), strings.Compare(a.from.path, b.from.path),
			strings.Compare(a.to.path, b.to.path))
	})
	return pairs
}

// lineBytes counts the bytes that each distinct line takes up in text.
func lineBytes(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[strings.TrimRight(line, "\r\n")] += len(line)
	}
	return counts
}
