package config

import (
	"cmp"
	"maps"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/catalog"
)

const defaultMaxConcurrent = 16

// Target is all that a call to one model needs, but for its key, which Store.Key gives.
type Target struct {
	ID string
	// Name is the vendor's name for the model.
	Name       string
	EndpointID string
	Family     string
	Protocol   adapters.Protocol
	Endpoint   adapters.Endpoint

	MaxConcurrent int
	// MaxTokens is the model's own output cap, and MaxOutputLimit the catalogue's; either may be 0.
	MaxTokens      int
	MaxOutputLimit int
	Effort         string
	ExtraBody      map[string]any
	// Caps has Vision and ContextTokens from the catalogue where the file gives none.
	Caps             Capabilities
	FixedTemperature *float64
	NoTemperature    bool
	// Prices are in the user's currency.
	Prices catalog.Prices

	// source says where the key comes from.
	source Endpoint
}

// Target resolves a model's id.
func (c *Config) Target(modelID string) (Target, error) {
	known := c.names(models)
	i := known.index(modelID)
	if i < 0 {
		return Target{}, fault.New(fault.Argument, "%s", known.unknown(modelID))
	}
	m := c.Models[i]
	t, err := c.EndpointTarget(m.Endpoint)
	if err != nil {
		return Target{}, err
	}
	t.ID, t.Name, t.Family = m.ID, m.Model, catalog.Family(m.Model)
	t.Protocol = cmp.Or(adapters.Protocol(m.Protocol), t.Protocol)
	t.MaxTokens, t.Effort, t.ExtraBody, t.Caps = m.MaxTokens, m.ReasoningEffort, m.ExtraBody, m.Caps
	t.Prices = c.prices(m, t.source)
	if listed, ok := catalog.Find(t.source.Preset, m.Model); ok {
		t.MaxOutputLimit = listed.MaxTokens
		t.Caps.Vision = cmp.Or(m.Caps.Vision, listed.Vision)
		t.Caps.ContextTokens = cmp.Or(m.Caps.ContextTokens, listed.ContextTokens)
	}
	if only := m.Caps.Temperature; only != nil {
		if t.NoTemperature = *only == Unset; !t.NoTemperature {
			t.FixedTemperature = new(float64(*only))
		}
	}
	return t, nil
}

// EndpointTarget resolves an endpoint's id, for a call that involves no model.
func (c *Config) EndpointTarget(endpointID string) (Target, error) {
	known := c.names(endpoints)
	i := known.index(endpointID)
	if i < 0 {
		return Target{}, fault.New(fault.Argument, "%s", known.unknown(endpointID))
	}
	e := c.Endpoints[i].located()
	p := e.preset()
	return Target{
		EndpointID: e.ID,
		Protocol:   adapters.Protocol(cmp.Or(e.Protocol, p.Protocol)),
		Endpoint: adapters.Endpoint{
			BaseURL: e.BaseURL, Path: e.Path, Vendor: e.Preset, Headers: maps.Clone(e.Headers),
			Silence: time.Duration(cmp.Or(e.TimeoutMs, p.TimeoutMs, c.Settings.TimeoutMs)) * time.Millisecond,
		},
		MaxConcurrent: cmp.Or(e.MaxConcurrent, p.MaxConcurrent, defaultMaxConcurrent),
		source:        e,
	}, nil
}

// listPrices returns what a preset charges for a model at an endpoint, in the user's currency.
func (c *Config) listPrices(p catalog.Preset, e Endpoint, name string) catalog.Prices {
	if p.ID == catalog.Ollama {
		return catalog.Prices{Known: true, Source: catalog.Free}
	}
	if !p.Owns(e.BaseURL) {
		return catalog.Prices{}
	}
	listed, _ := catalog.Find(p.ID, name)
	switch {
	case c.Settings.Currency == "USD" || listed.Prices.Source != catalog.FromCatalogue:
		return listed.Prices
	case c.Settings.USDRate > 0:
		return listed.Prices.Times(decimal.NewFromFloat(c.Settings.USDRate))
	}
	return catalog.Prices{}
}

// prices lays the file's prices over the vendor's. A cache price that nobody gives is the input price.
func (c *Config) prices(m Model, e Endpoint) catalog.Prices {
	given := func(price *float64) bool { return price != nil && *price >= 0 }
	var p catalog.Prices
	if m.InputPrice == nil || m.OutputPrice == nil {
		p = c.listPrices(e.preset(), e, m.Model)
	}
	for _, price := range []*float64{m.InputPrice, m.OutputPrice} {
		if !given(price) && (price != nil || !p.Known) {
			return catalog.Prices{}
		}
	}
	set := func(price *float64, amounts ...*decimal.Decimal) {
		if given(price) {
			p.Known, p.Source = true, catalog.FromConfig
			for _, amount := range amounts {
				*amount = decimal.NewFromFloat(*price)
			}
		}
	}
	set(m.InputPrice, &p.Input, &p.CacheRead, &p.CacheWrite)
	set(m.OutputPrice, &p.Output)
	set(m.CacheReadPrice, &p.CacheRead)
	set(m.CacheWritePrice, &p.CacheWrite)
	return p
}
