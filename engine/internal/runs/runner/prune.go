package runner

import (
	"triad/engine/api"
	"triad/engine/internal/runs/journal"
)

// Prune drops the detail of old runs. A run whose patch is unfinished always stays, as only it can settle that.
func (r *Runner) Prune(options api.PruneOptions) (api.PruneReport, error) {
	store, err := r.Journal()
	if err != nil {
		return api.PruneReport{}, err
	}
	unfinished := r.unfinished()
	pruned, err := store.Prune(journal.PruneOptions{OlderThan: options.OlderThan, DryRun: options.DryRun, Keep: func(id string) bool {
		record, err := store.Get(id)
		patch := r.patchOf(record, unfinished)
		return err != nil || patch.name == api.PatchUnfinished || patch.inWorkspace() && !options.Applied
	}})
	return api.PruneReport{
		Pruned: api.Pruned{Runs: len(pruned.RunIDs), Bytes: pruned.Bytes}, RunIDs: append([]string{}, pruned.RunIDs...), DryRun: options.DryRun,
	}, err
}
