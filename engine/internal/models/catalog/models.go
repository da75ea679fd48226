package catalog

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"triad/engine/internal/fault"
)

// Model is one entry of the catalogue. Its prices are in US dollars; zero limits are not listed.
type Model struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Prices        Prices `json:"prices"`
	ContextTokens int    `json:"context,omitempty"`
	MaxTokens     int    `json:"maxTokens,omitempty"`
	// Vision is nil when it is not known whether the model takes images.
	Vision *bool `json:"vision,omitempty"`
}

// Ark's plan has no model list of its own, and the catalogue lacks it.
const arkPlan, arkPlanLarge, arkPlanSmall = "ark-plan", "kimi-k3.1-pro", "deepseek-v4.1-flash"

var arkPlanModels = []string{arkPlanLarge, arkPlanSmall, "glm-5.3-flash", "deepseek-v4-pro", "kimi-k3", "glm-5.3", "doubao-seed-2.1-pro"}

var vendors = sync.OnceValue(func() map[string]catwalk.Provider {
	byID := map[string]catwalk.Provider{}
	for _, vendor := range embedded.GetAll() {
		byID[string(vendor.ID)] = vendor
	}
	return byID
})

// vendor loads the catalogue only for a preset that is in it.
func (p Preset) vendor() catwalk.Provider {
	if p.ID == arkPlan {
		plan := catwalk.Provider{DefaultLargeModelID: arkPlanLarge, DefaultSmallModelID: arkPlanSmall}
		for _, id := range arkPlanModels {
			plan.Models = append(plan.Models, catwalk.Model{ID: id, Name: id})
		}
		return plan
	}
	if p.source == "" {
		return catwalk.Provider{}
	}
	return vendors()[p.source]
}

func (p Preset) model(listed catwalk.Model) Model {
	m := Model{ID: listed.ID, Name: listed.Name, ContextTokens: int(listed.ContextWindow), MaxTokens: int(listed.DefaultMaxTokens)}
	if p.source != "" {
		m.Vision = &listed.SupportsImages
	}
	if !p.Subscription {
		m.Prices = listedPrices(listed)
	}
	return m
}

// Models returns what the catalogue lists for a preset, which may be nothing.
func Models(presetID string) []Model {
	p, _ := Lookup(presetID)
	var models []Model
	for _, listed := range p.vendor().Models {
		models = append(models, p.model(listed))
	}
	return models
}

// Find returns a preset's model by the vendor's name for it.
func Find(presetID, name string) (Model, bool) {
	p, _ := Lookup(presetID)
	listed := p.vendor().Models
	name = strings.TrimPrefix(name, "models/")
	i := slices.IndexFunc(listed, func(m catwalk.Model) bool { return strings.EqualFold(m.ID, name) })
	if i < 0 {
		return Model{}, false
	}
	return p.model(listed[i]), true
}

// Defaults returns the names of a preset's large and small models.
func Defaults(presetID string) (large, small string, err error) {
	p, _ := Lookup(presetID)
	vendor := p.vendor()
	if len(vendor.Models) == 0 {
		return "", "", fault.New(fault.Config, "the catalogue has no models for %s: list the endpoint's own with `triad models`, then add one with tri_config add-model", presetID)
	}
	// The catalogue's defaults sometimes name a model that it no longer lists.
	listedOr := func(name, other string) string {
		if _, ok := Find(presetID, name); ok {
			return name
		}
		return other
	}
	large = listedOr(vendor.DefaultLargeModelID, vendor.Models[0].ID)
	return large, listedOr(vendor.DefaultSmallModelID, large), nil
}
