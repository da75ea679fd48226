package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"triad/internal/yamldoc"
	builtin "triad/roles"
)

// names is the ids of one section, which are matched in any letter case.
type names struct {
	noun string
	ids  []string
}

func namesOf[T any](noun string, items []T, id func(T) string) names {
	n := names{noun: noun}
	for _, item := range items {
		n.ids = append(n.ids, id(item))
	}
	return n
}

func (c *Config) names(section string) names {
	switch section {
	case endpoints:
		return namesOf("endpoint", c.Endpoints, func(e Endpoint) string { return e.ID })
	case models:
		return namesOf("model", c.Models, func(m Model) string { return m.ID })
	case layers:
		return namesOf("layer", c.Layers, func(l Layer) string { return l.ID })
	default:
		return namesOf("role", c.Roles, func(r Role) string { return r.Name })
	}
}

func (n names) index(id string) int {
	id = strings.TrimSpace(id)
	return slices.IndexFunc(n.ids, func(known string) bool { return strings.EqualFold(known, id) })
}

// unknown says that id is none of these, and what is.
func (n names) unknown(id string) string {
	if looksLikeKey(id) {
		id = "(a key)"
	}
	const most = 20
	switch {
	case len(n.ids) == 0:
		return fmt.Sprintf("unknown %s %.80q: there is no %[1]s yet; add one with tri_config or `triad ui`", n.noun, id)
	case len(n.ids) > most:
		return fmt.Sprintf("unknown %s %.80q; the nearest is %q, and `triad config show` lists them all", n.noun, id,
			yamldoc.Nearest(id, n.ids))
	}
	return fmt.Sprintf("unknown %s %.80q; use one of: %s", n.noun, id, strings.Join(n.ids, ", "))
}

// reference is a field that names an entry of a section.
type reference struct {
	section string
	id      *string
	path    string
	// user says in words whose field it is.
	user string
}

// references lists every field that names an endpoint, a model or a layer.
func (c *Config) references() (all []reference) {
	var path, user string
	add := func(section, field string, id *string) {
		if *id != "" {
			all = append(all, reference{section, id, path + "." + field, user})
		}
	}
	for i := range c.Models {
		path, user = fmt.Sprintf("models[%d]", i), fmt.Sprintf("model %q", c.Models[i].ID)
		add(endpoints, "endpoint", &c.Models[i].Endpoint)
	}
	for i := range c.Layers {
		l := &c.Layers[i]
		path, user = fmt.Sprintf("layers[%d]", i), fmt.Sprintf("layer %q", l.ID)
		add(models, "model", &l.Model)
		add(models, "fallbackModelId", &l.FallbackModelID)
		add(layers, "target", &l.Target)
		for j := range l.Models {
			add(models, fmt.Sprintf("models[%d]", j), &l.Models[j])
		}
		for j := range l.Choices {
			add(models, fmt.Sprintf("choices[%d].model", j), &l.Choices[j].Model)
		}
		if l.Gate != nil {
			add(layers, "gate.reworkTo", &l.Gate.ReworkTo)
		}
	}
	for i := range c.Roles {
		r := &c.Roles[i]
		path, user = fmt.Sprintf("roles[%d]", i), fmt.Sprintf("role %q", r.Name)
		add(models, "modelId", &r.ModelID)
		add(models, "fallbackModelId", &r.FallbackModelID)
		add(models, "verifierModelId", &r.VerifierModelID)
	}
	path, user = settings, "settings.workerModelId"
	add(models, "workerModelId", &c.Settings.WorkerModelID)
	user = "settings.mainModelId"
	add(models, "mainModelId", &c.Settings.MainModelID)
	return all
}

