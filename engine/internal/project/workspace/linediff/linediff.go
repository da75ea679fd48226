// Package linediff compares texts by line, in time close to linear in their size.
package linediff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Change replaces the old lines [Start, End) with the new lines [ReplStart, ReplEnd).
type Change = lcs.Diff

const (
	// lcs stops searching after this many differences and calls what is left one change.
	searchDepth = 100
	// Each level of anchoring reads every line once, so the number of levels bounds the time.
	anchorLevels = 3
)

// Split cuts text into lines that keep their endings.
func Split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Changes lists, in order, what turns a into b.
func Changes(a, b []string) []Change {
	d := differ{a: a, b: b}
	d.compare(Change{End: len(a), ReplEnd: len(b)}, anchorLevels)
	return d.changes
}

type differ struct {
	a, b    []string
	changes []Change
}

func size(c Change) int { return c.End - c.Start + c.ReplEnd - c.ReplStart }

// compare cuts a large region at lines that both sides hold once, so that lcs gets pieces it can finish.
func (d *differ) compare(r Change, levels int) {
	r = d.trim(r)
	switch {
	case size(r) == 0:
	case r.Start == r.End || r.ReplStart == r.ReplEnd || size(r) == 2:
		d.changes = append(d.changes, r)
	case size(r) <= searchDepth || levels == 0:
		d.search(r)
	default:
		for _, p := range d.anchors(r) {
			d.compare(Change{Start: r.Start, End: p.a, ReplStart: r.ReplStart, ReplEnd: p.b}, levels-1)
			r.Start, r.ReplStart = p.a+1, p.b+1
		}
		d.compare(r, levels-1)
	}
}

func (d *differ) trim(r Change) Change {
	for r.Start < r.End && r.ReplStart < r.ReplEnd && d.a[r.Start] == d.b[r.ReplStart] {
		r.Start, r.ReplStart = r.Start+1, r.ReplStart+1
	}
	for r.Start < r.End && r.ReplStart < r.ReplEnd && d.a[r.End-1] == d.b[r.ReplEnd-1] {
		r.End, r.ReplEnd = r.End-1, r.ReplEnd-1
	}
	return r
}

// search runs lcs, and again on whatever it left unfinished, for as long as that makes progress.
func (d *differ) search(r Change) {
	for _, c := range lcs.DiffLines(d.a[r.Start:r.End], d.b[r.ReplStart:r.ReplEnd]) {
		c.Start, c.End = r.Start+c.Start, r.Start+c.End
		c.ReplStart, c.ReplEnd = r.ReplStart+c.ReplStart, r.ReplStart+c.ReplEnd
		if size(c) > searchDepth && size(c) < size(r) {
			d.compare(c, 0)
		} else {
			d.changes = append(d.changes, c)
		}
	}
}

// pair is the place of one line on both sides.
type pair struct{ a, b int }

// anchors returns the longest ordered run of lines that occur exactly once on each side of r.
func (d *differ) anchors(r Change) []pair {
	const unseen, repeated = -1, -2
	first := make(map[string]int, r.End-r.Start)
	partner := make([]int, r.End-r.Start)
	for i, line := range d.a[r.Start:r.End] {
		if at, ok := first[line]; ok {
			partner[at], partner[i] = repeated, repeated
		} else {
			first[line], partner[i] = i, unseen
		}
	}
	for j := r.ReplStart; j < r.ReplEnd; j++ {
		if at, ok := first[d.b[j]]; ok && partner[at] == unseen {
			partner[at] = j
		} else if ok {
			partner[at] = repeated
		}
	}
	unique := make([]pair, 0, len(partner))
	for i, j := range partner {
		if j >= 0 {
			unique = append(unique, pair{r.Start + i, j})
		}
	}
	return longestRising(unique)
}

// longestRising returns the longest subsequence whose b rises.
func longestRising(pairs []pair) []pair {
	tails := make([]int, 0, len(pairs)) // tails[n] ends the best run of length n+1
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].b > p.b })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	run := make([]pair, len(tails))
	for n := len(run) - 1; n >= 0; n-- {
		run[n] = pairs[tails[n]]
		if n > 0 {
			tails[n-1] = previous[tails[n]]
		}
	}
	return run
}
