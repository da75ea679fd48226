package workspace

import (
	"cmp"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

// StillApplied returns an applied changeset as the workspace holds it now, with the user's later edits
// on both of its sides. A file in which those edits meet the change is the user's own, and is left out.
func (w *Workspace) StillApplied(cs Changeset) Changeset {
	var standing Changeset
	for _, e := range cs {
		now, err := w.load(e.Path, MaxFileBytes)
		switch {
		case err != nil:
		case now.equal(e.after()):
			standing = append(standing, e)
		case now.exists && e.Existed && !e.Deleted:
			if without, ok := mergeEdits(string(e.New), string(e.Old), string(now.data)); ok {
				e.Old, e.New = []byte(without), now.data
				standing = append(standing, e)
			}
		}
	}
	return standing
}

// mergeEdits makes in base both the edits that lead to one and those that lead to other, unless they share a line.
func mergeEdits(base, one, other string) (merged string, ok bool) {
	type edit struct {
		start, end int
		lines      []string
	}
	var edits []edit
	baseLines := linediff.Split(base)
	for _, side := range [][]string{linediff.Split(one), linediff.Split(other)} {
		for _, c := range linediff.Changes(baseLines, side) {
			edits = append(edits, edit{c.Start, c.End, side[c.ReplStart:c.ReplEnd]})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var lines []string
	done := 0
	for i, e := range edits {
		if e.start < done || i > 0 && e.start == edits[i-1].start && e.end == edits[i-1].end {
			return "", false
		}
		lines, done = append(append(lines, baseLines[done:e.start]...), e.lines...), e.end
	}
	return strings.Join(append(lines, baseLines[done:]...), ""), true
}