// linkSection checks that a section's ids differ, and respells each reference to one as the id is.
func (c *Config) linkSection(section string) error {
	known := c.names(section)
	for i, id := range known.ids {
		if known.index(id) != i {
			return problem(fmt.Sprintf("%s[%d]", section, i), "another %s is already called %q; rename one", known.noun,
				id)
		}
	}
	for _, ref := range c.references() {
		if ref.section != section {
			continue
		}
		i := known.index(*ref.id)
		if i < 0 {
			return problem(ref.path, "%s", known.unknown(*ref.id))
		}
		*ref.id = known.ids[i]
	}
	return nil
}

func (c *Config) linkModels() error {
	if err := c.linkSection(endpoints); err != nil {
		return err
	}
	return cmp.Or(c.linkSection(models), c.checkProgramModels())
}

func (c *Config) link() error {
	for i, r := range c.Roles {
		if role, ok := builtin.ByName(r.Name); ok {
			c.Roles[i].Name = role.Name
		}
	}
	for _, section := range []string{layers, roles} {
		if err := c.linkSection(section); err != nil {
			return err
		}
	}
	for i := range c.Layers {
		path := fmt.Sprintf("layers[%d]", i)
		for _, check := range []func(int, string) error{c.checkLayerModels, c.linkGate, c.linkRoute} {
			if err := check(i, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// Drafts reports whether the layer writes the product.
func (l Layer) Drafts() bool { return l.Kind == KindExecute || l.Kind == KindCustom }

// Checks reports whether the layer gives a verdict.
func (l Layer) Checks() bool { return l.Kind == KindReview || l.Kind == KindJudge }

func (c *Config) checkLayerModels(i int, path string) error {
	switch l := c.Layers[i]; {
	case len(l.Models) > 0 && l.Model != "":
		return problem(path+".models", "a layer has model or models, not both; remove one")
	case len(l.Models) > 1 && !l.Drafts() && l.Kind != KindReview:
		return problem(path+".models",
			"only execute, custom and review layers take several models; give this %s layer one", l.Kind)
	}
	return nil
}

func (c *Config) linkGate(i int, path string) error {
	l, earlier := c.Layers[i], c.Layers[:i]
	if l.Gate == nil {
		return nil
	}
	if !l.Checks() && *l.Gate == (Gate{}) {
		c.Layers[i].Gate = nil // forms and the plugins send an empty gate for every layer
		return nil
	}
	if !l.Checks() {
		return problem(path+".gate", "only a review or judge layer has a gate; remove it, or set the layer's kind")
	}
	if l.Gate.ReworkTo == "" {
		l.Gate.ReworkTo = reworkTarget(earlier)
	}
	j := slices.IndexFunc(earlier, func(other Layer) bool { return other.ID == l.Gate.ReworkTo })
	if j < 0 || earlier[j].Checks() {
		return problem(path+".gate.reworkTo", "the gate of %q needs an earlier layer that writes (plan, "+
			"execute or custom); name one, or reorder the layers", l.ID)
	}
	return nil
}

// reworkTarget is the nearest layer that drafts, else that plans, and among those one that is enabled.
func reworkTarget(earlier []Layer) (id string) {
	best := 0
	for _, l := range earlier {
		rank := 0
		if l.Drafts() {
			rank = 2
		} else if l.Kind == KindPlan {
			rank = 1
		}
		if rank > 0 && l.IsEnabled() {
			rank += 2
		}
		if rank > 0 && rank >= best {
			id, best = l.ID, rank
		}
	}
	return id
}

// linkRoute aims a route that has choices but no target at the next layer that drafts.
func (c *Config) linkRoute(i int, path string) error {
	l, later := &c.Layers[i], c.Layers[i+1:]
	if len(l.Choices) == 0 {
		return nil
	}
	if l.Kind != KindRoute {
		return problem(path+".kind", "only a route layer has choices; remove them, or set kind: route")
	}
	j := slices.IndexFunc(later,
		func(other Layer) bool { return other.ID == l.Target || (l.Target == "" && other.Drafts()) })
	if j < 0 {
		return problem(path+".target",
			"the route %q needs a later layer to choose a model for; name one, or reorder the layers", l.ID)
	}
	l.Target = later[j].ID
	return nil
}
