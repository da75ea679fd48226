package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/internal/yamldoc"
)

type importer struct {
	*change
	api.Imported
	// lost holds the models that could not be imported.
	lost names
}

// Import merges the settings of dsh-tri-model, dsh-agent-router or dsh-agent-model-router, as the
// user, and keeps the old file as a backup. The settings may lie anywhere in a larger document, as
// they do in a DSH profile.
func (s *Store) Import(ctx context.Context, data []byte) (api.Imported, error) {
	found, err := findPlugins(data)
	if err != nil {
		return api.Imported{}, fault.New(fault.Config, "cannot import this file: %w", err)
	}
	im := &importer{Imported: api.Imported{Merged: []string{}, Dropped: []string{}}}
	c, err := s.transact(ctx, true, func(c *change) error {
		im.change, c.keepBackup = c, true
		if err := c.begin(); err != nil {
			return err
		}
		for _, p := range found {
			im.Source = strings.TrimPrefix(im.Source+", "+p.name, ", ")
			if err := im.plugin(p); err != nil {
				return err
			}
		}
		return im.refusePrograms()
	})
	if err != nil {
		return api.Imported{}, err
	}
	im.Notes = c.notes
	return im.Imported, nil
}

// refusePrograms keeps a file that someone else wrote from choosing what is started on this machine.
func (im *importer) refusePrograms() error {
	after, err := build(im.doc.Root, im.stored)
	if err != nil {
		return err
	}
	if change := programChange(im.before, after); change != "" {
		return fault.New(fault.Guard, "an import may not %s. Nothing was changed. Take that out of the file, "+
			"and write it in %s yourself", change, im.store.Path())
	}
	return nil
}

func (im *importer) drop(format string, args ...any) {
	im.Dropped = append(im.Dropped, im.store.keys.Redact(fmt.Sprintf(format, args...)))
}

func (im *importer) plugin(p plugin) error {
	sections := respelled(reflect.TypeFor[Config](), p.settings)
	if p.name == modelRouter {
		sections = im.fromRevisions(p.settings)
	}
	if len(entries(sections[layers])) > 0 {
		if err := im.clearLayers(sections[layers]); err != nil {
			return err
		}
	}
	for _, section := range []string{endpoints, models, layers, roles} {
		if list, ok := sections[section].([]any); (!ok && sections[section] != nil) || len(list) > yamldoc.MaxEntries {
			return problem(section, "must be a list of at most %d entries", yamldoc.MaxEntries)
		}
		for i, given := range entries(sections[section]) {
			if err := im.entry(section, i, specOf(section, given)); err != nil {
				return err
			}
		}
		delete(sections, section)
	}
	return im.settings(sections)
}

// clearLayers makes room: two pipelines merged by id would be neither.
func (im *importer) clearLayers(imported any) error {
	for _, l := range im.before.Layers {
		comes := slices.ContainsFunc(entries(imported),
			func(e map[string]any) bool { return specOf(layers, e).text("id") == l.ID })
		if !comes && !im.before.isDefault(layers) {
			im.drop("your layer %q: the imported pipeline replaces yours", l.ID)
		}
	}
	return im.patch(map[string]any{layers: []Layer{}})
}

func (im *importer) entry(section string, i int, s spec) error {
	noun := strings.TrimSuffix(section, "s")
	id := s.text(idKey(section))
	if id == "" {
		im.drop("%s[%d]: it has no %s", section, i, idKey(section))
		return nil
	}
	name := fmt.Sprintf("%s %q", noun, id)
	var err error
	switch section {
	case endpoints:
		err = im.endpoint(name, id, s)
	case models:
		err = im.model(name, id, s)
	case layers:
		im.layer(name, s)
	default:
		im.role(name, s)
	}
	if err != nil || (section == models && im.lost.index(id) >= 0) {
		return err
	}
	im.prune(name, section, s)
	im.Merged = append(im.Merged, name)
	return im.upsert(section, id, s)
}

// settings takes what is left at the top level, where dsh-agent-router keeps its limits.
func (im *importer) settings(rest spec) error {
	nested, _ := rest[settings].(map[string]any)
	for _, key := range []string{settings, "version"} {
		delete(rest, key)
	}
	maps.Copy(rest, nested)
	for theirs, ours := range map[string]string{"lastMainModelId": "mainModelId",
		"lastWorkerModelId": "workerModelId"} {
		if rest.text(theirs) != "" {
			rest[ours] = rest[theirs]
		}
		delete(rest, theirs)
	}
	values := specOf(settings, rest)
	im.prune(settings, settings, values)
	if len(values) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		im.Merged = append(im.Merged, "settings."+key)
	}
	return im.patch(map[string]any{settings: values})
}

