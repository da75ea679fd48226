package runner

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/api"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
)

// Settings returns the file's settings or, while it is broken, the defaults: runs can then still be
// listed, read and cancelled.
func (r *Runner) Settings() config.Settings {
	settings, err := r.Configs.Settings()
	if err != nil {
		return config.DefaultSettings()
	}
	return settings
}

// Record returns what the journal knows of a run.
func (r *Runner) Record(id string) (journal.Run, error) {
	_, record, err := r.find(id)
	return record, err
}

// List returns the newest runs before the one named.
func (r *Runner) List(limit int, before string) (api.RunList, error) {
	store, err := r.Journal()
	if err != nil {
		return api.RunList{}, err
	}
	records, err := store.List(limit, before)
	return r.listOf(records), err
}

func (r *Runner) listOf(records []journal.Run) api.RunList {
	unfinished := r.unfinished()
	list := api.RunList{Runs: r.summaries(records...)}
	for i, record := range records {
		patch := r.patchOf(record, unfinished)
		list.Runs[i].Patch, list.Runs[i].PatchNote = patch.name, patch.note
	}
	for _, u := range unfinished {
		list.Warnings = append(list.Warnings, r.describe(u))
	}
	return list
}

func (r *Runner) summaries(records ...journal.Run) []api.RunSummary {
	summaries := make([]api.RunSummary, len(records))
	for i, record := range records {
		summaries[i] = api.RunSummary{
			RunID: record.ID, ParentRunID: record.Parent, Tool: record.Tool, Status: string(record.Status),
			Title: record.Title, Created: record.Created, Cost: r.Spend(record.Totals).Cost,
		}
		if record.Status == journal.Done {
			summaries[i].Verdict = record.Verdict
			summaries[i].Unproven = record.Verdict == api.VerdictPassed && !record.Passed
		}
	}
	return summaries
}

// Graph returns a run's call graph.
func (r *Runner) Graph(id string) (api.Graph, error) {
	store, record, err := r.find(id)
	if err != nil {
		return api.Graph{}, err
	}
	nodes, err := store.Nodes(record.ID)
	if err != nil {
		return api.Graph{}, err
	}
	totals, childAt, err := spendByBox(store, record.ID)
	patch := r.patchOf(record, r.unfinished())
	graph := api.Graph{
		RunSummary: r.summaries(record)[0], Workspace: record.Workspace, Usage: record.Totals.Usage,
		Error: ErrorOf(record), Actions: append(runActions(record), r.patchActions(record, patch)...),
		Boxes: make([]api.Box, len(nodes)),
	}
	graph.Patch, graph.PatchNote = patch.name, patch.note
	if slices.Contains(graph.Actions, "apply") {
		saved, unreadable := r.peekChange(record)
		graph.AppliesAccepted = unreadable == nil && isAccepted(record, saved)
	}
	graph.OwnCap = r.ownCap(record)
	for i, node := range nodes {
		if node.Ended.IsZero() && record.Status == journal.Running {
			node.Ended = time.Now()
		} else if node.Ended.IsZero() {
			node.Status, node.Ended = run.Stopped, node.Started
		}
		graph.Boxes[i] = api.Box{
			Key: node.Key, Parent: node.Parent, After: node.After, Rework: node.Rework, Kind: node.Kind,
			Name:  node.Name,
			Model: node.Model, Status: node.Status, Ms: node.Ended.Sub(node.Started).Milliseconds(),
			RunID: childAt[node.Key].ID, Calls: totals[node.Key].Calls, Spend: r.Spend(totals[node.Key]),
		}
		if child := childAt[node.Key]; child.Status == journal.Done && child.Verdict != "" {
			graph.Boxes[i].Status = child.Verdict
		}
	}
	return graph, err
}

