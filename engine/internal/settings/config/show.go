package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/settings/catalog"
	"triad/internal/yamldoc"
)

// Shown is the effective config, fit to be shown to anyone.
type Shown struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	Version  int    `json:"version"`
	// Defaults names the sections that the file lacks.
	Defaults []string `json:"defaults"`
	// Automatic names the fields that triad chose, as in layers.review.model. They follow other changes.
	Automatic []string        `json:"automatic"`
	Endpoints []ShownEndpoint `json:"endpoints"`
	Models    []ShownModel    `json:"models"`
	Layers    []Layer         `json:"layers"`
	Roles     []Role          `json:"roles"`
	Projects  []ShownProject  `json:"projects"`
	Settings  Settings        `json:"settings"`
	Warnings  []string        `json:"warnings"`
}

// ShownEndpoint is an endpoint with the state of its key.
type ShownEndpoint struct {
	Endpoint
	Key api.KeyStatus `json:"key"`
}

// ShownModel is a model with what is known of it from all sources.
type ShownModel struct {
	Model
	Family        string         `json:"family"`
	Prices        catalog.Prices `json:"prices"`
	Vision        *bool          `json:"vision,omitempty"`
	ContextTokens int            `json:"contextTokens,omitempty"`
}

// Show returns the effective config, without a key or a header's value. It does no keyring work.
func (s *Store) Show() (Shown, error) {
	file, err := s.current()
	if err != nil {
		return Shown{}, err
	}
	c, err := s.effective(file.root)
	if err != nil {
		return Shown{}, s.inFile(err)
	}
	stored, err := s.keys.List()
	if err != nil {
		return Shown{}, err
	}
	written, err := decode(file.root)
	if err != nil {
		return Shown{}, s.inFile(err)
	}
	shown := Shown{
		Automatic: automatic(written, c),
		Path:      s.Path(), Revision: revision(file.data), Version: c.Version, Defaults: append([]string{},
			c.defaulted...),
		Endpoints: []ShownEndpoint{}, Models: []ShownModel{}, Layers: c.Layers, Roles: append([]Role{},
			c.Roles...), Settings: c.Settings,
	}
	for _, e := range c.Endpoints {
		for name := range e.Headers {
			e.Headers[name] = Masked
		}
		e.Protocol = cmp.Or(e.Protocol, e.preset().Protocol)
		shown.Endpoints = append(shown.Endpoints, ShownEndpoint{e, e.keyStatus(stored)})
	}
	for _, m := range c.Models {
		t, err := c.Target(m.ID)
		if err != nil {
			return Shown{}, err
		}
		shown.Models = append(shown.Models, ShownModel{m, t.Family, t.Prices, t.Caps.Vision, t.Caps.ContextTokens})
	}
	shown.Settings.Sandbox.hideValues()
	shown.Projects = []ShownProject{}
	for _, p := range c.Projects {
		p.Sandbox.hideValues()
		shown.Projects = append(shown.Projects, p.shown())
	}
	s.remember(file.data)
	shown.Warnings = append([]string{},
		slices.Concat(c.mistakeWarnings(), shown.endpointWarnings(), shown.priceWarnings(), c.teamWarnings())...)
	return shown, nil
}

// automatic names the fields that the file leaves open, and that triad has filled in.
func automatic(written, c *Config) []string {
	paths := []string{}
	add := func(given, filled string, path ...string) {
		if given == "" && filled != "" {
			paths = append(paths, strings.Join(path, "."))
		}
	}
	for _, e := range c.Endpoints {
		own, _ := written.endpoint(e.ID)
		add(own.Protocol, cmp.Or(e.Protocol, e.preset().Protocol), endpoints, e.ID, "protocol")
	}
	for i, l := range c.Layers {
		var own Layer
		if i < len(written.Layers) {
			own = written.Layers[i]
		}
		add(own.Model, l.Model, layers, l.ID, "model")
		add(own.Target, l.Target, layers, l.ID, "target")
	}
	add(written.Settings.MainModelID, c.Settings.MainModelID, settings, "mainModelId")
	add(written.Settings.WorkerModelID, c.Settings.WorkerModelID, settings, "workerModelId")
	return paths
}

