package catalog

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// Model is one entry of the catalogue, which is triad's own table and, behind it, catwalk's list.
// Its tariff is in US dollars; zero limits are not listed.
type Model struct {
	ID, Name      string
	Tariff        Tariff
	ContextTokens int
	MaxTokens     int
	// Vision is nil when it is not known whether the model takes images.
	Vision *bool
	// Thinks says that the model can spend output tokens on reasoning.
	Thinks bool
}

// Ark's plan has no model list of its own, and the catalogue lacks it.
const arkPlan, arkPlanLarge, arkPlanSmall = "ark-plan", "kimi-k3.1-pro", "deepseek-v4.1-flash"

var arkPlanModels = []string{arkPlanLarge, arkPlanSmall, "glm-5.3-flash", "deepseek-v4-pro", "kimi-k3", "glm-5.3",
	"doubao-seed-2.1-pro"}

var vendors = sync.OnceValue(func() map[string]catwalk.Provider {
	byID := map[string]catwalk.Provider{}
	for _, vendor := range embedded.GetAll() {
		byID[string(vendor.ID)] = vendor
	}
	return byID
})

// vendor loads catwalk's list only for a preset that is in it.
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
	m := Model{ID: listed.ID, Name: listed.Name, ContextTokens: int(listed.ContextWindow),
		MaxTokens: int(listed.DefaultMaxTokens), Thinks: listed.CanReason}
	if p.source != "" {
		m.Vision = &listed.SupportsImages
	}
	if !p.Subscription {
		m.Tariff = catwalkTariff(listed)
	}
	return m
}

// Models returns what the catalogue lists for a preset, which may be nothing. The table's models come first.
func Models(presetID string) []Model {
	p, _ := Lookup(presetID)
	var models []Model
	own := p.tabled()
	for _, listed := range own.Models {
		models = append(models, own.model(listed))
	}
	for _, listed := range p.vendor().Models {
		if _, known := own.find(listed.ID); !known {
			models = append(models, p.model(listed))
		}
	}
	return models
}

// Find returns a preset's model by the vendor's name for it.
func Find(presetID, name string) (Model, bool) {
	p, _ := Lookup(presetID)
	if m, ok := p.tabled().find(name); ok {
		return m, true
	}
	return p.inCatwalk(name)
}

func (p Preset) inCatwalk(name string) (Model, bool) {
	listed := p.vendor().Models
	name = plainName(name)
	i := slices.IndexFunc(listed, func(m catwalk.Model) bool { return strings.EqualFold(m.ID, name) })
	if i < 0 {
		return Model{}, false
	}
	return p.model(listed[i]), true
}
