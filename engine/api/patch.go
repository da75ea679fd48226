package api

import "time"

// The states of a run's patch. One that nobody has tried to apply has none.
const (
	PatchApplied = "applied"
	PatchUndone  = "undone"
	// PatchPartlyUndone is left by an undo that kept the files which had been edited since the apply.
	PatchPartlyUndone = "partly-undone"
	// PatchConflict says that the last apply wrote nothing, because the project had moved on.
	PatchConflict = "conflict"
	// PatchUnfinished is left by an apply or undo that was cut short and could not be taken back.
	PatchUnfinished = "unfinished"
)

// UnsavedAnswer is an answer that was paid for, and that the journal could not store.
type UnsavedAnswer struct {
	Place   string `json:"place"`
	ModelID string `json:"modelId"`
	// Text is what the model said, followed by a line for each tool that it called.
	Text string `json:"text"`
}

// PruneOptions choose what a prune takes.
type PruneOptions struct {
	OlderThan time.Duration
	// Applied takes runs whose patch is applied too. They can then no longer be undone.
	Applied bool
	// DryRun only reports what would go.
	DryRun bool
}

// PruneReport is what a prune removed or, in a dry run, would remove.
type PruneReport struct {
	Pruned
	// RunIDs are those runs, newest first.
	RunIDs []string `json:"runIds"`
	DryRun bool     `json:"dryRun,omitempty"`
}
