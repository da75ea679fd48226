package engine

import "triad/engine/api"

// Runs lists up to limit runs, newest first, starting after the run whose id is before.
func (e *Engine) Runs(limit int, before string) (api.RunList, error) {
	return e.runner.List(limit, before)
}

// Graph returns a run's call graph as it is now, whichever process runs it.
func (e *Engine) Graph(runID string) (api.Graph, error) { return e.runner.Graph(runID) }

// Box returns what one box of a graph produced.
func (e *Engine) Box(runID, key string) (api.BoxDetail, error) { return e.runner.Box(runID, key) }

// Stats sums the spend of the last days, or of all for zero.
func (e *Engine) Stats(days int) (api.Stats, error) { return e.runner.Stats(days) }
