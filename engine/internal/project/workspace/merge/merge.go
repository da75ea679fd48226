// Package merge joins two edits of one text by git's rule: edits to the same or to neighbouring lines
// conflict, unless they are the same edit.
//
//	merged, ok := merge.Texts("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n") // "A\nb\nC\n", true
//
// It also tells whether a text that has been edited since still holds a change.
package merge

import (
	"slices"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

const byteOrderMark = "\uFEFF"

// Texts makes in base both the edits that lead to one and those that lead to other. A side that adds or
// drops the byte-order mark, or converts all line ends, has its way without a conflict.
func Texts(base, one, other string) (merged string, ok bool) { return texts(base, one, other, 1) }

// Closely is Texts, but lets edits to neighbouring lines stand side by side. That is too bold for a file to be written.
func Closely(base, one, other string) (merged string, ok bool) { return texts(base, one, other, 0) }

// texts wants the edits of the two sides to be a gap of so many lines apart.
func texts(base, one, other string, gap int) (merged string, ok bool) {
	switch {
	case one == base:
		return other, true
	case other == base || other == one:
		return one, true
	case strings.Contains(base, "\x00") || strings.Contains(one, "\x00") || strings.Contains(other, "\x00"):
		return "", false
	}
	mark := markOf(one)
	if mark == markOf(base) {
		mark = markOf(other)
	}
	ending := ""
	for _, sideEnding := range []string{endingOf(one), endingOf(other)} {
		if sideEnding != "" && sideEnding != endingOf(base) {
			ending = sideEnding
		}
	}
	lines, ok := mergeLines(linesOf(base, ending), linesOf(one, ending), linesOf(other, ending), gap)
	return mark + strings.Join(lines, ""), ok
}

func markOf(text string) string {
	if strings.HasPrefix(text, byteOrderMark) {
		return byteOrderMark
	}
	return ""
}

// endingOf returns the line end of a text that has only one kind.
func endingOf(text string) string {
	switch all, crlf := strings.Count(text, "\n"), strings.Count(text, "\r\n"); {
	case all > 0 && crlf == 0:
		return "\n"
	case all > 0 && crlf == all:
		return "\r\n"
	}
	return ""
}

// linesOf leaves out the byte-order mark, and gives each line the ending if there is one.
func linesOf(text, ending string) []string {
	text = strings.TrimPrefix(text, byteOrderMark)
	if ending != "" {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", ending)
	}
	return linediff.Split(text)
}

// side is one of the two edited texts, with the changes that are still to be merged.
type side struct {
	lines   []string
	changes []linediff.Change
}

// take removes the first count changes, and returns the side's version of base[start:end], in which they lie.
func (s *side) take(count int, base []string, start, end int) (lines []string) {
	for _, c := range s.changes[:count] {
		lines = append(lines, base[start:c.Start]...)
		lines = append(lines, s.lines[c.ReplStart:c.ReplEnd]...)
		start = c.End
	}
	s.changes = s.changes[count:]
	return append(lines, base[start:end]...)
}

func mergeLines(base, oneLines, otherLines []string, gap int) (merged []string, ok bool) {
	one := side{oneLines, changes(base, oneLines)}
	other := side{otherLines, changes(base, otherLines)}
	done := 0
	for len(one.changes)+len(other.changes) > 0 {
		if len(one.changes) == 0 || len(other.changes) > 0 && comesFirst(other.changes[0], one.changes[0]) {
			one, other = other, one
		}
		start := one.changes[0].Start
		end, inOne, inOther := region(one.changes, other.changes, gap)
		lines := one.take(inOne, base, start, end)
		rival := other.take(inOther, base, start, end)
		if inOther > 0 && !slices.Equal(lines, rival) {
			return nil, false
		}
		merged = append(append(merged, base[done:start]...), lines...)
		done = end
	}
	return append(merged, base[done:]...), true
}

func comesFirst(a, b linediff.Change) bool {
	return a.Start < b.Start || a.Start == b.Start && a.End < b.End
}

// region follows the changes of both sides from the first of one, for as long as they are less than gap apart.
// It returns where they end in the base, and how many each side has.
func region(one, other []linediff.Change, gap int) (end, inOne, inOther int) {
	end, inOne = one[0].End, 1
	joins := func(changes []linediff.Change) bool {
		// A change joins the region if it is near, or is added at the same place.
		return len(changes) > 0 && (changes[0].Start < end+gap || changes[0].End == one[0].Start)
	}
	for {
		switch {
		case joins(one[inOne:]):
			end, inOne = max(end, one[inOne].End), inOne+1
		case joins(other[inOther:]):
			end, inOther = max(end, other[inOther].End), inOther+1
		default:
			return end, inOne, inOther
		}
	}
}

// changes compares two texts, and moves each insertion or deletion as far down as it can go, as git does.
// Beside a repeated line it fits in several places, and two diffs that chose differently would make it twice.
func changes(a, b []string) []linediff.Change {
	var found []linediff.Change // the last change first
	for _, c := range slices.Backward(linediff.Changes(a, b)) {
		for {
			limit := len(a)
			if len(found) > 0 {
				limit = found[len(found)-1].Start
			}
			for c.End < limit && slidesDown(a, b, c) {
				c = linediff.Change{Start: c.Start + 1, End: c.End + 1,
					ReplStart: c.ReplStart + 1, ReplEnd: c.ReplEnd + 1}
			}
			if len(found) == 0 || c.End < limit {
				break
			}
			next := found[len(found)-1] // it has come to touch the next change, so the two are one
			c.End, c.ReplEnd = next.End, next.ReplEnd
			found = found[:len(found)-1]
		}
		found = append(found, c)
	}
	slices.Reverse(found)
	return found
}

func slidesDown(a, b []string, c linediff.Change) bool {
	return c.Start == c.End && b[c.ReplStart] == b[c.ReplEnd] || c.ReplStart == c.ReplEnd && a[c.Start] == a[c.End]
}
