package engine

import (
	"time"

	"triad/engine/api"
)

// Prune drops the detail of old runs. It keeps the ledger, and whatever can be resumed or undone.
func (e *Engine) Prune(olderThan time.Duration) (api.Pruned, error) {
	store, err := e.runner.Journal()
	if err != nil {
		return api.Pruned{}, err
	}
	pruned, err := store.Prune(olderThan)
	return api.Pruned(pruned), err
}
