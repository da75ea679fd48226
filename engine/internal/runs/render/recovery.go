package render

import "triad/engine/api"

// AppliedAdvice is an orchestration's suggestion while its change is in the workspace.
const AppliedAdvice = "The change is applied; tri_job undo takes it back. Decide whether the task is complete."

// UpdateRecovery makes an orchestration's advice agree with an apply or an undo that came after its run.
// A result of the first release, which has no proof, stays as that release gave it.
func UpdateRecovery(result *api.Orchestration) {
	if result.Proof == nil {
		return
	}
	switch result.Changes.State {
	case api.PatchApplied:
		result.Recovery.SafeToRetry, result.Recovery.Suggestion = false, AppliedAdvice
	case api.PatchUndone:
		result.Recovery.SafeToRetry, result.Recovery.Suggestion = true, "The change was taken back; tri_job apply writes it again."
	}
}
