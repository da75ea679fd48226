package delegate

import (
	_ "embed" // for the instruction
	"strings"

	"triad/engine/api"
	"triad/engine/internal/cast"
	"triad/engine/internal/config"
)

//go:embed instruction.md
var instruction string

// Roles is team_roles.
func Roles(cfg *config.Config) (api.TeamRoles, error) {
	settings := cfg.Settings
	team := api.TeamRoles{
		Enabled: settings.Agents, Models: []api.TeamModel{}, MaxParallel: settings.MaxParallel,
		QualityRetries: settings.QualityRetries, Instruction: strings.TrimSpace(instruction),
	}
	if err := cfg.Ready(); err != nil {
		team.Instruction = err.Error()
	}
	for _, role := range cast.All(cfg) {
		team.Roles = append(team.Roles, api.TeamRole{
			Name: role.Name, Description: role.Description, Tools: role.Tools,
			ModelID: role.ModelID, FallbackModelID: role.FallbackID, VerifierModelID: role.VerifierID,
		})
	}
	for _, entry := range cfg.Models {
		target, err := cfg.Target(entry.ID)
		if err != nil {
			return team, err
		}
		model := api.TeamModel{ID: target.ID, Endpoint: target.EndpointID, Model: target.Name, Currency: settings.Currency}
		if prices := target.Prices; prices.Known {
			model.InputPrice, model.OutputPrice, model.PriceSource = new(prices.Input.InexactFloat64()), new(prices.Output.InexactFloat64()), prices.Source
		}
		team.Models = append(team.Models, model)
	}
	return team, nil
}
