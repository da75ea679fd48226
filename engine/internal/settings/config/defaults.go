package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/secret"
	"triad/internal/yamldoc"
)

// The sections of the file.
const (
	endpoints, models, layers = "endpoints", "models", "layers"
	roles, projects, settings = "roles", "projects", "settings"
)

// build decodes a document, fills in what it leaves out and checks what its parts say of each other.
// When only that last check fails, the config is returned too, so that an edit can mend it.
func build(root *yamldoc.Node, stored []secret.Entry) (*Config, error) {
	c, err := decode(root)
	if err != nil {
		return nil, err
	}
	for _, section := range []string{endpoints, models, layers, roles, settings} {
		if yamldoc.IsNull(yamldoc.Get(root, section)) {
			c.defaulted = append(c.defaulted, section)
		}
	}
	if c.isDefault(endpoints) {
		c.Endpoints = defaultEndpoints(c.Models, stored)
	}
	for i, e := range c.Endpoints {
		c.Endpoints[i] = e.located()
	}
	if c.isDefault(models) {
		c.Models = defaultModels(c.Endpoints)
		c.addNamedDefaults()
	}
	c.ownOutputCap = !yamldoc.IsNull(yamldoc.Get(yamldoc.Get(root, settings), "maxOutputTokens"))
	err = c.linkModels()
	c.fillLayers(stored)
	err = cmp.Or(err, c.link())
	c.fillAgentModels(stored)
	return c, located(root, err)
}

func (c *Config) isDefault(section string) bool { return slices.Contains(c.defaulted, section) }

// defaultEndpoints are the presets that have a key, or that one of the file's models names.
func defaultEndpoints(named []Model, stored []secret.Entry) []Endpoint {
	found := []Endpoint{}
	for _, p := range catalog.Presets() {
		e := Endpoint{ID: p.ID, Preset: p.ID, BaseURL: p.BaseURL}
		isNamed := slices.ContainsFunc(named, func(m Model) bool { return strings.EqualFold(m.Endpoint, p.ID) })
		key := e.keyStatus(stored)
		hasOwnKey := key.Status == KeyStored || key.Status == KeyInVariable && key.Variable == p.EnvKey
		if p.BaseURL != "" && (isNamed || hasOwnKey) {
			found = append(found, e)
		}
	}
	return found
}

// callable is false for an endpoint that lacks the key that it needs.
func callable(e Endpoint, stored []secret.Entry) bool {
	return e.keyStatus(stored).Usable() || !e.needsKey()
}

// defaultModels are each endpoint's large and small model, under the vendor's own names.
func defaultModels(all []Endpoint) []Model {
	found := []Model{}
	for _, e := range all {
		found = append(found, catalogueModels(e, found)...)
	}
	return found
}

// catalogueModels returns an endpoint's large and small model, with ids that others has not taken.
func catalogueModels(e Endpoint, others []Model) (found []Model) {
	if e.IsProgram() {
		return []Model{{ID: e.ID, Endpoint: e.ID, Model: DefaultModel}}
	}
	large, small, err := catalog.Defaults(e.Preset)
	if err != nil {
		return nil // Ready explains it, if no other endpoint has a model
	}
	for _, name := range slices.Compact([]string{large, small, cmp.Or(catalog.Second(e.Preset), small)}) {
		m := Model{ID: name, Endpoint: e.ID, Model: name}
		if slices.ContainsFunc(others, func(other Model) bool { return strings.EqualFold(other.ID, name) }) {
			m.ID = e.ID + "/" + name
		}
		found = append(found, m)
	}
	return found
}

// team is the models that do each job when the file names none.
type team struct{ planner, executor, reviewer string }

