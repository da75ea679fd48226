package catalog

import (
	"encoding/json"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"
	"github.com/shopspring/decimal"
)

// Where a price comes from.
const (
	FromConfig    = "config"
	FromCatalogue = "catalogue"
	FromFeed      = "feed"
	Free          = "free"
)

// catwalkDate is the day of the catwalk release in go.mod.
const catwalkDate = "2026-08-19"

// staleAfter is the age past which prices are worth a warning.
const staleAfter = 60 * day

// Prices are for a million tokens. The amounts mean nothing unless Known is set.
type Prices struct {
	Input      decimal.Decimal `json:"input"`
	Output     decimal.Decimal `json:"output"`
	CacheRead  decimal.Decimal `json:"cacheRead"`
	CacheWrite decimal.Decimal `json:"cacheWrite"`
	Known      bool            `json:"known"`
	Source     string          `json:"source,omitempty"`
	// Date is the day on which a list gave these prices. The user's own have none.
	Date string `json:"priceDate,omitempty"`
}

// Stale reports whether the prices come from a list that is more than 60 days old.
func (p Prices) Stale(now time.Time) bool {
	return p.Date != "" && p.Date < dateOf(now.Add(-staleAfter))
}

// MarshalJSON writes amounts as numbers, and as null when unknown, so that unknown never reads as zero.
func (p Prices) MarshalJSON() ([]byte, error) {
	number := func(d decimal.Decimal) any {
		if !p.Known {
			return nil
		}
		return json.Number(d.String())
	}
	return json.Marshal(struct {
		Input      any    `json:"input"`
		Output     any    `json:"output"`
		CacheRead  any    `json:"cacheRead"`
		CacheWrite any    `json:"cacheWrite"`
		Known      bool   `json:"known"`
		Source     string `json:"source,omitempty"`
		Date       string `json:"priceDate,omitempty"`
	}{number(p.Input), number(p.Output), number(p.CacheRead), number(p.CacheWrite), p.Known, p.Source, p.Date})
}

// AtLeast reports whether p is known and no amount of it is below floor's.
func (p Prices) AtLeast(floor Prices) bool {
	return p.Known && p.Input.Cmp(floor.Input) >= 0 && p.Output.Cmp(floor.Output) >= 0 &&
		p.CacheRead.Cmp(floor.CacheRead) >= 0 && p.CacheWrite.Cmp(floor.CacheWrite) >= 0
}

// namedFree reports whether a price of zero can be believed. In a list it mostly means "not listed", and
// vendors put it in the name when a model is free.
func namedFree(name string) bool {
	return strings.HasSuffix(name, ":free") || strings.HasSuffix(name, "-free")
}

func amount(price float64) decimal.Decimal { return decimal.NewFromFloat(price).Round(9) }

func catwalkTariff(m catwalk.Model) Tariff {
	if m.CostPer1MIn <= 0 || m.CostPer1MOut <= 0 {
		if namedFree(m.ID) {
			return Flat(Tier{}, Free)
		}
		return Tariff{}
	}
	// The two cache fields swap meaning between vendors; only a write costs more than plain input.
	read, write := 0.0, m.CostPer1MIn
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > m.CostPer1MIn {
			write = max(write, cached)
		} else if cached > 0 && (read == 0 || cached < read) {
			read = cached
		}
	}
	if read == 0 {
		read = m.CostPer1MIn
	}
	tariff := Flat(Tier{0, amount(m.CostPer1MIn), amount(m.CostPer1MOut), amount(read), amount(write)}, FromCatalogue)
	tariff.Date = catwalkDate
	return tariff
}
