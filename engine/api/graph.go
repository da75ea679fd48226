package api

import "triad/handoff"

// BoxDetail is what one box of a run's call graph produced.
type BoxDetail struct {
	Text   string          `json:"text,omitempty"`
	Issues []handoff.Issue `json:"issues,omitempty"`
	Checks []Check         `json:"checks,omitempty"`
	Diff   string          `json:"diff,omitempty"`
	Error  string          `json:"error,omitempty"`
}