// defaultTeam takes the first endpoint's large and small models, and the second vendor's large one.
// Endpoints that lack their key count only if all do.
func (c *Config) defaultTeam(stored []secret.Entry) (t team) {
	staffed := slices.DeleteFunc(slices.Clone(c.Endpoints), func(e Endpoint) bool { return len(c.modelsOn(e.ID)) == 0 })
	if ready := slices.DeleteFunc(slices.Clone(staffed),
		func(e Endpoint) bool { return !callable(e, stored) }); len(ready) > 0 {
		staffed = ready
	}
	isLastChoice := func(e Endpoint) bool { return c.isDefault(models) && e.preset().LastChoice }
	if others := slices.DeleteFunc(slices.Clone(staffed), isLastChoice); len(others) > 0 {
		staffed = others
	}
	if len(staffed) == 0 {
		return t
	}
	first := staffed[0]
	t.planner, t.executor = c.largeAndSmall(first)
	t.reviewer = t.planner
	for _, m := range c.modelsOn(first.ID) {
		if m.Model == catalog.Second(first.Preset) {
			t.reviewer = m.ID
		}
	}
	for _, e := range staffed[1:] {
		if e.Preset != first.Preset || e.Preset == catalog.Custom {
			t.reviewer, _ = c.largeAndSmall(e)
			break
		}
	}
	return t
}

func (c *Config) modelsOn(endpointID string) (found []Model) {
	for _, m := range c.Models {
		if m.Endpoint == endpointID {
			found = append(found, m)
		}
	}
	return found
}

// largeAndSmall prefers the catalogue's choices, then the dearest and the cheapest, then the first.
func (c *Config) largeAndSmall(e Endpoint) (large, small string) {
	own, now := c.modelsOn(e.ID), time.Now()
	byPrice := func(a, b Model) int {
		if pa, pb := c.tariff(a, e).Listed(now), c.tariff(b, e).Listed(now); pa.Known && pb.Known {
			return pa.Output.Cmp(pb.Output)
		}
		return 0
	}
	large, small = slices.MaxFunc(own, byPrice).ID, slices.MinFunc(own, byPrice).ID
	preferred := func(names []string, otherwise string) string {
		for _, name := range names {
			if i := slices.IndexFunc(own, func(m Model) bool { return m.Model == name }); i >= 0 {
				return own[i].ID
			}
		}
		return otherwise
	}
	largeNames, smallNames := catalog.Preferred(e.Preset)
	return preferred(largeNames, large), preferred(smallNames, small)
}

func defaultLayers() []Layer {
	return []Layer{
		{ID: KindPlan, Kind: KindPlan},
		{ID: KindExecute, Kind: KindExecute},
		{ID: KindReview, Kind: KindReview, Gate: &Gate{ReworkTo: KindExecute}},
	}
}

// fillLayers gives every layer a kind and a model.
func (c *Config) fillLayers(stored []secret.Entry) {
	if c.isDefault(layers) {
		c.Layers = []Layer{}
		if len(c.Models) > 0 {
			c.Layers = defaultLayers()
		}
	}
	var t team
	for i := range c.Layers {
		l := &c.Layers[i]
		if named := strings.ToLower(l.ID); slices.Contains([]string{KindPlan, KindReview, KindJudge, KindRoute,
			KindCustom}, named) {
			l.Kind = cmp.Or(l.Kind, named)
		}
		l.Kind = cmp.Or(l.Kind, KindExecute)
		if len(l.ModelIDs()) > 0 {
			continue
		}
		if t == (team{}) {
			t = c.defaultTeam(stored)
		}
		switch l.Kind {
		case KindPlan:
			l.Model = t.planner
		case KindReview, KindJudge:
			l.Model = t.reviewer
		default:
			l.Model = t.executor
		}
	}
}

func (c *Config) fillAgentModels(stored []secret.Entry) {
	s := &c.Settings
	s.WorkerModelID = cmp.Or(s.WorkerModelID, c.modelOf(KindExecute), c.modelOf(KindCustom))
	s.MainModelID = cmp.Or(s.MainModelID, c.modelOf(KindPlan))
	if s.WorkerModelID == "" || s.MainModelID == "" {
		t := c.defaultTeam(stored)
		s.WorkerModelID = cmp.Or(s.WorkerModelID, t.executor)
		s.MainModelID = cmp.Or(s.MainModelID, t.planner)
	}
}

