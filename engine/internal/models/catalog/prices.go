package catalog

import (
	"encoding/json"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"github.com/shopspring/decimal"
)

// Where a price comes from.
const (
	FromConfig    = "config"
	FromCatalogue = "catalogue"
	Free          = "free"
)

// Prices are for a million tokens. The amounts mean nothing unless Known is set.
type Prices struct {
	Input      decimal.Decimal `json:"input"`
	Output     decimal.Decimal `json:"output"`
	CacheRead  decimal.Decimal `json:"cacheRead"`
	CacheWrite decimal.Decimal `json:"cacheWrite"`
	Known      bool            `json:"known"`
	Source     string          `json:"source,omitempty"`
}

// MarshalJSON writes amounts as numbers, and as null when unknown, so that unknown never reads as zero.
func (p Prices) MarshalJSON() ([]byte, error) {
	amount := func(d decimal.Decimal) any {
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
	}{amount(p.Input), amount(p.Output), amount(p.CacheRead), amount(p.CacheWrite), p.Known, p.Source})
}

// Times converts the prices to another currency.
func (p Prices) Times(rate decimal.Decimal) Prices {
	p.Input, p.Output = p.Input.Mul(rate), p.Output.Mul(rate)
	p.CacheRead, p.CacheWrite = p.CacheRead.Mul(rate), p.CacheWrite.Mul(rate)
	return p
}

// AtLeast reports whether p is known and no amount of it is below floor's.
func (p Prices) AtLeast(floor Prices) bool {
	return p.Known && p.Input.Cmp(floor.Input) >= 0 && p.Output.Cmp(floor.Output) >= 0 &&
		p.CacheRead.Cmp(floor.CacheRead) >= 0 && p.CacheWrite.Cmp(floor.CacheWrite) >= 0
}

func listedPrices(m catwalk.Model) Prices {
	if m.CostPer1MIn <= 0 || m.CostPer1MOut <= 0 {
		// Zero mostly means "not listed". Vendors put it in the name when a model is free.
		if strings.HasSuffix(m.ID, ":free") || strings.HasSuffix(m.ID, "-free") {
			return Prices{Known: true, Source: Free}
		}
		return Prices{}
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
	amount := func(f float64) decimal.Decimal { return decimal.NewFromFloat(f).Round(9) }
	return Prices{amount(m.CostPer1MIn), amount(m.CostPer1MOut), amount(read), amount(write), true, FromCatalogue}
}
