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
