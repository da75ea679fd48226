package engine

import (
	"time"

	"triad/engine/api"
)

// Prune drops the detail of old runs. It keeps the ledger, whatever can be resumed or undone, and the
// runs that those build on.
func (e *Engine) Prune(olderThan time.Duration) (api.Pruned, error) {
	report, err := e.PruneWith(api.PruneOptions{OlderThan: olderThan})
	return report.Pruned, err
}

// PruneWith is Prune with all of its options, and names the runs.
func (e *Engine) PruneWith(options api.PruneOptions) (api.PruneReport, error) {
	return e.runner.Prune(options)
}
