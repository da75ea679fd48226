package journal

import (
	"cmp"
	"strings"

	"github.com/shopspring/decimal"

	"triad/adapters"
)

const dollar = "USD"

func dollars() denomination { return denomination{dollar, decimal.NewFromInt(1)} }

func (c Limits) denomination() denomination {
	currency := strings.ToUpper(strings.TrimSpace(c.Currency))
	if currency == "" || currency == dollar {
		return dollars()
	}
	return denomination{currency, c.USDRate}
}

func perMillion(price decimal.Decimal, tokens int64) decimal.Decimal {
	return price.Mul(decimal.New(tokens, -6))
}

// Of prices tokens.
func (p Prices) Of(u adapters.Usage) decimal.Decimal {
	return decimal.Sum(perMillion(p.Input, u.Input), perMillion(p.CacheRead, u.CacheRead),
		perMillion(p.CacheWrite, u.CacheWrite), perMillion(p.Output, u.Output))
}

// atMost prices tokens of which it is not known how the cache will treat them.
func (p Prices) atMost(input, output int64) decimal.Decimal {
	if !p.Known {
		return decimal.Decimal{}
	}
	return perMillion(decimal.Max(p.Input, p.CacheWrite, p.CacheRead), input).Add(perMillion(p.Output, output))
}

// plausible keeps a provider's absurd count from lowering a total, whether by its sign or by overflow.
func plausible(count int64) int64 { return min(max(count, 0), 1e12) }

// reportedCost reads a provider's figure, unless it is absurd or cannot be stated in the currency.
func reportedCost(costUSD string, to denomination) (_ decimal.Decimal, ok bool) {
	const longest = 64
	if len(costUSD) > longest {
		return decimal.Decimal{}, false
	}
	cost, err := decimal.NewFromString(costUSD)
	if err != nil || cost.IsNegative() || cost.Exponent() < -longest || cost.Exponent() > 6 || to.Rate.IsZero() {
		return decimal.Decimal{}, false
	}
	return cost.Mul(to.Rate), true
}

// settled is the entry once s is known. What the provider did not report is taken from the hold.
func (e entry) settled(s Settlement) entry {
	var usage adapters.Usage
	if u := s.Usage; u != nil {
		usage = adapters.Usage{Input: plausible(u.Input), CacheRead: plausible(u.CacheRead),
			CacheWrite: plausible(u.CacheWrite), Output: plausible(u.Output)}
		e.Usage = &usage
	}
	e.State, e.Failure, e.Estimated = Settled, s.Failure, s.Usage == nil || s.Partial
	var input, output int64
	if e.Estimated && usage.Prompt() == 0 {
		input = cmp.Or(plausible(s.EstimatedInput), e.HeldInput)
	}
	if e.Estimated && usage.Output == 0 {
		output = cmp.Or(plausible(s.EstimatedOutput), e.HeldOutput)
	}
	e.EstimatedTokens = input + output
	if s.Prices != nil {
		e.heldAt, e.Prices = new(e.Prices), *s.Prices
	}
	if cost, ok := reportedCost(s.CostUSD, e.denomination()); ok {
		e.Cost, e.CostSource = &cost, "provider"
	} else if e.Prices.Known {
		e.Cost = new(e.Prices.Of(usage).Add(e.Prices.atMost(input, output)))
		e.CostSource = e.Prices.Source
	}
	return e
}

func (e entry) released(failure string) entry {
	e.State, e.Failure, e.Cost = Released, failure, &decimal.Decimal{}
	return e
}

// hold is what the entry adds to an account while in flight, for sign 1, or takes off again, for -1.
func (e entry) hold(sign int64) account {
	input, output := sign*e.HeldInput, sign*e.HeldOutput
	a := account{
		Holds:  int(sign),
		Tokens: tokens{Held: input + output},
		Money: []currencyTotal{{denomination: e.denomination(),
			Held: cmp.Or(e.heldAt, &e.Prices).atMost(input, output)}},
	}
	if !e.Prices.Known {
		a.Unpriced = a.Tokens
	}
	return a
}

// spend is what the entry adds to an account for good.
func (e entry) spend() account {
	if e.State != Settled {
		return account{}
	}
	a := account{Calls: 1, Money: []currencyTotal{{denomination: e.denomination()}}}
	if e.Usage != nil {
		a.Usage = *e.Usage
	}
	a.Tokens.Spent = a.Usage.Input + a.Usage.CacheWrite + a.Usage.Output + e.EstimatedTokens
	if !e.Prices.Known {
		a.Unpriced = a.Tokens
	}
	if e.Estimated {
		a.Estimated = 1
	}
	if e.Cost != nil {
		a.Money[0].Spent, a.Money[0].Calls = *e.Cost, 1
	}
	return a
}
