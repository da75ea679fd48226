package runner

import (
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
)

const maxSearchBytes = 1000

// outcome is what a run must be to have an outcome of a query.
type outcome struct {
	statuses []journal.Status
	verdicts []string
	passed   *bool
	// notVerdicts and patches are checked on each run, since its row alone cannot tell them.
	notVerdicts, patches []string
}

var (
	done     = []journal.Status{journal.Done}
	failures = []string{"fail", "failed", "rejected"}
	outcomes = map[string]outcome{
		"":         {},
		"passed":   {statuses: done, passed: new(true)},
		"failed":   {statuses: done, verdicts: failures},
		"unproven": {statuses: done, passed: new(false), notVerdicts: append([]string{""}, failures...)},
		"running":  {statuses: []journal.Status{journal.Running}},
		"stopped": {statuses: []journal.Status{journal.Paused, journal.Interrupted, journal.Cancelled,
			journal.Errored}},
		"applied":   {patches: []string{api.PatchApplied}},
		"attention": {patches: []string{api.PatchConflict, api.PatchPartlyUndone, api.PatchUnfinished}},
	}
)

// Search returns a page of the runs that a query chooses.
func (r *Runner) Search(q api.RunQuery) (found api.FoundRuns, err error) {
	wanted, known := outcomes[q.Outcome]
	if !known {
		return found, fault.New(fault.Argument, "unknown outcome %.40q; use one of: %s", q.Outcome,
			strings.Join(slices.Sorted(maps.Keys(outcomes))[1:], ", "))
	}
	if len(q.Text) > maxSearchBytes {
		return found, fault.New(fault.Argument, "a search may be %d bytes long at most; use fewer words",
			maxSearchBytes)
	}
	store, err := r.Journal()
	if err != nil {
		return found, err
	}
	var records []journal.Run
	unfinished := r.unfinished()
	for record, err := range store.Search(journal.Query{
		Words: strings.Fields(strings.ToLower(q.Text)), Tool: q.Tool, Workspace: q.Workspace, Since: q.Since,
		Until: q.Until, BeforeID: q.Before,
		Statuses: wanted.statuses, Verdicts: wanted.verdicts, Passed: wanted.passed,
		HasWorkspace: wanted.patches != nil,
	}) {
		if err != nil {
			return found, err
		}
		if slices.Contains(wanted.notVerdicts, record.Verdict) || wanted.patches != nil &&
			!slices.Contains(wanted.patches, r.patchOf(record, unfinished).name) {
			continue
		}
		found.More = q.Limit > 0 && len(records) == q.Limit
		if found.More {
			break
		}
		records = append(records, record)
	}
	found.RunList = r.listOf(records)
	found.Tools, found.Workspaces, err = store.Used()
	return found, err
}
