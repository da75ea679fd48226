package render

import (
	"sort"

	"triad/engine/api"
	"triad/engine/internal/clip"
)

// Shorten cuts a result's long texts, all to the same length: the longest with which it fits. What
// a manager must see whole, such as findings and constraints, is never cut, so it may still not fit.
func (s Style) Shorten(result api.Result, limit int) {
	texts := cuttable(result)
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

func cuttable(result api.Result) (texts []*string) {
	evidence := func(changes *api.Changes, checks []api.Check) {
		texts = append(texts, &changes.Diff)
		for i := range checks {
			texts = append(texts, &checks[i].Tail)
		}
	}
	switch result := result.(type) {
	case *api.PipelineResult:
		texts = append(texts, &result.Product)
	case *api.DelegateResult:
		evidence(&result.Changes, result.Checks)
		texts = append(texts, &result.Output)
		for i := range result.Attempts {
			texts = append(texts, &result.Attempts[i].Feedback)
		}
	case *api.OrchestrateResult:
		evidence(&result.Result.Changes, result.Result.Checks)
		texts = append(texts, excerpts(&result.Result)...)
	}
	return texts
}

func excerpts(result *api.Orchestration) (texts []*string) {
	for _, phases := range result.Phases {
		for i := range phases {
			texts = append(texts, &phases[i].Summary)
		}
	}
	h := result.Handoff
	for _, reports := range []api.Items[api.StageReport]{h.Vision, h.Explore, h.Research, h.Impl, h.Test, h.Review, h.Scribe} {
		for i := range reports {
			texts = append(texts, &reports[i].Summary, &reports[i].Evidence, &reports[i].Commands)
		}
	}
	return texts
}
