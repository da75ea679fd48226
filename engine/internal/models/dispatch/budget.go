package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/config"
)

// hold takes a hold for the target, under the caps that the file has at this moment.
func (x *exchange) hold(ctx context.Context, hold journal.Hold) (*journal.Held, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	settings, err := x.Configs.Settings()
	if err != nil {
		return nil, err
	}
	if err := Affordable(x.target, x.account.Budget, settings); err != nil {
		return nil, err
	}
	// The run's prices were worked out in the currency of its config, so they are recorded in it.
	if settings.Currency != x.account.Config.Settings.Currency {
		return nil, &Pause{Cause: fault.New(fault.Budget,
			"the currency changed to %s during the run; resume it to go on at the new prices", settings.Currency)}
	}
	hold.Node, hold.Reviewer = x.account.Box, x.call.Reviewer
	hold.ModelID, hold.Model, hold.Endpoint = x.target.ID, x.target.Name, x.target.EndpointID
	held, err := x.account.Owner.Reserve(ctx, hold, capsOf(settings, x.account.Budget))
	if err == nil && x.target.Program != nil {
		err = held.CountLaunch(settings.DailyCLIRuns)
		if err != nil {
			err = cmp.Or(held.Release(string(fault.Budget)), err)
		}
	}
	if capped, ok := errors.AsType[*journal.CapError](err); ok {
		return nil, &Pause{RetryAt: capped.RetryAt,
			Cause: fault.New(fault.Budget, "model %q: %w. %s", x.target.ID, capped, x.wayOn(capped, settings))}
	}
	return held, err
}

// timeLeft is the longest that a request can wait and run, and so how far ahead its prices can lie.
func timeLeft(ctx context.Context) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return time.Until(deadline)
	}
	return 7 * 24 * time.Hour
}

// Affordable refuses a model of unknown price under a cap that its user asked for by name: such a
// cap could not be kept.
func Affordable(target config.Target, budget *decimal.Decimal, settings config.Settings) error {
	if target.Prices.Known || budget == nil && settings.SessionBudget == 0 {
		return nil
	}
	name := "budget"
	if budget == nil {
		name = "sessionBudget"
	}
	return fault.New(fault.Budget,
		"the price of model %q is unknown, so %s could not hold; set the model's inputPrice and "+
			"outputPrice in config.yaml (0 is free), or drop %s", target.ID, name, name)
}

func capsOf(settings config.Settings, budget *decimal.Decimal) journal.Limits {
	caps := journal.Limits{
		Run:         decimal.NewFromFloat(settings.RunBudget),
		Daily:       decimal.NewFromFloat(settings.DailyBudget),
		Session:     decimal.NewFromFloat(settings.SessionBudget),
		Reserve:     decimal.NewFromFloat(settings.FinalReviewReserve),
		RunTokens:   settings.RunTokens,
		DailyTokens: settings.DailyTokens,
		Currency:    settings.Currency,
		TimeZone:    settings.TimeZone,
		USDRate:     decimal.NewFromFloat(settings.USDRate),
	}
	if budget != nil && (caps.Run.IsZero() || budget.LessThan(caps.Run)) {
		caps.Run = *budget
	}
	return caps
}

// wayOn says what would let a paused run go on.
func (x *exchange) wayOn(capped *journal.CapError, settings config.Settings) string {
	if capped.Unconverted != "" {
		return "Then resume the run"
	}
	ownBudget := capped.Setting == "runBudget" &&
		!capsOf(settings, x.account.Budget).Run.Equal(decimal.NewFromFloat(settings.RunBudget))
	if ownBudget {
		return "This run has a budget of its own: resume it with a higher `budget`"
	}
	way := fmt.Sprintf("Raise settings.%s in %s and resume the run", capped.Setting, x.Configs.Path())
	if capped.RetryAt != nil {
		way += ", or resume it tomorrow"
	}
	return way
}