// prune removes the fields that are empty, that triad lacks, or that name a model which was lost.
func (im *importer) prune(name, section string, s spec) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		_, known := yamldoc.Field(entryType(section), key)
		namesModel := strings.HasSuffix(strings.ToLower(key), "modelid") || (section == layers && key == "model")
		switch {
		case isEmpty(s[key]):
		case !known:
			im.drop("%s: %.40s has no counterpart in triad", name, key)
		case namesModel && im.lost.index(s.text(key)) >= 0:
			im.drop("%s: %s, since model %q was dropped; the default model stands in", name, key, s.text(key))
		default:
			continue
		}
		delete(s, key)
	}
}

const triModel, agentRouter, modelRouter = "dsh-tri-model", "dsh-agent-router", "dsh-agent-model-router"

type plugin struct {
	name     string
	settings map[string]any
}

// findPlugins recognises each plugin's settings by their shape, at any depth.
func findPlugins(data []byte) (found []plugin, err error) {
	doc, err := yamldoc.ParseAny(data)
	if err != nil {
		return nil, err
	}
	var visit func(n *yamldoc.Node)
	visit = func(n *yamldoc.Node) {
		if name := pluginShape(n); name != "" {
			p := plugin{name: name}
			err = errors.Join(err, yamldoc.Decoder{}.Decode(n, "", &p.settings))
			found = append(found, p)
			return
		}
		for _, child := range n.Content {
			visit(child)
		}
	}
	visit(doc.Root)
	if len(found) == 0 {
		return nil, errors.New("it holds no settings of " + triModel + " (endpoints, layers), " +
			"" + agentRouter + " (models, roles) or " + modelRouter + " (revisions)")
	}
	return found, err
}

func pluginShape(n *yamldoc.Node) string {
	// lists reports whether a list's first entry has a field, which other plugins' lists lack.
	lists := func(list, field string) bool {
		items := yamldoc.Items(yamldoc.Get(n, list))
		return len(items) > 0 && yamldoc.Get(items[0], field) != nil
	}
	switch {
	case lists("revisions", roles):
		return modelRouter
	case lists(endpoints, "id") || lists(layers, "id") || lists(models, "endpoint"):
		return triModel
	case lists(models, "provider") || lists(roles, "modelId") || yamldoc.Get(n, "qualityRetries") != nil:
		return agentRouter
	}
	return ""
}

// entries returns a list's items; one that is no mapping is an empty one.
func entries(list any) (all []map[string]any) {
	items, _ := list.([]any)
	for _, item := range items {
		entry, _ := item.(map[string]any)
		all = append(all, entry)
	}
	return all
}

// fromRevisions turns the newest revision's routes into models and roles.
func (im *importer) fromRevisions(given map[string]any) spec {
	version := func(revision map[string]any) float64 {
		number, _ := strconv.ParseFloat(spec(revision).text("version"), 64)
		return number
	}
	revisions := entries(given["revisions"])
	var newest map[string]any
	for _, revision := range revisions {
		if version(revision) >= version(newest) {
			newest = revision
		}
	}
	if len(revisions) > 1 {
		im.drop("%d older revisions: only the newest is used", len(revisions)-1)
	}
	routes, _ := newest[roles].(map[string]any)
	var newModels, newRoles []any
	var seen []string
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		route, _ := routes[name].(map[string]any)
		provider, model := spec(route).text("provider"), spec(route).text("model")
		id := provider + "/" + model
		if !slices.Contains(seen, id) {
			seen = append(seen, id)
			newModels = append(newModels, map[string]any{"id": id, "provider": provider, "model": model})
		}
		newRoles = append(newRoles, map[string]any{"name": name, "modelId": id})
	}
	if given["enabled"] == false {
		im.note("The plugin was switched off, so the agent tools are off too; settings.agents turns them on.")
	}
	return spec{models: newModels, roles: newRoles, "agents": given["enabled"]}
}