// Masked stands for a value that Show does not reveal. Sent back in an edit, it keeps that value.
const Masked = "********"

// isMask also recognises a mask that lost or gained a character in editing.
func isMask(value string) bool { return strings.Contains(value, Masked[:4]) }

// unmask puts back the values that Show hid. old holds the values by name, and now the names that the
// edit leaves. A mask under a new name is a rename if it is the only one, and only one name has gone.
func unmask(path string, old, now map[string]string) error {
	var gone, renamed []string
	for name := range old {
		if _, stays := now[name]; !stays {
			gone = append(gone, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		value, had := old[name]
		switch {
		case !isMask(now[name]) || had && now[name] == value:
		case now[name] != Masked:
			return problem(path, "the value of %.40q holds a part of the mask %s; leave the mask as it is, "+
				"or type the whole value", name, Masked)
		case had:
			now[name] = value
		default:
			renamed = append(renamed, name)
		}
	}
	if len(renamed) > 0 && (len(renamed) > 1 || len(gone) != 1) {
		return problem(path, "it is not clear which hidden value %.40q should have; type its value, "+
			"or rename one name in a save and remove no other", renamed[0])
	}
	if len(renamed) == 1 {
		now[renamed[0]] = old[gone[0]]
	}
	return nil
}

// withHeaders returns a spec without masks, whose headers are merged into old.
func withHeaders(given spec, old map[string]string) (spec, error) {
	headers, ok := given["headers"].(map[string]any)
	if !ok {
		return given, nil
	}
	given, headers = maps.Clone(given), maps.Clone(headers)
	// HTTP ignores letter case, so a name takes the place of its other spellings.
	named := names{ids: slices.Collect(maps.Keys(headers))}
	for name := range old {
		if _, same := headers[name]; !same && named.index(name) >= 0 {
			headers[name] = nil
		}
	}
	now := map[string]string{}
	maps.Copy(now, old)
	for name, value := range headers {
		now[name] = spec(headers).text(name)
		if value == nil {
			delete(now, name)
		}
	}
	if err := unmask("headers", old, now); err != nil {
		return nil, err
	}
	for name := range headers {
		if spec(headers).text(name) == Masked {
			headers[name] = now[name]
		}
	}
	given["headers"] = headers
	return given, nil
}

// withoutMasks returns a spec without the headers whose values the caller does not know.
func withoutMasks(given spec) spec {
	if headers, ok := given["headers"].(map[string]any); ok {
		given, headers = maps.Clone(given), maps.Clone(headers)
		maps.DeleteFunc(headers, func(name string, _ any) bool { return spec(headers).text(name) == Masked })
		given["headers"] = headers
	}
	return given
}

// withEnv returns sandbox settings whose variables, in any of their forms, have no masks.
func withEnv(given map[string]any, old []string) (spec, error) {
	sandbox := respelled(reflect.TypeFor[Sandbox](), given)
	var read Sandbox
	node, err := yamldoc.FromValue(spec{"env": sandbox["env"]})
	if err == nil {
		err = yamldoc.Decoder{}.Decode(node, "settings.sandbox", &read)
	}
	if err != nil || !slices.ContainsFunc(read.Env, isMask) {
		return sandbox, err
	}
	values := assigned(read.Env)
	if err := unmask("settings.sandbox.env", assigned(old), values); err != nil {
		return nil, err
	}
	for i, assignment := range read.Env {
		if name, _, _ := strings.Cut(assignment, "="); isMask(assignment) {
			read.Env[i] = name + "=" + values[name]
		}
	}
	sandbox["env"] = read.Env
	return sandbox, nil
}

func assigned(env []string) map[string]string {
	values := map[string]string{}
	for _, assignment := range env {
		if name, value, hasValue := strings.Cut(assignment, "="); hasValue {
			values[name] = value
		}
	}
	return values
}
