package explore

import (
	"cmp"

	"github.com/shopspring/decimal"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
)

// maxPromptTokens bounds the prompts of one model's turns, added up.
const maxPromptTokens = 600_000

// allowance stops a job from looking further while the run's caps still have room for its answer.
func allowance(job agent.Job) func(run.Scope, dispatch.Size) (bool, error) {
	var sent int64
	return func(place run.Scope, last dispatch.Size) (bool, error) {
		sent += last.Tokens
		return run.Once(place, func() (bool, error) {
			if sent > maxPromptTokens {
				return true, nil
			}
			return halfSpent(place, job, last)
		})
	}
}

// halfSpent reports whether the run has used half of what a cap leaves beside one more request at its
// dearest. The other half is for the turns that are under way, and for the answers of the other models.
func halfSpent(place run.Scope, job agent.Job, last dispatch.Size) (bool, error) {
	record, err := place.Journal.Get(place.ID)
	if err != nil {
		return false, err
	}
	target, err := place.Config.Target(cmp.Or(last.ModelID, job.ModelID))
	if err != nil {
		return false, err
	}
	settings, spent := place.Config.Settings, record.Totals
	output := int64(cmp.Or(job.Params.MaxTokens, target.MaxTokens, settings.MaxOutputTokens))
	tokens := spent.Usage.Prompt() + spent.Usage.Output
	if settings.RunTokens > 0 && 2*tokens > settings.RunTokens-last.Tokens-output {
		return true, nil
	}
	budget := *cmp.Or(place.Budget, new(decimal.NewFromFloat(settings.RunBudget)))
	request := target.Prices.Input.Mul(decimal.NewFromInt(last.Tokens)).
		Add(target.Prices.Output.Mul(decimal.NewFromInt(output))).Shift(-6)
	return budget.IsPositive() && spent.Amount.Add(spent.Amount).GreaterThan(budget.Sub(request)), nil
}
