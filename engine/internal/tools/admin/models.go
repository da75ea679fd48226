package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
	"triad/roles"
)

// Listings is the result of list-models.
type Listings struct {
	Endpoints []Listing `json:"endpoints"`
}

// Listing is one endpoint's own list of models or, where that cannot be had, the catalogue's.
type Listing struct {
	ID     string        `json:"id"`
	Source string        `json:"source"`
	Error  string        `json:"error,omitempty"`
	Models []ListedModel `json:"models"`
}

// ListedModel is a model with the catalogue's price in dollars, where the endpoint is the vendor's own.
type ListedModel struct {
	adapters.Listed
	Prices *catalog.Prices `json:"prices,omitempty"`
}

func listModels(ctx context.Context, configs *config.Store, args *api.ConfigArgs) (Listings, error) {
	cfg, err := configs.Load()
	if err != nil {
		return Listings{}, err
	}
	var ids []string
	inSpec, _ := args.Spec["endpoint"].(string)
	if named := strings.TrimSpace(cmp.Or(args.ID, inSpec)); named != "" {
		ids = []string{named}
	} else {
		for _, endpoint := range cfg.Endpoints {
			ids = append(ids, endpoint.ID)
		}
	}
	listings, errs := run.Each(len(ids), func(i int) (Listing, error) { return listing(ctx, configs, cfg, ids[i]) })
	if !slices.Contains(errs, nil) {
		return Listings{}, cmp.Or(run.First(errs), cfg.Ready())
	}
	return Listings{listings}, nil
}

// listing returns an error only when it has nothing to show.
func listing(ctx context.Context, configs *config.Store, cfg *config.Config, id string) (Listing, error) {
	target, err := cfg.EndpointTarget(id)
	if err != nil {
		return Listing{}, err
	}
	var known []catalog.Model
	preset, ok := catalog.At(target.Endpoint.BaseURL)
	if ok {
		known = catalog.Models(preset.ID)
	}
	result := Listing{ID: id, Source: "endpoint", Models: []ListedModel{}}
	listed, err := dispatch.List(ctx, configs, target)
	if err != nil {
		result.Source, result.Error = "catalogue", err.Error()
		for _, model := range known {
			listed = append(listed, adapters.Listed{ID: model.ID, Name: model.Name})
		}
	}
	for _, entry := range listed {
		model := ListedModel{Listed: entry}
		if prices := cfg.Book().Tariff(preset, entry.ID).Listed(time.Now()); prices.Known {
			inCatalogue, _ := catalog.Find(preset.ID, entry.ID)
			model.Prices = &prices
			model.ContextTokens = cmp.Or(entry.ContextTokens, inCatalogue.ContextTokens)
		}
		result.Models = append(result.Models, model)
	}
	if len(listed) > 0 {
		return result, nil
	}
	return result, err
}

func (l Listings) String() string {
	var lines []string
	for _, listing := range l.Endpoints {
		lines = append(lines, fmt.Sprintf("## %s: %s\n", listing.ID, render.Count(len(listing.Models), "model")))
		if listing.Error != "" {
			lines = append(lines,
				fmt.Sprintf("Its own list failed, so only the catalogue's models are shown: %s\n", listing.Error))
		}
		for _, model := range listing.Models {
			line := "- " + strings.Join(strings.Fields(model.ID), " ")
			if model.Prices != nil {
				line += fmt.Sprintf(" · %s in, %s out (USD a million tokens)", model.Prices.Input, model.Prices.Output)
			}
			lines = append(lines, line)
		}
		lines = append(lines, "")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// RoleModels is agent_role_models. It reports a model that is gone, and never picks another.
func RoleModels(ctx context.Context, configs *config.Store, cfg *config.Config) (api.RoleModels, error) {
	if err := cfg.Ready(); err != nil {
		return api.RoleModels{}, err
	}
	result := api.RoleModels{
		Enabled:   cfg.Settings.Agents,
		Snapshot:  api.RoleSnapshot{Roles: map[string]api.RoleModel{}},
		Catalogue: api.Catalogue{Errors: []string{}, Availability: map[string]string{}},
	}
	var endpoints []config.Target
	for _, role := range roles.All() {
		target, err := cfg.Target(team.Of(cfg, role).ModelID)
		if err != nil {
			return result, err
		}
		result.Snapshot.Roles[role.Name] = api.RoleModel{ModelID: target.ID, Provider: target.EndpointID,
			Model: target.Name}
		if !slices.ContainsFunc(endpoints, func(t config.Target) bool { return t.EndpointID == target.EndpointID }) {
			endpoints = append(endpoints, target)
		}
	}
	lists, errs := run.Each(len(endpoints),
		func(i int) ([]adapters.Listed, error) { return dispatch.List(ctx, configs, endpoints[i]) })
	for i, endpoint := range endpoints {
		if errs[i] != nil {
			result.Catalogue.Errors = append(result.Catalogue.Errors, errs[i].Error())
		}
		for name, model := range result.Snapshot.Roles {
			if model.Provider == endpoint.EndpointID {
				result.Catalogue.Availability[name] = availability(model.Model, lists[i], errs[i])
			}
		}
	}
	failed := len(result.Catalogue.Errors)
	result.Catalogue.OK = failed < len(endpoints)
	result.Catalogue.Partial = failed > 0 && failed < len(endpoints)
	return result, nil
}

func availability(name string, listed []adapters.Listed, err error) string {
	switch {
	case err != nil:
		return "unknown"
	case dispatch.IsListed(listed, name):
		return "available"
	default:
		return "missing"
	}
}
