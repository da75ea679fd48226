package config

import (
	"slices"
	"strings"

	"triad/engine/internal/settings/catalog"
)

// addNamedDefaults notes which of the default models the file names, and defines those that an earlier
// release had among its defaults, so that a file which relies on one still opens.
func (c *Config) addNamedDefaults() {
	for _, ref := range c.references() {
		if ref.section != models {
			continue
		}
		c.named = append(c.named, strings.TrimSpace(*ref.id))
		if m, ok := c.model(*ref.id); ok && c.names(models).index(m.ID) < 0 {
			c.Models = append(c.Models, m)
		}
	}
}

// model finds a model by its id. While the file defines none, an endpoint's past and future defaults
// count too, since a stopped run or a caller may name one.
func (c *Config) model(id string) (Model, bool) {
	if i := c.names(models).index(id); i >= 0 {
		return c.Models[i], true
	}
	if !c.isDefault(models) {
		return Model{}, false
	}
	id = strings.ToLower(strings.TrimSpace(id))
	for _, e := range c.Endpoints {
		for _, name := range []string{id, strings.TrimPrefix(id, strings.ToLower(e.ID)+"/")} {
			if catalog.WasDefault(e.Preset, name) {
				return Model{ID: id, Endpoint: e.ID, Model: name}, true
			}
		}
	}
	return Model{}, false
}

// Successors returns the models that may stand in for one that triad chose, best first. A model that
// the file names has none. With smallFirst, the vendor's small models lead.
func (c *Config) Successors(t Target, smallFirst bool) (successors []Target) {
	if !c.isDefault(models) || slices.ContainsFunc(c.named, func(id string) bool { return strings.EqualFold(id, t.ID) }) {
		return nil
	}
	for _, name := range catalog.Successors(t.source.Preset, t.Name, smallFirst) {
		for _, id := range []string{name, t.EndpointID + "/" + name} {
			if next, err := c.Target(id); err == nil && next.EndpointID == t.EndpointID {
				successors = append(successors, next)
				break
			}
		}
	}
	return successors
}
