package config

import (
	"cmp"
	"slices"
	"strings"

	"triad/engine/internal/settings/catalog"
)

// Shown is the effective config, fit to be shown to anyone.
type Shown struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	Version  int    `json:"version"`
	// Defaults names the sections that the file lacks.
	Defaults []string `json:"defaults"`
	// Automatic names the fields that triad chose, as in layers.review.model. They follow other changes.
	Automatic []string        `json:"automatic"`
	Endpoints []ShownEndpoint `json:"endpoints"`
	Models    []ShownModel    `json:"models"`
	Layers    []Layer         `json:"layers"`
	Roles     []Role          `json:"roles"`
	Settings  Settings        `json:"settings"`
	Warnings  []string        `json:"warnings"`
}

// ShownEndpoint is an endpoint with the state of its key.
type ShownEndpoint struct {
	Endpoint
	Key KeyStatus `json:"key"`
}

// ShownModel is a model with what is known of it from all sources.
type ShownModel struct {
	Model
	Family        string         `json:"family"`
	Prices        catalog.Prices `json:"prices"`
	Vision        *bool          `json:"vision,omitempty"`
	ContextTokens int            `json:"contextTokens,omitempty"`
}

// Show returns the effective config, without a key or a header's value. It does no keyring work.
func (s *Store) Show() (Shown, error) {
	file, err := s.current()
	if err != nil {
		return Shown{}, err
	}
	c, err := s.effective(file.root)
	if err != nil {
		return Shown{}, s.inFile(err)
	}
	stored, err := s.keys.List()
	if err != nil {
		return Shown{}, err
	}
	written, err := decode(file.root)
	if err != nil {
		return Shown{}, s.inFile(err)
	}
	shown := Shown{
		Automatic: automatic(written, c),
		Path:      s.Path(), Revision: revision(file.data), Version: c.Version, Defaults: append([]string{}, c.defaulted...),
		Endpoints: []ShownEndpoint{}, Models: []ShownModel{}, Layers: c.Layers, Roles: append([]Role{}, c.Roles...), Settings: c.Settings,
	}
	for _, e := range c.Endpoints {
		for name := range e.Headers {
			e.Headers[name] = Masked
		}
		e.Protocol = cmp.Or(e.Protocol, e.preset().Protocol)
		shown.Endpoints = append(shown.Endpoints, ShownEndpoint{e, e.keyStatus(stored)})
	}
	for _, m := range c.Models {
		t, err := c.Target(m.ID)
		if err != nil {
			return Shown{}, err
		}
		shown.Models = append(shown.Models, ShownModel{m, t.Family, t.Prices, t.Caps.Vision, t.Caps.ContextTokens})
	}
	for i, assignment := range shown.Settings.Sandbox.Env {
		if name, _, hasValue := strings.Cut(assignment, "="); hasValue {
			shown.Settings.Sandbox.Env[i] = name + "=" + Masked
		}
	}
	shown.Warnings = append([]string{}, slices.Concat(c.mistakeWarnings(), shown.endpointWarnings(), shown.priceWarnings(), c.teamWarnings())...)
	return shown, nil
}

// automatic names the fields that the file leaves open, and that triad has filled in.
func automatic(written, c *Config) []string {
	paths := []string{}
	add := func(given, filled string, path ...string) {
		if given == "" && filled != "" {
			paths = append(paths, strings.Join(path, "."))
		}
	}
	for _, e := range c.Endpoints {
		own, _ := written.endpoint(e.ID)
		add(own.Protocol, cmp.Or(e.Protocol, e.preset().Protocol), endpoints, e.ID, "protocol")
	}
	for i, l := range c.Layers {
		var own Layer
		if i < len(written.Layers) {
			own = written.Layers[i]
		}
		add(own.Model, l.Model, layers, l.ID, "model")
		add(own.Target, l.Target, layers, l.ID, "target")
	}
	add(written.Settings.MainModelID, c.Settings.MainModelID, settings, "mainModelId")
	add(written.Settings.WorkerModelID, c.Settings.WorkerModelID, settings, "workerModelId")
	return paths
}
