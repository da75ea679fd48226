package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/cmd/triad/internal/ask"
	"triad/engine/api"
)

// namesInError is how many of a vendor's models a refusal suggests.
const namesInError = 12

// kinds are the layers that the set-up staffs, in their order.
func kinds() []string { return []string{"plan", "execute", "review"} }

// offered returns the endpoint's models. Without a list, a name can still be typed.
func (g *Guide) offered() (names []string, err error) {
	var listed struct {
		Endpoints []struct {
			Error  string
			Models []struct{ ID string }
		}
	}
	request := api.ConfigArgs{Action: "list-models", ID: g.ID}
	if err := g.Call("tri_config", request, &listed); errors.Is(err, ask.ErrStopped) {
		return nil, err
	} else if err != nil {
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
	return names, nil
}

// chooseTeam returns a model for each kind of layer. Those of the present team are suggested, and
// a kind that the user's own layers lack is left out unless its flag is given.
func (g *Guide) chooseTeam(offered []string) (map[string]model, error) {
	if g.config.endpoint(g.ID).isProgram() {
		g.placeProgram()
	}
	flags := map[string]string{"plan": g.PlanModel, "execute": g.ExecuteModel, "review": g.ReviewModel}
	team, first := map[string]model{}, model{}
	if len(offered) == 1 {
		first = g.resolve(offered[0], offered)
	}
	unanswered := g.Model == "" && slices.Contains(slices.Collect(maps.Values(flags)), "")
	if g.Person != nil && unanswered && len(offered) > 0 {
		g.Person.List("Models at "+g.ID+":", offered)
	}
	for _, kind := range kinds() {
		present := g.config.layer(kind)
		if present.ID == "" && len(g.config.Layers) > 0 && flags[kind] == "" {
			continue
		}
		suggested := cmp.Or(g.config.model(present.lead()), first)
		chosen, err := g.chooseModel(kind, cmp.Or(flags[kind], g.Model), suggested, offered)
		if err != nil {
			return nil, err
		}
		team[kind], first = chosen, cmp.Or(first, chosen)
	}
	return team, g.checkTeam(team, offered)
}

func (g *Guide) chooseModel(kind, flag string, suggested model, offered []string) (model, error) {
	if name := strings.TrimSpace(flag); name != "" {
		return g.resolve(name, offered), nil
	}
	if g.Person == nil {
		return suggested, nil
	}
	question := map[string]string{
		"plan":    "Model that plans (a strong one)",
		"execute": "Model that writes (a cheap one will do)",
		"review":  "Model that reviews (best from another vendor)",
	}[kind]
	name, err := g.Person.Name(question, offered, suggested.ID)
	if err != nil || name == suggested.ID {
		return suggested, err
	}
	return g.resolve(name, offered), nil
}

func (g *Guide) checkTeam(team map[string]model, offered []string) error {
	members := slices.Collect(maps.Values(team))
	used := slices.ContainsFunc(members, func(m model) bool { return m.Endpoint == g.ID })
	if !slices.Contains(members, model{}) && (used || g.Person != nil) {
		return nil
	}
	advice := fmt.Sprintf("the endpoint %s is saved, but needs a model; "+
		"give --model, or --plan-model, --execute-model or --review-model", g.ID)
	if len(offered) > 0 {
		advice += ", such as " + strings.Join(offered[:min(len(offered), namesInError)], ", ")
	}
	return errors.New(advice)
}

// resolve reads a name as the endpoint's own model, else as the id of a configured one, else as a
// model that the endpoint's list leaves out.
func (g *Guide) resolve(name string, offered []string) model {
	exact := find(offered, func(o string) bool { return o == name })
	inOtherCase := find(offered, func(o string) bool { return strings.EqualFold(o, name) })
	name = cmp.Or(exact, inOtherCase, name)
	if own := find(g.config.Models, func(m model) bool { return m.Endpoint == g.ID && m.Model == name }); own.ID != "" {
		return own
	}
	switch other := g.config.model(name); {
	case name == programsChoice && g.config.endpoint(g.ID).isProgram() && g.config.model(g.ID).ID == "":
		return model{ID: g.ID, Endpoint: g.ID, Model: name}
	case other.ID == "":
		return model{ID: name, Endpoint: g.ID, Model: name}
	case slices.Contains(offered, name):
		return model{ID: g.ID + "/" + name, Endpoint: g.ID, Model: name}
	default:
		return other
	}
}
