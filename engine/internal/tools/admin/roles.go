package admin

import (
	"context"
	"slices"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/roles"
)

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
		result.Snapshot.Roles[role.Name] = api.RoleModel{ModelID: target.ID, Provider: target.EndpointID, Model: target.Name}
		if !slices.ContainsFunc(endpoints, func(t config.Target) bool { return t.EndpointID == target.EndpointID }) {
			endpoints = append(endpoints, target)
		}
	}
	lists, errs := run.Each(len(endpoints), func(i int) ([]adapters.Listed, error) { return dispatch.List(ctx, configs, endpoints[i]) })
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
	result.Catalogue.OK, result.Catalogue.Partial = failed < len(endpoints), failed > 0 && failed < len(endpoints)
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
