package merge

import (
	"sort"
	"strings"
	"unicode"

	"triad/engine/internal/project/workspace/linediff"
)

// Found counts the hunks of a change by what a text shows of them.
type Found struct {
	// In have new lines in the text, and Out old ones. A hunk can be both.
	In, Out int
	// Rewritten have lines of neither side, and the text cannot tell from which one their author began.
	Rewritten int
}

// Find looks in now for the change from old to changed. Older are other versions from before that change: a hunk
// is also out where the text has gone back to one of them. Line ends and byte-order marks do not count.
func Find(old, changed, now string, older ...string) (found Found) {
	after, current := linesOf(changed, "\n"), linesOf(now, "\n")
	since, before := changes(after, current), newVersion(old, after, current)
	for _, hunk := range before.hunks {
		has := untouched(since, hunk.ReplStart, hunk.ReplEnd, before.lines[hunk.Start:hunk.End], after)
		lacks := before.stands(hunk)
		switch {
		case has && !lacks:
			found.In++
		case lacks && !has:
			found.Out++
		default:
			someNew := anyUntouched(since, hunk.ReplStart, hunk.ReplEnd, after)
			found.addEdited(someNew && !has, anyUntouched(before.since, hunk.Start, hunk.End, before.lines) && !lacks)
		}
	}
	if len(before.hunks) == 0 {
		found.Rewritten++ // only line ends have changed, so no line shows it
	}
	for _, text := range older {
		if found.In == 0 && found.Rewritten > 0 && newVersion(text, after, current).standsUnder(before.hunks) {
			return Found{Out: found.Out + found.Rewritten}
		}
	}
	return found
}

// addEdited counts a hunk of which neither side stands whole, by the single lines that do.
func (f *Found) addEdited(someNew, someOld bool) {
	if someNew {
		f.In++
	}
	if someOld {
		f.Out++
	} else {
		f.Rewritten++
	}
}

// anyUntouched passes over blank lines and lone brackets, which any other edit may bring too.
func anyUntouched(edits []linediff.Change, start, end int, lines []string) bool {
	for i := start; i < end; i++ {
		if strings.ContainsFunc(lines[i], unicode.IsLetter) && untouched(edits, i, i+1, nil, lines) {
			return true
		}
	}
	return false
}

// version is a text from before a change, compared with the changed text and with the present one.
type version struct {
	lines, after []string
	hunks, since []linediff.Change
}

func newVersion(text string, after, current []string) version {
	lines := linesOf(text, "\n")
	return version{lines, after, changes(lines, after), changes(lines, current)}
}

// stands reports whether the present text has this version's side of one of its hunks.
func (v version) stands(hunk linediff.Change) bool {
	return untouched(v.since, hunk.Start, hunk.End, v.after[hunk.ReplStart:hunk.ReplEnd], v.lines)
}

// standsUnder reports whether the present text is this version wherever the hunks of a later one lie.
func (v version) standsUnder(later []linediff.Change) bool {
	own := v.hunks
	for _, hunk := range later {
		for len(own) > 0 && own[0].ReplEnd < hunk.ReplStart {
			own = own[1:]
		}
		if len(own) == 0 || own[0].ReplStart > hunk.ReplEnd || !v.stands(own[0]) {
			return false
		}
	}
	return true
}

// untouched reports whether edits have left lines[start:end] alone. An empty range is the gap that the
// missing lines would fill. It is untouched if nothing was added at any place where they would fit.
func untouched(edits []linediff.Change, start, end int, missing, lines []string) bool {
	from := start
	for start == end && from > 0 && start-from < len(missing) && lines[from-1] == missing[len(missing)-1-(start-from)] {
		from--
	}
	first := sort.Search(len(edits), func(i int) bool { return edits[i].End >= from })
	for _, e := range edits[first:] {
		switch {
		case e.Start > end:
			return true
		case start == end && e.ReplEnd-e.ReplStart > e.End-e.Start, start < end && e.Start < end && e.End > start:
			return false
		}
	}
	return true
}
