package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"triad/engine/api"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/settings/config"
)

const (
	// leastGap is the fewest tasks that one model must win, losing none, for the sign test to tell two apart.
	leastGap = 6
	// enoughTasks makes that gap a fifth of the sample.
	enoughTasks = 5 * leastGap
)

// report sums a result's trials, and chooses a model.
func report(result *api.BenchResult, models []string, cfg *config.Config) {
	most := 0
	for _, model := range models {
		row := sum(model, result.Trials, cfg.Settings.Currency)
		result.Models = append(result.Models, row)
		most = max(most, row.Tried)
	}
	if most == 0 {
		return
	}
	result.Choice = choose(result.Models, result.Trials)
	if result.Choice != nil {
		result.Choice.Config = configLines(result.Choice.Model, cfg)
		result.Notes = cautions(result.Models[slices.Index(models, result.Choice.Model)])
	}
	if most < enoughTasks {
		result.Notes = append(result.Notes, tooSmall(most))
	}
	result.Notes = append(result.Notes,
		"A model is told only the commit's message, so a terse message lowers every score.",
		"A public repository's history may be in a model's training data, which raises its score.")
}

func tooSmall(tasks int) string {
	limit := fmt.Sprintf("one model must get %d more right than another to be told from it", leastGap)
	if tasks < leastGap {
		limit = "no two models can be told apart"
	}
	return fmt.Sprintf("The sample is too small to rank close models. With %s, %s. "+
		"Give --tasks %d or more for a firmer answer.", render.Count(tasks, "task"), limit, enoughTasks)
}

// cautions say what speaks against the chosen model, since the choice goes by right results alone.
func cautions(chosen api.BenchModel) (notes []string) {
	if chosen.AcceptedWrong > 0 {
		notes = append(notes, fmt.Sprintf("triad accepted %s of %s, so read what it delivers.",
			render.Count(chosen.AcceptedWrong, "wrong change"), chosen.Model))
	}
	if 2*chosen.RightNotAccepted > chosen.Right {
		notes = append(notes, fmt.Sprintf("triad did not accept most of the right changes of %s, "+
			"so in real work it would often need its fallback.", chosen.Model))
	}
	return notes
}

func sum(model string, trials []api.BenchTrial, currency string) api.BenchModel {
	row := api.BenchModel{Model: model, Cost: api.Cost{Currency: currency}}
	var spent decimal.Decimal
	var costs, times []float64
	for _, trial := range trials {
		if trial.Model != model {
			continue
		}
		row.Tried++
		row.Right += count(trial.Right)
		row.Accepted += count(trial.Accepted)
		row.AcceptedWrong += count(trial.Accepted && !trial.Right)
		row.RightNotAccepted += count(trial.Right && !trial.Accepted)
		row.Seconds += trial.Seconds
		row.Cost.UnknownCalls += trial.Cost.UnknownCalls
		row.Cost.EstimatedCalls += trial.Cost.EstimatedCalls
		spent = spent.Add(amountOf(trial.Cost.Amount))
		costs = append(costs, amountOf(trial.Cost.Amount).InexactFloat64())
		times = append(times, trial.Seconds)
	}
	row.Seconds = math.Round(row.Seconds*1000) / 1000
	if row.Cost.UnknownCalls == 0 || spent.IsPositive() {
		row.Cost.Amount = new(json.Number(spent.String()))
	}
	row.Intervals = api.BenchIntervals{
		Right:            wilson(row.Right, row.Tried),
		AcceptedWrong:    wilson(row.AcceptedWrong, row.Accepted),
		RightNotAccepted: wilson(row.RightNotAccepted, row.Right),
		SecondsPerTask:   meanInterval(times),
	}
	if row.Cost.UnknownCalls == 0 && row.Right > 0 {
		row.CostPerRight = new(json.Number(spent.DivRound(decimal.NewFromInt(int64(row.Right)), 8).String()))
		row.Intervals.CostPerRight = perSuccessInterval(costs, row.Right)
	}
	return row
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func amountOf(number *json.Number) decimal.Decimal {
	if number == nil {
		return decimal.Zero
	}
	amount, _ := decimal.NewFromString(number.String()) // the ledger wrote it
	return amount
}

// choose returns nil if no model got anything right. A model of unknown price is chosen only if it is the best.
func choose(rows []api.BenchModel, trials []api.BenchTrial) *api.BenchChoice {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row api.BenchModel) bool { return row.Right == 0 })
	if len(rows) == 0 {
		return nil
	}
	byShare := func(a, b api.BenchModel) int { return cmp.Compare(a.Right*b.Tried, b.Right*a.Tried) }
	best := slices.MaxFunc(rows, byShare)
	rows = slices.DeleteFunc(rows, func(row api.BenchModel) bool {
		return row.CostPerRight == nil || isWorse(row.Model, best.Model, trials)
	})
	if len(rows) == 0 {
		return &api.BenchChoice{Model: best.Model, Best: best.Model}
	}
	cheapest := slices.MinFunc(rows, func(a, b api.BenchModel) int {
		return cmp.Or(amountOf(a.CostPerRight).Cmp(amountOf(b.CostPerRight)), byShare(b, a))
	})
	return &api.BenchChoice{Model: cheapest.Model, Best: best.Model}
}

// isWorse compares two models at the 5% level, on the tasks that only one of them got right.
func isWorse(model, best string, trials []api.BenchTrial) bool {
	bestRight := map[string]bool{}
	for _, trial := range trials {
		if trial.Model == best {
			bestRight[trial.Commit] = trial.Right
		}
	}
	wins, losses := 0, 0
	for _, trial := range trials {
		if right, tried := bestRight[trial.Commit]; tried && trial.Model == model {
			wins += count(trial.Right && !right)
			losses += count(!trial.Right && right)
		}
	}
	return signTest(wins, losses) < 0.05
}

// configLines sets the worker's model where the file decides it now.
func configLines(model string, cfg *config.Config) string {
	if i := slices.IndexFunc(cfg.Roles, isWorker); i >= 0 && cfg.Roles[i].ModelID != "" {
		return fmt.Sprintf("roles:\n  - name: worker\n    modelId: %q\n", model)
	}
	return fmt.Sprintf("settings:\n  workerModelId: %q\n", model)
}
