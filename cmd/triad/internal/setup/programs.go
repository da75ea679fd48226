package setup

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"triad/engine/api"
)

// programsChoice is the model's name that leaves the choice to an agent program.
const programsChoice = "default"

// installed returns the presets of the agent programs on PATH that need no key.
func (g *Guide) installed() []preset {
	return slices.DeleteFunc(slices.Clone(g.presets), func(p preset) bool {
		_, err := exec.LookPath(p.Program)
		return err != nil || p.EnvKey != ""
	})
}

func labels(presets []preset) string {
	var names []string
	for _, p := range presets {
		names = append(names, p.Label)
	}
	return strings.Join(names, ", ")
}

func (c Choices) namesModel() bool { return c.Model+c.PlanModel+c.ExecuteModel+c.ReviewModel != "" }

// wantsPrograms offers the installed programs to someone who has no model yet.
func (g *Guide) wantsPrograms() (bool, error) {
	found := g.installed()
	decided := g.Vendor+g.BaseURL+g.Protocol+g.ID != "" || g.namesModel()
	switch {
	case g.Programs && decided:
		return false, errors.New("--programs chooses the whole team; " +
			"for one program, give --vendor instead, as in `triad init --vendor codex-cli`")
	case g.Programs && len(found) == 0:
		return false, errors.New("none of codex, claude, gemini and opencode is on PATH; " +
			"install one and log in, or give --vendor")
	case g.Programs || decided || len(found) == 0:
		return g.Programs, nil
	}
	g.say("Found %s, which can serve as models on your subscription, with no key. "+
		"Check that your plan's terms allow it.", labels(found))
	if g.Person == nil || len(g.config.Models) > 0 {
		g.say("`triad init --programs` makes a team of them, and `triad init --vendor %s` adds one.", found[0].ID)
		return false, nil
	}
	return g.Person.Confirm("Make a team of them?")
}

// staffWithPrograms lets the first program that answers do the work, and the second review it.
func (g *Guide) staffWithPrograms() (Summary, error) {
	outcome := Summary{Path: g.config.Path, Team: map[string]string{}, Tests: []api.ModelHealth{}}
	var ready []model
	for _, p := range g.installed() {
		member, tests, err := g.addProgram(p)
		outcome.Tests = append(outcome.Tests, tests...)
		if err != nil {
			return outcome, err
		}
		if member.ID != "" {
			ready = append(ready, member)
		}
	}
	if len(ready) == 0 {
		return outcome, nil
	}
	writer, reviewer := ready[0], ready[min(1, len(ready)-1)]
	outcome.OK, outcome.Endpoint = true, writer.Endpoint
	outcome.Team = map[string]string{"plan": writer.ID, "execute": writer.ID, "review": reviewer.ID}
	if err := g.writeLayers(outcome.Team); err != nil || writer == reviewer {
		return outcome, err
	}
	_, err := g.edit(api.ConfigArgs{Action: "set-role", ID: "reviewer", Spec: map[string]any{"modelId": reviewer.ID}})
	return outcome, err
}

// addProgram returns no model for a program that failed its test, and takes back what it added for it.
func (g *Guide) addProgram(p preset) (member model, tests []api.ModelHealth, err error) {
	old := find(g.config.Endpoints, func(e endpoint) bool { return e.Preset == p.ID })
	g.ID = cmp.Or(old.ID, p.ID)
	if old.ID == "" {
		if g.config.endpoint(g.ID).ID != "" {
			g.ID = g.config.spareID(p.ID)
		}
		edit := api.ConfigArgs{Action: "set-endpoint", ID: g.ID, Spec: map[string]any{"preset": p.ID}}
		if _, err := g.edit(edit); err != nil {
			return model{}, nil, err
		}
	}
	configured := find(g.config.Models, func(m model) bool { return m.Endpoint == g.ID })
	member = cmp.Or(configured, g.resolve(programsChoice, nil))
	added, err := g.add([]model{member})
	if err == nil && !g.NoTest {
		tests, err = g.test([]model{member})
	}
	if err == nil && !slices.ContainsFunc(tests, func(test api.ModelHealth) bool { return !test.OK }) {
		return member, tests, nil
	}
	g.withdraw(added)
	if old.ID == "" {
		_, left := g.edit(api.ConfigArgs{Action: "remove-endpoint", ID: g.ID})
		err = cmp.Or(err, left)
	}
	return model{}, tests, err
}

// placeProgram gives a further program the review, when no flag says what it is for and nobody can be asked.
func (g *Guide) placeProgram() {
	writer := g.config.model(g.config.layer("execute").lead())
	if g.Person == nil && !g.namesModel() && writer.ID != "" && writer.Endpoint != g.ID {
		g.ReviewModel = programsChoice
	}
}
