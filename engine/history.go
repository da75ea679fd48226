package engine

import (
	"triad/engine/api"
)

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

// Search lists the runs that a query chooses.
func (e *Engine) Search(query api.RunQuery) (api.FoundRuns, error) { return e.runner.Search(query) }

// Brief returns a run's whole task, and the runs that it is linked to.
func (e *Engine) Brief(runID string) (api.Brief, error) { return e.runner.Brief(runID) }

// Transcript returns the answers that the model of one box has given so far.
func (e *Engine) Transcript(runID, key string) ([]api.Turn, error) {
	return e.runner.Transcript(runID, key)
}

// Outputs returns the output of the commands in one box or, without a key, in the whole run.
func (e *Engine) Outputs(runID, key string) ([]api.CommandOutput, error) {
	return e.runner.Outputs(runID, key)
}

// ChangeSpends says, for each model, what its changes have cost in the last days, or in all for zero.
func (e *Engine) ChangeSpends(days int) ([]api.ChangeSpend, error) {
	stats, err := e.Stats(days)
	return stats.Changes.ByModel, err
}

// Prune drops the detail of old runs. It keeps the ledger, whatever can be resumed or undone, and the
// runs that those build on.
func (e *Engine) Prune(options api.PruneOptions) (api.PruneReport, error) {
	return e.runner.Prune(options)
}
