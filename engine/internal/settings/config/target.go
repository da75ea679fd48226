package config

import (
	"cmp"
	"maps"
	"time"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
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
	// Program is set for an agent program, which is launched where other models are sent a request.
	Program *Program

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
	// Thinks says that the model is known to spend output tokens on reasoning.
	Thinks bool
	// Tariff is in the user's currency, and Prices is the one line of it that is shown.
	Tariff catalog.Tariff
	Prices catalog.Prices

	// source says where the key comes from.
	source Endpoint
}

// Target resolves a model's id.
func (c *Config) Target(modelID string) (Target, error) {
	m, ok := c.model(modelID)
	if !ok {
		return Target{}, fault.New(fault.Argument, "%s", c.names(models).unknown(modelID))
	}
	t, err := c.EndpointTarget(m.Endpoint)
	if err != nil {
		return Target{}, err
	}
	t.ID, t.Name, t.Family = m.ID, m.Model, catalog.Family(m.Model)
	t.Protocol = cmp.Or(adapters.Protocol(m.Protocol), t.Protocol)
	t.MaxTokens, t.Effort, t.ExtraBody, t.Caps = m.MaxTokens, m.ReasoningEffort, m.ExtraBody, m.Caps
	t.Tariff = c.tariff(m, t.source)
	t.Prices, t.Thinks = t.Tariff.Listed(time.Now()), catalog.Thinks(m.Model)
	if listed, ok := catalog.Find(t.source.Preset, m.Model); ok {
		t.MaxOutputLimit, t.Thinks = listed.MaxTokens, listed.Thinks
		t.Caps.Vision = cmp.Or(m.Caps.Vision, listed.Vision)
		t.Caps.ContextTokens = cmp.Or(m.Caps.ContextTokens, listed.ContextTokens)
	}
	if only := m.Caps.Temperature; only != nil {
		t.NoTemperature = *only == Unset
		if !t.NoTemperature {
			t.FixedTemperature = new(float64(*only))
		}
	}
	if t.Program != nil {
		return t.asProgram(), nil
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
			BaseURL: cmp.Or(e.relay(), e.BaseURL), Path: e.Path, Vendor: e.Preset, Headers: maps.Clone(e.Headers),
			Silence: time.Duration(cmp.Or(e.TimeoutMs, p.TimeoutMs, c.Settings.TimeoutMs)) * time.Millisecond,
		},
		MaxConcurrent: cmp.Or(e.MaxConcurrent, p.MaxConcurrent, defaultMaxConcurrent),
		Program:       e.program(),
		source:        e,
	}, nil
}
