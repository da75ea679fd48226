package admin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// ShowPrices lists the prices of one configured model or, for an empty id, of all.
func ShowPrices(configs *config.Store, modelID string) (api.PriceList, error) {
	cfg, err := configs.Load()
	if err != nil {
		return api.PriceList{}, err
	}
	ids := modelIDs(cfg)
	if modelID != "" {
		ids = []string{modelID}
	}
	list, now := api.PriceList{Currency: cfg.Settings.Currency, Warnings: []string{}}, time.Now()
	for _, id := range ids {
		target, err := cfg.Target(id)
		if err != nil {
			return api.PriceList{}, err
		}
		list.Models = append(list.Models, api.ModelPrices{
			ID: target.ID, Endpoint: target.EndpointID, Model: target.Name,
			PriceSource: target.Prices.Source, PriceDate: target.Prices.Date, Rates: rates(target.Tariff.Since(now)),
		})
		for _, warning := range append(cfg.PriceWarnings(target, now), target.RelayWarning()) {
			if warning != "" && !slices.Contains(list.Warnings, warning) {
				list.Warnings = append(list.Warnings, warning)
			}
		}
	}
	return list, cfg.Ready()
}

func modelIDs(cfg *config.Config) (ids []string) {
	for _, model := range cfg.Models {
		ids = append(ids, model.ID)
	}
	return ids
}

func rates(tariff catalog.Tariff) []api.Rate {
	all := []api.Rate{}
	for _, rule := range tariff.Rules {
		for _, tier := range rule.Tiers {
			all = append(all, api.Rate{
				When: conditions(rule, tier), Input: json.Number(tier.Input.String()), Output: json.Number(tier.Output.String()),
				CacheRead: json.Number(tier.CacheRead.String()), CacheWrite: json.Number(tier.CacheWrite.String()),
			})
		}
	}
	return all
}

func conditions(rule catalog.Rule, tier catalog.Tier) string {
	var parts []string
	if rule.From != "" {
		parts = append(parts, "from "+rule.From)
	}
	if rule.Weekdays {
		parts = append(parts, "weekdays")
	}
	for _, hours := range rule.Hours {
		parts = append(parts, hours[0]+"-"+hours[1]+" UTC")
	}
	if tier.Above > 0 {
		parts = append(parts, fmt.Sprintf("prompt over %d tokens", tier.Above))
	}
	return strings.Join(parts, ", ")
}
