package runner

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/api"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/config"
)

// Stats sums the last days, or all of them for zero.
func (r *Runner) Stats(days int) (api.Stats, error) {
	store, err := r.Journal()
	if err != nil {
		return api.Stats{}, err
	}
	settings := r.Settings()
	sums, err := store.Stats(days, r.denomination())
	if err != nil {
		return api.Stats{}, err
	}
	stats := api.Stats{
		Day: sums.Now.Format(time.DateOnly), TimeZone: sums.Now.Location().String(),
		Total: r.Spend(sums.Total), Today: r.Spend(sums.Today),
		DailyBudget: settings.DailyBudget, RunBudget: settings.RunBudget,
		Days: []api.NamedSpend{}, Models: []api.NamedSpend{},
		Runs: sums.Runs, Passed: r.summaries(sums.Passed...), CostPerPass: number(sums.CostPerPass),
	}
	for _, day := range sums.Days {
		stats.Days = append(stats.Days, r.namedSpend(day.Day, day.Totals))
	}
	for _, model := range sums.Models {
		stats.Models = append(stats.Models, r.namedSpend(model.Endpoint+"/"+model.Model, model.Totals))
	}
	stats.Changes, err = r.changeStats(store, days)
	return stats, err
}

func (r *Runner) namedSpend(name string, totals journal.Totals) api.NamedSpend {
	return api.NamedSpend{Name: name, Calls: totals.Calls, Spend: r.Spend(totals)}
}

// denomination is the currency and the time zone in which spend is summed.
func (r *Runner) denomination() journal.Limits {
	settings := r.Settings()
	return journal.Limits{
		Currency: settings.Currency, USDRate: decimal.NewFromFloat(settings.USDRate), TimeZone: settings.TimeZone,
	}
}

// changeStats leaves out the delegations of a bench, which are no work of the user's.
func (r *Runner) changeStats(store *journal.Store, days int) (stats api.ChangeStats, _ error) {
	caps := r.denomination()
	runs, err := store.ChangeRuns(days, caps, []string{"team_delegate", "agent_delegate", "agent_orchestrate"})
	if err != nil {
		return stats, err
	}
	cfg, err := r.Configs.Load()
	if err != nil {
		cfg = &config.Config{} // a broken config must not hide the history
	}
	byModel, byProject, batches := changeRows{}, changeRows{}, acceptedTasks{}
	var working, verifying journal.Sum
	for _, change := range runs {
		accepted, applier := change.Passed, change.Run
		if change.Parent != "" {
			applier, _ = store.Get(change.Parent) // no run's record is ever deleted
			if applier.Tool == api.BenchTool {
				continue
			}
			accepted = slices.Contains(batches.of(r, applier), change.ID)
		}
		accepted = accepted && applier.ErrorKind == ""
		undone := accepted && r.isUndone(applier)
		project := cmp.Or(cfg.Project(change.Workspace).Path, change.Workspace)
		for i, worker := range change.Workers {
			madeIt := i == len(change.Workers)-1
			byModel.add(worker.Endpoint+"/"+worker.Model, worker, madeIt && accepted, madeIt && undone)
			byProject.add(project, worker, madeIt && accepted, madeIt && undone)
		}
		working.Add(change.Working)
		verifying.Add(change.Verifying)
	}
	stats = api.ChangeStats{
		ByModel: r.listRows(byModel, caps), ByProject: r.listRows(byProject, caps),
		Workers: r.Spend(working.In(caps)), Verifying: r.Spend(verifying.In(caps)),
	}
	stats.AtMainPrices = atMainPrices(cfg, working.In(caps))
	return stats, nil
}

// acceptedTasks holds, by a batch's id, the runs whose work it accepted. A task's own verdict is not the last
// word: its work may have clashed with the others', or they may have mended the failures that it left.
type acceptedTasks map[string][]string

func (known acceptedTasks) of(r *Runner, batch journal.Run) []string {
	ids, isKnown := known[batch.ID]
	if isKnown {
		return ids
	}
	var result api.DelegateResult
	stored, _ := r.storedResult(batch)
	_ = json.Unmarshal(stored, &result) // a batch without a result has accepted nothing
	for _, task := range result.Tasks {
		if task.Accepted != nil && *task.Accepted {
			ids = append(ids, task.RunID)
		}
	}
	known[batch.ID] = ids
	return ids
}

func (r *Runner) isUndone(record journal.Run) bool {
	state := r.patchOf(record, nil).name
	return state == api.PatchUndone || state == api.PatchPartlyUndone
}

// atMainPrices is nil where no worker has worked, or the main model has no known price.
func atMainPrices(cfg *config.Config, working journal.Totals) *api.Estimate {
	main, err := cfg.Target(cfg.Settings.MainModelID)
	if err != nil || !main.Prices.Known || working.Calls == 0 {
		return nil
	}
	amount := journal.Prices(main.Prices).Of(working.Usage)
	return &api.Estimate{ModelID: main.ID, EstimatedAmount: *number(&amount), Currency: working.Currency}
}

type changeRow struct {
	api.ChangeSpend
	spend journal.Sum
}

type changeRows map[string]*changeRow

func (rows changeRows) add(name string, worker journal.Worker, accepted, undone bool) {
	if rows[name] == nil {
		rows[name] = &changeRow{ChangeSpend: api.ChangeSpend{Name: name}}
	}
	row := rows[name]
	row.Attempts += worker.Attempts
	row.spend.Add(worker.Spend)
	if accepted {
		row.Accepted++
	}
	if undone {
		row.Undone++
	}
}

// listRows puts the row with the most attempts first.
func (r *Runner) listRows(rows changeRows, caps journal.Limits) []api.ChangeSpend {
	list := []api.ChangeSpend{}
	for _, row := range rows {
		totals := row.spend.In(caps)
		row.Cost = r.Spend(totals).Cost
		if row.Accepted > 0 && totals.KnownCalls > 0 {
			row.CostPerAccepted = number(new(totals.Amount.DivRound(decimal.NewFromInt(int64(row.Accepted)), 8)))
		}
		list = append(list, row.ChangeSpend)
	}
	slices.SortFunc(list, func(a, b api.ChangeSpend) int {
		return cmp.Or(cmp.Compare(b.Attempts, a.Attempts), cmp.Compare(a.Name, b.Name))
	})
	return list
}
