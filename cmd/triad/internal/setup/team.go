package setup

import (
	"fmt"
	"slices"
	"strings"

	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

// staff chooses the models, and puts them in the layers only once they have answered.
func (g *Guide) staff() (Summary, error) {
	outcome := Summary{Path: g.config.Path, Endpoint: g.ID, Team: map[string]string{}, Tests: []api.ModelHealth{}}
	offered, err := g.offered()
	if err != nil {
		return outcome, err
	}
	team, err := g.chooseTeam(offered)
	if err != nil {
		return outcome, err
	}
	var own []model
	for _, kind := range kinds() {
		if member, ok := team[kind]; ok {
			outcome.Team[kind] = member.ID
		}
		if team[kind].Endpoint == g.ID && !slices.Contains(own, team[kind]) {
			own = append(own, team[kind])
		}
	}
	added, err := g.add(own)
	if err == nil && !g.NoTest {
		outcome.Tests, err = g.test(own)
	}
	if err != nil || slices.ContainsFunc(outcome.Tests, func(test api.ModelHealth) bool { return !test.OK }) {
		g.withdraw(added)
		return outcome, err
	}
	replaced, err := g.takeSuccessors(outcome)
	if err == nil {
		err = g.writeLayers(outcome.Team)
	}
	outcome.OK = err == nil
	if outcome.OK {
		g.withdraw(replaced)
	}
	return outcome, err
}

// takeSuccessors puts in the team each model that answered for a default one, since a model that the
// file names is never replaced again. It returns the ids of the defaults that are left without a job.
func (g *Guide) takeSuccessors(outcome Summary) (replaced []string, err error) {
	for _, test := range outcome.Tests {
		if test.AnsweredBy == "" {
			continue
		}
		g.say("%s cannot be had with this key, so %s takes its place.", test.ID, test.AnsweredBy)
		successor := model{ID: test.AnsweredBy, Endpoint: g.ID, Model: strings.TrimPrefix(test.AnsweredBy, g.ID+"/")}
		if _, err := g.add([]model{successor}); err != nil {
			return nil, err
		}
		for kind, id := range outcome.Team {
			if id == test.ID {
				outcome.Team[kind] = successor.ID
			}
		}
		replaced = append(replaced, test.ID)
	}
	return replaced, nil
}

func (g *Guide) add(models []model) (added []string, err error) {
	for _, m := range models {
		if g.config.model(m.ID).ID != "" {
			continue
		}
		spec := map[string]any{"endpoint": m.Endpoint, "model": m.Model}
		if _, err := g.edit(api.ConfigArgs{Action: "add-model", ID: m.ID, Spec: spec}); err != nil {
			return added, err
		}
		added = append(added, m.ID)
	}
	return added, nil
}

// withdraw keeps a mistyped model from joining a default team, and from failing every later `triad doctor`.
func (g *Guide) withdraw(ids []string) {
	for _, id := range slices.Backward(ids) {
		if _, err := g.edit(api.ConfigArgs{Action: "remove-model", ID: id}); err != nil {
			g.say("The model %s stays in the config: %v", id, err)
		}
	}
}

func (g *Guide) test(models []model) ([]api.ModelHealth, error) {
	tests := []api.ModelHealth{}
	for _, m := range models {
		fmt.Fprintf(g.Out, "Testing %s: ", show.Line(m.ID))
		var checkup api.DoctorResult
		if err := g.Call("tri_doctor", api.DoctorArgs{Model: m.ID}, &checkup); err != nil {
			g.say("")
			return tests, err
		}
		for _, test := range checkup.Models {
			tests = append(tests, test)
			if test.OK {
				g.say("answered in %d ms.", test.Ms)
			} else {
				g.say("failed: %s", test.Error)
			}
		}
	}
	return tests, nil
}

// writeLayers changes only the model of each kind's first layer, so prompts, gates and an unchanged panel stay.
func (g *Guide) writeLayers(team map[string]string) error {
	for _, kind := range kinds() {
		present, id := g.config.layer(kind), team[kind]
		if id == "" || present.lead() == id && !slices.Contains(g.config.Defaults, "layers") {
			continue
		}
		change := api.ConfigArgs{Action: "update-layer", ID: present.ID, Spec: map[string]any{"model": id}}
		if present.ID == "" {
			change.Action, change.Spec["kind"] = "add-layer", kind
			if writer := g.config.layer("execute"); kind == "plan" {
				change.Index = new(0)
			} else if kind == "review" && writer.ID != "" {
				change.Spec["gate"] = map[string]any{"reworkTo": writer.ID}
			}
		}
		if _, err := g.edit(change); err != nil {
			return err
		}
	}
	return nil
}
