package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"triad/engine"
	"triad/engine/api"
)

// strategy is one way to call team_delegate, and one row of the table.
type strategy struct {
	name, title string
	// races is set where several candidates work side by side, and climbs where a failure is retried.
	races, climbs bool
}

var strategies = []strategy{
	{name: "one", title: "One attempt"},
	{name: "ladder", title: "The ladder", climbs: true},
	{name: "candidates", title: "N candidates", races: true},
	{name: "candidates-ladder", title: "N candidates on each rung of the ladder", races: true, climbs: true},
}

func chooseStrategies(name string) ([]strategy, error) {
	if name == "all" {
		return strategies, nil
	}
	if i := slices.IndexFunc(strategies, func(s strategy) bool { return s.name == name }); i >= 0 {
		return strategies[i : i+1], nil
	}
	return nil, fmt.Errorf("there is no strategy %q: give one, ladder, candidates, candidates-ladder or all", name)
}

// worker is the part of the config that is measured. Trials of different workers are never summed.
type worker struct {
	Role       string `json:"role"`
	ModelID    string `json:"modelId"`
	Model      string `json:"model"`
	FallbackID string `json:"fallbackModelId,omitempty"`
	VerifierID string `json:"verifierModelId,omitempty"`
	Retries    int    `json:"qualityRetries"`
}

func findWorker(ctx context.Context, e *engine.Engine, role string) (worker, error) {
	reply := e.Call(ctx, engine.Request{Tool: "team_roles", Arguments: json.RawMessage("{}"), Whole: true})
	if reply.IsError {
		return worker{}, fmt.Errorf("reading the roles: %s", reply.Text)
	}
	var team api.TeamRoles
	if err := json.Unmarshal(reply.Structured, &team); err != nil {
		return worker{}, err
	}
	i := slices.IndexFunc(team.Roles, func(r api.TeamRole) bool { return r.Name == role })
	if i < 0 {
		return worker{}, fmt.Errorf("%s has no role %q with a model", e.ConfigPath(), role)
	}
	found := team.Roles[i]
	w := worker{Role: role, ModelID: found.ModelID, FallbackID: found.FallbackModelID, VerifierID: found.VerifierModelID, Retries: team.QualityRetries}
	for _, model := range team.Models {
		if model.ID == w.ModelID {
			w.Model = model.Model
		}
	}
	return w, nil
}

// checkRungs refuses to pay for retries that no chosen strategy counts. Only the config can switch them off.
func (w worker) checkRungs(chosen []strategy) error {
	if w.Retries == 0 && w.FallbackID == "" || slices.ContainsFunc(chosen, func(s strategy) bool { return s.climbs }) {
		return nil
	}
	return fmt.Errorf("-strategy %s needs a config that does not retry: set settings.qualityRetries to 0, and the fallbackModelId of the role %q to its own model, %q",
		chosen[0].name, w.Role, w.ModelID)
}
