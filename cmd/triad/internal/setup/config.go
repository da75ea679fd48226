package setup

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
)

// config is what the set-up needs of tri_config's show.
type config struct {
	Path      string
	Defaults  []string
	Endpoints []endpoint
	Models    []model
	Layers    []layer
}

type endpoint struct {
	ID, Preset, BaseURL, Protocol string
	Key                           api.KeyStatus
}

type model struct{ ID, Endpoint, Model string }

type layer struct {
	ID, Kind, Model string
	Models          []string
}

// find returns the first item that matches, or the zero value.
func find[T any](list []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return found
}

func (c config) endpoint(id string) endpoint {
	return find(c.Endpoints, func(e endpoint) bool { return strings.EqualFold(e.ID, id) })
}

func (e endpoint) isProgram() bool { return e.Protocol == "cli" }

func (e endpoint) isAt(address string) bool {
	return address != "" && strings.TrimRight(e.BaseURL, "/") == strings.TrimRight(address, "/")
}

func (c config) inUse(endpointID string) bool {
	return slices.ContainsFunc(c.Models, func(m model) bool { return m.Endpoint == endpointID })
}

// spareID numbers a vendor's further endpoints. One without models, as a failed test leaves it, is taken again.
func (c config) spareID(vendor string) string {
	for n := 2; ; n++ {
		id := fmt.Sprint(vendor, "-", n)
		if taken := c.endpoint(id); taken.ID == "" || taken.Preset == vendor && !c.inUse(taken.ID) {
			return id
		}
	}
}

func (c config) model(id string) model {
	return find(c.Models, func(m model) bool { return strings.EqualFold(m.ID, id) })
}

func (c config) layer(kind string) layer {
	return find(c.Layers, func(l layer) bool { return l.Kind == kind })
}

// lead is a layer's model, or the first of its panel.
func (l layer) lead() string {
	if len(l.Models) > 0 {
		return l.Models[0]
	}
	return l.Model
}

func (g *Guide) load() error {
	g.config = config{}
	return g.Call("tri_config", api.ConfigArgs{Action: "show"}, &g.config)
}

// edit changes the config, reads it again, and returns the edit's notes.
func (g *Guide) edit(change api.ConfigArgs) (notes []string, err error) {
	var edited struct{ Notes []string }
	if err := g.Call("tri_config", change, &edited); err != nil {
		return nil, err
	}
	return edited.Notes, g.load()
}
