package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
)

// namesInError is how many of a vendor's models a refusal suggests.
const namesInError = 12

// kinds are the layers that the set-up staffs, in their order.
func kinds() []string { return []string{"plan", "execute", "review"} }

// offered returns the endpoint's models. Without a list, a name can still be typed.
func (g *Guide) offered() (names []string) {
	var listed struct {
		Endpoints []struct {
			Error  string
			Models []struct{ ID string }
		}
	}
	if err := g.Call("tri_config", api.ConfigArgs{Action: "list-models", ID: g.ID}, &listed); err != nil {
		g.say("The list of models could not be had: %v", err)
	}
	for _, listing := range listed.Endpoints {
		if listing.Error != "" {
			g.say("The vendor's own list could not be had, so the catalogue's is used: %s", listing.Error)
		}
		for _, entry := range listing.Models {
			names = append(names, entry.ID)
		}
	}
	return names
}

// chooseTeam returns a model for each kind of layer. Those of the present team are suggested, and
// a kind that the user's own layers lack is left out unless its flag is given.
func (g *Guide) chooseTeam(offered []string) (map[string]model, error) {
	flags := map[string]string{"plan": g.PlanModel, "execute": g.ExecuteModel, "review": g.ReviewModel}
	questions := map[string]string{"plan": "Model that plans (a strong one)", "execute": "Model that writes (a cheap one will do)", "review": "Model that reviews (best from another vendor)"}
	team, last, listed := map[string]model{}, model{}, false
	if len(offered) == 1 {
		last = g.resolve(offered[0], offered)
	}
	for _, kind := range kinds() {
		present := g.config.layer(kind)
		if present.ID == "" && len(g.config.Layers) > 0 && flags[kind] == "" {
			continue
		}
		chosen := cmp.Or(g.config.model(present.lead()), last)
		name := strings.TrimSpace(cmp.Or(flags[kind], g.Model))
		if name == "" && g.Person != nil {
			if !listed && len(offered) > 0 {
				g.Person.List("Models at "+g.ID+":", offered)
			}
			var err error
			if name, err = g.Person.Name(questions[kind], offered, chosen.ID); err != nil {
				return nil, err
			}
			if listed = true; name == chosen.ID {
				name = ""
			}
		}
		if name != "" {
			chosen = g.resolve(name, offered)
		}
		team[kind], last = chosen, chosen
	}
	return team, g.checkTeam(team, offered)
}

func (g *Guide) checkTeam(team map[string]model, offered []string) error {
	members := slices.Collect(maps.Values(team))
	used := slices.ContainsFunc(members, func(m model) bool { return m.Endpoint == g.ID })
	if !slices.Contains(members, model{}) && (used || g.Person != nil) {
		return nil
	}
	advice := fmt.Sprintf("the endpoint %s is saved, but needs a model; give --model, or --plan-model, --execute-model or --review-model", g.ID)
	if len(offered) > 0 {
		advice += ", such as " + strings.Join(offered[:min(len(offered), namesInError)], ", ")
	}
	return errors.New(advice)
}

// resolve reads a name as the endpoint's own model, else as the id of a configured one, else as a
// model that the endpoint's list leaves out.
func (g *Guide) resolve(name string, offered []string) model {
	name = cmp.Or(find(offered, func(o string) bool { return o == name }), find(offered, func(o string) bool { return strings.EqualFold(o, name) }), name)
	if own := find(g.config.Models, func(m model) bool { return m.Endpoint == g.ID && m.Model == name }); own.ID != "" {
		return own
	}
	switch other := g.config.model(name); {
	case other.ID == "":
		return model{ID: name, Endpoint: g.ID, Model: name}
	case slices.Contains(offered, name):
		return model{ID: g.ID + "/" + name, Endpoint: g.ID, Model: name}
	default:
		return other
	}
}
