package render

import (
	"sort"

	"triad/engine/api"
	"triad/engine/internal/text/clip"
)

// Shorten cuts a result's long texts, all to the same length: the longest with which it fits. What
// a manager must see whole, such as findings and constraints, is never cut, so it may still not fit.
func (s Style) Shorten(result api.Result, limit int) {
	texts := FactsOf(result).longTexts
	whole := make([]string, len(texts))
	for i, text := range texts {
		whole[i] = *text
	}
	cutTo := func(length int) {
		for i, text := range texts {
			*text = clip.Middle(whole[i], length)
		}
	}
	tooLong := sort.Search(limit, func(length int) bool {
		cutTo(length)
		return s.Size(result) > limit
	})
	const shortest = 80 // less says nothing
	cutTo(max(tooLong-1, shortest))
}

// briefBytes is the size that a brief result keeps to where it can.
const briefBytes = 1500

// Brief empties a result's long texts. A change to many files, or one that mends many tests, also
// keeps only the first of their names if that brings it within briefBytes.
func (s Style) Brief(result api.Result) {
	facts := FactsOf(result)
	for _, text := range facts.longTexts {
		*text = ""
	}
	files, fixed := facts.Changes.Files, facts.proof.Fixed
	tooLongWith := func(names int) bool {
		facts.Changes.Files, facts.proof.Fixed = files[:min(names, len(files))], fixed[:min(names, len(fixed))]
		return s.Size(result) > briefBytes
	}
	all := max(len(files), len(fixed))
	if fitting := sort.Search(all+1, tooLongWith) - 1; fitting >= 0 {
		tooLongWith(fitting)
	} else {
		tooLongWith(all)
	}
}