// SeeingModel is the default model for images: the main one or, if that is known to take none, one at
// its endpoint that does.
func (c *Config) SeeingModel() string {
	main, _ := c.Target(c.Settings.MainModelID) // an unknown model is reported by the call to it
	if main.Caps.Vision == nil || *main.Caps.Vision {
		return c.Settings.MainModelID
	}
	for _, m := range c.modelsOn(main.EndpointID) {
		if t, _ := c.Target(m.ID); t.Caps.Vision != nil && *t.Caps.Vision {
			return m.ID
		}
	}
	return c.Settings.MainModelID
}

// modelOf returns the model of the first layer of a kind, preferring one that is enabled.
func (c *Config) modelOf(kind string) (id string) {
	for _, l := range c.Layers {
		if ids := l.ModelIDs(); l.Kind == kind && len(ids) > 0 {
			if l.IsEnabled() {
				return ids[0]
			}
			id = cmp.Or(id, ids[0])
		}
	}
	return id
}

// Ready returns nil if there is a model to call, and else the steps that set one up.
func (c *Config) Ready() error {
	if len(c.Models) > 0 {
		return nil
	}
	if len(c.Endpoints) > 0 {
		id := c.Endpoints[0].ID
		return fault.New(fault.Config, "the endpoint %[1]q has no model yet.\n"+
			"1. List its models: `triad models %[1]s`, or tri_config {\"action\": \"list-models\", \"id\": %[1]q}.\n"+
			"2. Add one: tri_config {\"action\": \"add-model\", \"spec\": {\"endpoint\": %[1]q, \"model\": "+
			"\"NAME\"}}, or in `triad ui`.", id)
	}
	return fault.New(fault.Config, "no model is set up yet.\n"+
		"1. Get an API key from a vendor: deepseek, openai, anthropic, gemini, "+
		"or another that tri_config {\"action\": \"presets\"} lists.\n"+
		"2. Store it: run `triad key set deepseek` in a terminal, or set the vendor's usual variable "+
		"(DEEPSEEK_API_KEY), or call "+
		"tri_config {\"action\": \"set-endpoint\", \"spec\": {\"preset\": \"deepseek\", \"apiKey\": \"KEY\"}}. "+
		"For a local model, or a plan for Codex or Claude Code, run `triad init`.\n"+
		"3. Call again: triad picks the models.")
}

// addNamedDefaults notes which of the default models the file names, and defines those that an earlier
// release had among its defaults, so that a file which relies on one still opens.
func (c *Config) addNamedDefaults() {
	for _, ref := range c.references() {
		if ref.section != models {
			continue
		}
		c.named = append(c.named, strings.TrimSpace(*ref.id))
		if m, ok := c.model(*ref.id); ok && c.names(models).index(m.ID) < 0 {
			c.Models = append(c.Models, m)
		}
	}
}

// model finds a model by its id. While the file defines none, an endpoint's past and future defaults
// count too, since a stopped run or a caller may name one.
func (c *Config) model(id string) (Model, bool) {
	if i := c.names(models).index(id); i >= 0 {
		return c.Models[i], true
	}
	if !c.isDefault(models) {
		return Model{}, false
	}
	id = strings.ToLower(strings.TrimSpace(id))
	for _, e := range c.Endpoints {
		for _, name := range []string{id, strings.TrimPrefix(id, strings.ToLower(e.ID)+"/")} {
			if spelling, known := catalog.EverDefault(e.Preset, name); known {
				return Model{ID: id, Endpoint: e.ID, Model: spelling}, true
			}
		}
	}
	return Model{}, false
}

// Successors returns the models that may stand in for one that triad chose, best first. A model that
// the file names has none. With smallFirst, the vendor's small models lead.
func (c *Config) Successors(t Target, smallFirst bool) (successors []Target) {
	if !c.isDefault(models) ||
		slices.ContainsFunc(c.named, func(id string) bool { return strings.EqualFold(id, t.ID) }) {
		return nil
	}
	for _, name := range catalog.Successors(t.source.Preset, t.Name, smallFirst) {
		for _, id := range []string{name, t.EndpointID + "/" + name} {
			if next, err := c.Target(id); err == nil && next.EndpointID == t.EndpointID {
				successors = append(successors, next)
				break
			}
		}
	}
	return successors
}