// endpoint moves any key to the keyring, and names the preset of a vendor's own address.
func (im *importer) endpoint(name, id string, s spec) error {
	key := s.text("apiKey")
	headers, _ := s["headers"].(map[string]any)
	for _, header := range slices.Sorted(maps.Keys(headers)) {
		if value := spec(headers).text(header); isCredentialName(header) || looksLikeKey(value) {
			delete(headers, header)
			if key == "" && containsAny(yamldoc.Fold(header), "authorization", "apikey") {
				key = strings.TrimPrefix(value, "Bearer ")
			} else {
				im.drop("%s: the header %s, since the config holds no credential", name, header)
			}
		}
	}
	if key == "" && s.text("apiKeyRef") != "" {
		im.drop("%s: its key, which is in DSH's own store; run `triad key set %s`", name, id)
	}
	delete(s, "apiKey")
	delete(s, "apiKeyRef")
	if p, ok := catalog.At(s.text("baseUrl")); ok && s.text("preset") == "" {
		s["preset"] = p.ID
	}
	old, existed := im.before.endpoint(id)
	if existed && s.text("baseUrl") != "" && old.origin() != catalog.Origin(s.text("baseUrl")) {
		// An imported file must not inherit the variable and headers of another origin.
		if err := im.moved(old, spec{"preset": nil}, false); err != nil {
			return err
		}
	}
	if key == "" {
		return nil
	}
	return im.addKey(cmp.Or(old.ID, id), key)
}

// model finds or adds the endpoint of a provider, and leaves unknown prices to the catalogue.
func (im *importer) model(name, id string, s spec) error {
	for _, price := range []string{"inputPrice", "outputPrice", "cacheReadPrice", "cacheWritePrice"} {
		if s.text(price) == "-1" {
			delete(s, price)
		}
	}
	provider := s.text("endpoint")
	written := yamldoc.Get(im.doc.Root, endpoints)
	if entryIndex(written, endpoints, provider) >= 0 {
		return nil
	}
	p, ok := presetOfProvider(provider)
	if !ok || s.text("model") == "" {
		im.lost.ids = append(im.lost.ids, id)
		im.drop("%s: its provider %.40q is no preset; add an endpoint with that id and its baseUrl, then import again",
			name, provider)
		return nil
	}
	s["endpoint"] = p.ID
	if entryIndex(written, endpoints, p.ID) >= 0 {
		return nil
	}
	e := Endpoint{ID: p.ID, Preset: p.ID}.located()
	if status := e.keyStatus(im.stored); status.Status == KeyMissing {
		im.note("%s.", e.keyAdvice(status))
	}
	im.Merged = append(im.Merged, "endpoint "+strconv.Quote(p.ID))
	return im.upsert(endpoints, p.ID, spec{"preset": p.ID})
}

func presetOfProvider(provider string) (catalog.Preset, bool) {
	name := strings.TrimSuffix(strings.ToLower(provider), "-official")
	return presetNamed(cmp.Or(map[string]string{
		"google": "gemini", "claude": "anthropic", "grok": "xai", "x-ai": "xai",
		"kimi": "moonshot", "moonshotai-cn": "moonshot", "moonshotai": "moonshot-intl",
		"qwen": "dashscope", "bailian": "dashscope", "aliyun": "dashscope", "volcengine": "ark", "doubao": "ark",
		"glm": "zhipu", "zhipuai": "zhipu", "bigmodel": "zhipu", "baidu": "qianfan", "minimax-cn": "minimax-china",
	}[name], name))
}

func (im *importer) layer(name string, s spec) {
	kind := strings.ToLower(cmp.Or(s.text("kind"), s.text("id")))
	if !isEmpty(s["gate"]) && !(Layer{Kind: kind}).Checks() {
		im.drop("%s: its gate, which only a review or judge layer has", name)
		delete(s, "gate")
	}
	if !isEmpty(s["target"]) && isEmpty(s["choices"]) {
		im.drop("%s: its target, which does nothing without choices", name)
		delete(s, "target")
	}
}

// role keeps the tools that triad's agents have. A list that narrowed them never comes out empty,
// which would allow them all.
func (im *importer) role(name string, s spec) {
	given, _ := s["toolAllow"].([]any)
	var kept []string
	for _, item := range given {
		tool, _ := item.(string)
		tool = strings.ToLower(strings.TrimSpace(tool))
		if tool == "web_fetch" {
			tool = "fetch"
		}
		if rules().Var(tool, "tool") == nil {
			kept = append(kept, tool)
		} else {
			im.drop("%s: the tool %.40q, which triad's agents lack", name, tool)
		}
	}
	if len(given) > 0 && len(kept) == 0 {
		kept = []string{"report"}
	}
	if len(given) > 0 {
		s["toolAllow"] = kept
	}
}
