// Package team gives each role the models, tools and prompt that the user's config says.
package team

import (
	"cmp"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config"
	"triad/roles"
)

// Role is a role with its models. A run keeps it as it was at the start.
type Role struct {
	roles.Role
	ModelID string `json:"ModelID"`
	// FallbackID is the last rung of the role's ladder or, in a stage that has none, its stand-in during an outage.
	FallbackID string `json:"FallbackID"`
	VerifierID string `json:"VerifierID"`
}

// All returns the seven roles, and then the user's own.
func All(cfg *config.Config) []Role {
	var all []Role
	for _, role := range roles.All() {
		all = append(all, Of(cfg, role))
	}
	for _, entry := range cfg.Roles {
		if _, builtIn := roles.ByName(entry.Name); !builtIn {
			all = append(all, Of(cfg, roles.Custom(entry.Name)))
		}
	}
	return all
}

// Named finds a role in any letter case.
func Named(cfg *config.Config, name string) (Role, error) {
	var known []string
	for _, role := range All(cfg) {
		if strings.EqualFold(role.Name, strings.TrimSpace(name)) {
			return role, nil
		}
		known = append(known, role.Name)
	}
	return Role{}, fault.New(fault.Argument, "unknown role %.80q; the roles are %s", name, strings.Join(known, ", "))
}

// Of gives one role its models and tools.
func Of(cfg *config.Config, base roles.Role) Role {
	var entry config.Role
	i := slices.IndexFunc(cfg.Roles, func(r config.Role) bool { return strings.EqualFold(r.Name, base.Name) })
	if i >= 0 {
		entry = cfg.Roles[i]
	}
	worker, main := cfg.Settings.WorkerModelID, cfg.Settings.MainModelID
	role := Role{
		Role: base, ModelID: cmp.Or(entry.ModelID, worker, main),
		FallbackID: entry.FallbackModelID, VerifierID: entry.VerifierModelID,
	}
	if base.Stage == "vision" {
		main = cfg.SeeingModel()
	}
	if base.UsesMainModel {
		role.ModelID = cmp.Or(entry.ModelID, main, worker)
	}
	if base.Name == "worker" {
		role.FallbackID = cmp.Or(role.FallbackID, main)
	}
	if role.FallbackID == role.ModelID {
		role.FallbackID = ""
	}
	isDenied := func(tool string) bool { return !entry.Allows(tool) }
	role.Tools = slices.DeleteFunc(append([]string{}, base.Tools...), isDenied)
	role.Prompt = strings.TrimSpace(strings.TrimSpace(base.Prompt) + "\n\n" + entry.System)
	return role
}

// Edits reports whether the role has a tool that changes files.
func (r Role) Edits() bool { return slices.ContainsFunc(r.Tools, changesFiles) }

// Checks reports whether the role can run the call's commands on its own changes.
func (r Role) Checks() bool { return r.Edits() && slices.Contains(r.Tools, "check") }

// ReadOnlyTools are the role's tools for a job that gives it no file to change.
func (r Role) ReadOnlyTools() []string { return slices.DeleteFunc(slices.Clone(r.Tools), changesFiles) }

func changesFiles(tool string) bool {
	return slices.Contains([]string{"edit", "write", "delete", "move", "replace"}, tool)
}

// ModelIDs are the role's model and its fallback.
func (r Role) ModelIDs() []string {
	if r.FallbackID == "" {
		return []string{r.ModelID}
	}
	return []string{r.ModelID, r.FallbackID}
}
