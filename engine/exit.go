package engine

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/tools/admin"
)

// The command line's exit statuses.
const (
	// ExitPassed is also for work that is done with no check asked for.
	ExitPassed = 0
	ExitFailed = 1
	// ExitUsage is for bad usage or a bad config.
	ExitUsage = 2
	// ExitUnsettled is for work that is inconclusive, paused or unfinished.
	ExitUnsettled = 3
)

func exitStatus(result any) (exit int, isError bool) {
	switch result := result.(type) {
	case api.Refusal:
		if kind := fault.Kind(result.Error.Kind); kind == fault.Capacity || kind == fault.Internal {
			return ExitUnsettled, true
		}
		return ExitUsage, true
	case admin.Validation:
		if !result.Valid {
			return ExitUsage, true
		}
	case api.Result:
		info := result.Info()
		if info.Status == api.StatusDone && info.Error == nil {
			return exitOfVerdict(result), false
		}
		if info.Error != nil && slices.Contains([]fault.Kind{fault.Argument, fault.Config, fault.Sandbox}, fault.Kind(info.Error.Kind)) {
			return ExitUsage, true
		}
		return ExitUnsettled, info.Status == api.StatusError || info.Status == api.StatusDone
	}
	return ExitPassed, false
}

func exitOfVerdict(result api.Result) int {
	switch facts := render.FactsOf(result); {
	case facts.Failed:
		return ExitFailed
	case facts.Unsettled:
		return ExitUnsettled
	default:
		return ExitPassed
	}
}