// spendByBox gives a box that stands for a child run all that the child has spent, and finds that child.
func spendByBox(store *journal.Store, id string) (totals map[string]journal.Totals, childAt map[string]journal.Run,
	_ error) {
	totals, err := store.NodeTotals(id)
	if err != nil {
		return nil, nil, err
	}
	children, err := store.Children(id)
	childAt = map[string]journal.Run{}
	for _, child := range children {
		totals[child.Place], childAt[child.Place] = child.Totals, child
	}
	return totals, childAt, err
}

// ownCap returns the run's own budget, if that has paused it and runBudget leaves room for a higher one.
func (r *Runner) ownCap(record journal.Run) *json.Number {
	limit := decimal.NewFromFloat(r.Settings().RunBudget)
	if record.Status != journal.Paused || record.Budget == nil ||
		!strings.Contains(record.ErrorMessage, "runBudget is ") ||
		limit.IsPositive() && !record.Budget.LessThan(limit) {
		return nil
	}
	return number(record.Budget)
}

func runActions(record journal.Run) []string {
	switch record.Status {
	case journal.Running:
		return []string{"cancel"}
	case journal.Paused, journal.Interrupted:
		return []string{"resume", "cancel"}
	case journal.Cancelled, journal.Errored:
		return []string{"resume"}
	}
	return []string{}
}

func (r *Runner) patchActions(record journal.Run, patch patchState) []string {
	_, missing := os.Stat(record.Workspace) // a bench removes the copies that its runs worked in
	switch {
	case record.Status == journal.Running || missing != nil:
	case patch.name == api.PatchApplied:
		return []string{"undo"}
	case patch.inWorkspace():
		return []string{"apply", "undo"}
	case r.checkEditable("apply", record) == nil:
		return []string{"apply"}
	}
	return nil
}

// Box returns what one box produced, with its newest requests.
func (r *Runner) Box(id, key string) (detail api.BoxDetail, err error) {
	store, record, err := r.find(id)
	if err != nil {
		return detail, err
	}
	node, err := store.Node(record.ID, key)
	if err == nil && len(node.Detail) > 0 {
		err = json.Unmarshal(node.Detail, &detail)
	}
	limit := r.Settings().HistoryLimit
	if err != nil || limit == 0 {
		return detail, err
	}
	requests, err := store.Requests(record.ID, key, limit)
	for _, q := range requests {
		detail.Requests = append(detail.Requests, api.Request{
			ModelID: q.ModelID, Model: q.Model, Endpoint: q.Endpoint, State: string(q.State), Started: q.Started,
			Ms:    q.Ms,
			Usage: q.Usage, Cost: number(q.Cost), Currency: q.Currency, CostSource: q.CostSource,
			PriceDate: q.Prices.Date, Estimated: q.Estimated, Failure: q.Failure,
		})
	}
	return detail, err
}

func number(amount *decimal.Decimal) *json.Number {
	if amount == nil {
		return nil
	}
	return new(json.Number(amount.String()))
}

// Prune drops the detail of old runs. A run whose patch is unfinished always stays, as only it can settle that.
func (r *Runner) Prune(options api.PruneOptions) (api.PruneReport, error) {
	store, err := r.Journal()
	if err != nil {
		return api.PruneReport{}, err
	}
	unfinished := r.unfinished()
	keep := func(id string) bool {
		record, err := store.Get(id)
		parent, _ := store.Get(record.Parent) // most runs have none
		awaited := record.Parent != "" && parent.Status != journal.Done
		patch := r.patchOf(record, unfinished)
		return err != nil || awaited || patch.name == api.PatchUnfinished || patch.written && !options.Applied
	}
	pruned, err := store.Prune(journal.PruneOptions{OlderThan: options.OlderThan, DryRun: options.DryRun, Keep: keep})
	return api.PruneReport{
		Pruned: api.Pruned{Runs: len(pruned.RunIDs), Bytes: pruned.Bytes},
		RunIDs: append([]string{}, pruned.RunIDs...), DryRun: options.DryRun,
	}, err
}
