package engine

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/admin"
	"triad/engine/internal/config"
	"triad/engine/internal/fault"
	"triad/handoff"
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
	failed, unsettled := false, false
	switch result := result.(type) {
	case *api.PipelineResult:
		checked := slices.ContainsFunc(result.Steps, func(s api.Step) bool { return config.Layer{Kind: s.Kind}.Checks() })
		failed, unsettled = result.Verdict == handoff.Fail, result.Verdict == handoff.Inconclusive || result.Verdict == handoff.Unreviewed && checked
	case *api.ReviewResult:
		failed, unsettled = result.Verdict == handoff.Fail, result.Verdict != handoff.Pass
	case *api.DoctorResult:
		failed = slices.ContainsFunc(result.Models, func(m api.ModelHealth) bool { return !m.OK })
	case *api.OrchestrateResult:
		failed, unsettled = result.Result.Verdict == api.VerdictFailed, result.Result.Verdict == api.VerdictBlocked
	case *api.DelegateResult:
		checked := len(result.Checks) > 0 || slices.ContainsFunc(result.Attempts, func(a api.Attempt) bool { return a.VerifierSessionID != "" })
		failed, unsettled = result.Accepted != nil && !*result.Accepted, result.Accepted == nil && checked
	}
	switch {
	case failed:
		return ExitFailed
	case unsettled:
		return ExitUnsettled
	default:
		return ExitPassed
	}
}
