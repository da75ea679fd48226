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

const (
	// briefBytes is the size that a brief result keeps to where it can.
	briefBytes = 1500
	// namesBytes is the room for names in a result that is past that size without any.
	namesBytes = 300
)

// Brief empties a result's long texts. A change to many files, or one that mends many tests, also
// keeps only the first of their names.
func (s Style) Brief(result api.Result) {
	facts := FactsOf(result)
	for _, text := range facts.longTexts {
		*text = ""
	}
	whole, longest := make([][]string, len(facts.names)), 0
	for i, names := range facts.names {
		whole[i], longest = *names, max(longest, len(*names))
	}
	sizeWith := func(count int) int {
		for i, names := range facts.names {
			*names = whole[i][:min(count, len(whole[i]))]
		}
		return s.Size(result)
	}
	limit := briefBytes
	if least := sizeWith(0); least > limit {
		limit = least + namesBytes
	}
	sizeWith(sort.Search(longest+1, func(count int) bool { return sizeWith(count) > limit }) - 1)
}
