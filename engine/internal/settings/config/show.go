package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"triad/engine/internal/models/catalog"
)

// Masked stands for a value that Show does not reveal. Sent back in an edit, it keeps that value.
const Masked = "********"

// Shown is the effective config, fit to be shown to anyone.
type Shown struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	Version  int    `json:"version"`
	// Defaults names the sections that the file lacks.
	Defaults  []string        `json:"defaults"`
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
	shown := Shown{
		Path: s.Path(), Revision: revision(file.data), Version: c.Version, Defaults: append([]string{}, c.defaulted...),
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
	shown.Warnings = append([]string{}, slices.Concat(shown.endpointWarnings(), shown.priceWarnings(), c.teamWarnings())...)
	return shown, nil
}

// unmask puts back the values that Show hid, in sandbox settings that are sent back to be saved.
func (s Sandbox) unmask(given map[string]any) map[string]any {
	env, ok := given["env"].([]any)
	if !ok {
		return given
	}
	given, env = maps.Clone(given), slices.Clone(env)
	for _, assignment := range s.Env {
		name, _, _ := strings.Cut(assignment, "=")
		if i := slices.Index(env, any(name+"="+Masked)); i >= 0 {
			env[i] = assignment
		}
	}
	given["env"] = env
	return given
}
