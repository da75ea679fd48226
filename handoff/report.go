package handoff

// Report is how an agent ends a stage. All of it is the model's own claim.
type Report struct {
	Status   string `json:"status"`
	Summary  string `json:"summary"`
	Evidence string `json:"evidence,omitempty"`
	// Findings are worth knowing; Blocking must be mended before the work can be accepted.
	Findings []string `json:"findings,omitempty"`
	Blocking []string `json:"blocking,omitempty"`
	// Unresolved are open questions, and NeededFiles the files that the agent needs leave to change.
	Unresolved  []string `json:"unresolved,omitempty"`
	NeededFiles []string `json:"neededFiles,omitempty"`
}
