package delegate

import (
	_ "embed" // for the instruction
	"strings"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/settings/config"
)

//go:embed instruction.md
var instruction string

// Roles is team_roles.
func Roles(cfg *config.Config) (api.TeamRoles, error) {
	settings := cfg.Settings
	listing := api.TeamRoles{
		Enabled: settings.Agents, Models: []api.TeamModel{},
		MaxParallel: settings.MaxParallel, QualityRetries: settings.QualityRetries,
		Verifier: team.WhoVerifies(cfg), Instruction: strings.TrimSpace(instruction),
	}
	if err := cfg.Ready(); err != nil {
		listing.Instruction = err.Error()
	}
	for _, role := range team.All(cfg) {
		row := api.TeamRole{
			Name: role.Name, Description: role.Description, Tools: role.Tools,
			ModelID: role.ModelID, FallbackModelID: role.FallbackID, VerifierModelID: role.VerifierID,
		}
		if role.VerifierID == "" && role.Edits() {
			row.DefaultVerifier = team.DefaultVerifier(cfg, role.ModelID)
		}
		listing.Roles = append(listing.Roles, row)
	}
	for _, entry := range cfg.Models {
		target, err := cfg.Target(entry.ID)
		if err != nil {
			return listing, err
		}
		model := api.TeamModel{
			ID: target.ID, Endpoint: target.EndpointID, Model: target.Name, Currency: settings.Currency,
		}
		if prices := target.Prices; prices.Known {
			model.InputPrice = new(prices.Input.InexactFloat64())
			model.OutputPrice = new(prices.Output.InexactFloat64())
			model.PriceSource, model.PriceDate = prices.Source, prices.Date
		}
		listing.Models = append(listing.Models, model)
	}
	return listing, nil
}
