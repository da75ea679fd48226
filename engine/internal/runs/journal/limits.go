package journal

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/internal/fault"
)

// Limits are the caps in force for one request. Zero is off.
type Limits struct {
	Run, Daily, Session decimal.Decimal
	// Reserve is the part of each money cap that only reviewers may spend.
	Reserve                decimal.Decimal
	RunTokens, DailyTokens int64
	// Currency is USD when empty. USDRate is its units to a dollar.
	Currency string
	USDRate  decimal.Decimal
	// TimeZone names the zone in which a day ends. When empty, it is the one that the home first saw.
	TimeZone string
}

// CapError says that a request does not fit under a cap, even with no other in flight. Its kind is fault.Budget.
type CapError struct {
	// Setting is runBudget, dailyBudget, sessionBudget, runTokens or dailyTokens.
	Setting              string
	Limit, Spent, Needed decimal.Decimal
	// Unit is the currency, or "tokens".
	Unit string
	// RetryAt is the home's next midnight, if the request will fit then.
	RetryAt *time.Time
	// Reserve is finalReviewReserve if the request would fit but for that, else zero.
	Reserve decimal.Decimal
	// Unconverted is earlier spend, such as "3 CNY", that no rate turns into Unit, so that the cap cannot be checked.
	Unconverted string
}

// Error leaves it to the caller to say how the cap is raised, since only it knows where the cap was set.
func (e *CapError) Error() string {
	if e.Unconverted != "" {
		return fmt.Sprintf("%s is in %s, but %s was spent under it and no rate links the two; "+
			"change currency back, or set usdRate if the earlier currency was USD", e.Setting, e.Unit, e.Unconverted)
	}
	message := fmt.Sprintf("%s is %s %s, of which %s is spent", e.Setting, e.Limit, e.Unit, e.Spent.Round(8))
	if e.Needed.IsPositive() {
		message += fmt.Sprintf(", and the next request may take up to %s", e.Needed)
	}
	if e.Reserve.IsPositive() {
		message += fmt.Sprintf("; it would fit, but finalReviewReserve keeps %s for reviewers", e.Reserve)
	}
	return message
}

// Unwrap gives the error its kind.
func (e *CapError) Unwrap() error { return fault.New(fault.Budget, "%s", e.Error()) }

// gauge is one cap as one request meets it.
type gauge struct {
	setting, unit, unconverted          string
	limit, reserve, spent, held, needed decimal.Decimal
	daily                               bool
}

// gauges lists the caps that bind a request, those that no waiting will lift first.
func (c Limits) gauges(e entry, reviewer bool, run, session, day account) []gauge {
	var gauges []gauge
	needed := e.Prices.atMost(e.HeldInput, e.HeldOutput)
	free := e.Prices.Known && needed.IsZero()
	money := func(setting string, limit decimal.Decimal, a account, daily bool) {
		if free || !limit.IsPositive() {
			return
		}
		g := gauge{setting: setting, limit: limit, needed: needed, daily: daily}
		if !reviewer {
			g.reserve = c.Reserve
		}
		gauges = append(gauges, g.withMoney(a, e.denomination()))
	}
	count := func(setting string, limit int64, t tokens, daily bool) {
		if limit > 0 {
			gauges = append(gauges, gauge{
				setting: setting, unit: "tokens", daily: daily, limit: decimal.NewFromInt(limit),
				spent: decimal.NewFromInt(t.Spent), held: decimal.NewFromInt(t.Held),
				needed: decimal.NewFromInt(e.HeldInput + e.HeldOutput),
			})
		}
	}
	money("runBudget", c.Run, run, false)
	count("runTokens", c.RunTokens, run.Tokens, false)
	money("sessionBudget", c.Session, session, false)
	money("dailyBudget", c.Daily, day, true)
	if !e.Prices.Known {
		count("dailyTokens", c.DailyTokens, day.Unpriced, true)
	}
	return gauges
}

func (g gauge) withMoney(a account, in denomination) gauge {
	g.unit = in.Currency
	for _, p := range a.Money {
		spent, spentOK := p.convert(p.Spent, in)
		held, heldOK := p.convert(p.Held, in)
		if !spentOK || !heldOK {
			g.unconverted = fmt.Sprintf("%s %s", p.Spent.Add(p.Held), p.Currency)
		}
		g.spent, g.held = g.spent.Add(spent), g.held.Add(held)
	}
	return g
}

// fits says whether the request has room beside taken. A request of unknown price needs nothing that
// can be counted, but it stops too once costs that providers reported have used the cap up.
func (g gauge) fits(taken, reserve decimal.Decimal) bool {
	room := g.limit.Sub(reserve).Sub(taken)
	if g.needed.IsZero() {
		return taken.IsZero() || room.IsPositive()
	}
	return g.needed.LessThanOrEqual(room)
}

// admit returns the cap that refuses a request, or else whether holds leave it no room for now.
func admit(gauges []gauge, now time.Time) (refusal *CapError, crowded bool) {
	for _, g := range gauges {
		if g.unconverted != "" || !g.fits(g.spent, g.reserve) {
			return g.refusal(now), false
		}
		crowded = crowded || !g.fits(g.spent.Add(g.held), g.reserve)
	}
	return nil, crowded
}

func (g gauge) refusal(now time.Time) *CapError {
	e := &CapError{Setting: g.setting, Limit: g.limit, Spent: g.spent, Needed: g.needed, Unit: g.unit,
		Unconverted: g.unconverted}
	if g.unconverted == "" && g.fits(g.spent, decimal.Zero) {
		e.Reserve = g.reserve
	}
	if g.daily && g.fits(decimal.Zero, g.reserve) {
		e.RetryAt = new(midnight(now, 1))
	}
	return e
}
