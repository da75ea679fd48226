package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

const dollar = "USD"

// changeCurrency keeps what the caps and the user's own prices are worth, by converting each one that
// the edit does not set itself. It adds the caps to values.
func (c *change) changeCurrency(values spec, rescale bool) error {
	old := c.before.Settings
	currency := strings.ToUpper(values.text("currency"))
	if _, given := values["currency"]; given && currency == "" {
		currency = DefaultSettings().Currency
	}
	if cmp.Or(currency, old.Currency) == old.Currency {
		return c.correctRate(values, rescale)
	}
	if len(currency) != len(dollar) {
		return nil // validation refuses what is no code
	}
	from, to := rateOf(old.Currency, old.USDRate), decimal.NewFromInt(1)
	if currency != dollar {
		to = rateOf(currency, givenRate(values, old))
	}
	if _, given := values["usdRate"]; !given && old.Currency != dollar {
		values["usdRate"] = nil // it was the rate of the old currency
	}
	switch {
	case from.IsPositive() && to.IsPositive():
		return c.convert(values, currency, to.Div(from))
	case !c.before.hasPrices():
		c.note("The caps keep their numbers, which now count in %s.", currency)
		return nil
	case !from.IsPositive():
		return problem("settings.usdRate", "the prices and caps are in %[1]s and cannot be converted; "+
			"first save how many %[1]s make a US dollar", old.Currency)
	}
	return problem("settings.usdRate", "give it together with the currency, as the number of %s to a US dollar, "+
		"so that the prices and caps can be converted; "+
		"without it they would only be relabelled", currency)
}

// correctRate converts the amounts again if the user says that they came from the old rate. They may as
// well have been typed in the currency itself, so nothing is converted unasked.
func (c *change) correctRate(values spec, rescale bool) error {
	old := c.before.Settings
	from := rateOf(old.Currency, old.USDRate)
	to := rateOf(old.Currency, givenRate(values, old))
	switch {
	case !from.IsPositive() || !to.IsPositive() || from.Equal(to):
	case rescale:
		return c.convert(values, old.Currency, to.Div(from))
	default:
		c.note("The caps and your own prices keep their numbers in %s; "+
			"only the catalogue's prices follow the new rate.", old.Currency)
	}
	return nil
}

func rateOf(currency string, usdRate float64) decimal.Decimal {
	if currency == dollar {
		return decimal.NewFromInt(1)
	}
	return decimal.NewFromFloat(usdRate)
}

// givenRate is the rate for a new currency: the edit's, or one that was set beforehand under the dollar.
func givenRate(values spec, old Settings) float64 {
	if _, given := values["usdRate"]; !given && old.Currency == dollar {
		return old.USDRate
	}
	if rate, err := strconv.ParseFloat(values.text("usdRate"), 64); err == nil && rate > 0 && rate <= 1e9 {
		return rate
	}
	return 0
}

// hasPrices reports whether any model is known to cost money.
func (c *Config) hasPrices() bool {
	return slices.ContainsFunc(c.Models, func(m Model) bool {
		t, err := c.Target(m.ID)
		return err == nil && t.Prices.Known && t.Prices.Input.Add(t.Prices.Output).IsPositive()
	})
}

func (c *change) convert(values spec, currency string, factor decimal.Decimal) error {
	// Six digits keep the figures readable, and never round a cap down to zero, which would switch it off.
	times := func(amount float64) float64 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(decimal.NewFromFloat(amount).Mul(factor).InexactFloat64(),
			'g', 6, 64), 64)
		return rounded
	}
	var converted []string
	s := c.before.Settings
	caps := map[string]float64{"runBudget": s.RunBudget, "dailyBudget": s.DailyBudget, "sessionBudget": s.SessionBudget,
		"finalReviewReserve": s.FinalReviewReserve}
	for _, name := range slices.Sorted(maps.Keys(caps)) {
		if _, given := values[name]; !given && caps[name] > 0 {
			values[name] = times(caps[name])
			converted = append(converted, name+" to "+textOf(values[name]))
		}
	}
	for _, m := range c.before.Models {
		prices := spec{}
		for name, price := range map[string]*float64{"inputPrice": m.InputPrice, "outputPrice": m.OutputPrice,
			"cacheReadPrice": m.CacheReadPrice, "cacheWritePrice": m.CacheWritePrice} {
			if price != nil && *price > 0 {
				prices[name] = times(*price)
			}
		}
		if len(prices) == 0 {
			continue
		}
		if err := c.upsert(models, m.ID, prices); err != nil {
			return err
		}
		converted = append(converted, "the prices of "+strconv.Quote(m.ID))
	}
	if len(converted) > 0 {
		c.note("Converted into %s, at %s to one %s: %s.", currency, textOf(times(1)), s.Currency,
			strings.Join(converted, ", "))
	}
	return nil
}

// noteLostPrices tells of the models that the money caps covered before the edit, and no longer do.
func (c *change) noteLostPrices(after *Config) {
	if c.before == nil {
		return
	}
	var lost []string
	for _, m := range after.Models {
		if now, err := after.Target(m.ID); err == nil && !now.Prices.Known {
			if was, err := c.before.Target(m.ID); err == nil && was.Prices.Known {
				lost = append(lost, m.ID)
			}
		}
	}
	if len(lost) > 0 {
		c.note("The price of %s is now unknown, so the money caps no longer cover it.", strings.Join(lost, ", "))
	}
}
