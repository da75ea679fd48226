package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config/yamldoc"
)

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
	if visit(doc.Root); len(found) == 0 {
		return nil, errors.New("it holds no settings of " + triModel + " (endpoints, layers), " + agentRouter + " (models, roles) or " + modelRouter + " (revisions)")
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
		im.drop("%s: its provider %.40q is no preset; add an endpoint with that id and its baseUrl, then import again", name, provider)
		return nil
	}
	if s["endpoint"] = p.ID; entryIndex(written, endpoints, p.ID) >= 0 {
		return nil
	}
	e := Endpoint{ID: p.ID, Preset: p.ID}.located()
	if status := e.keyStatus(im.stored); status.Status == KeyMissing {
		im.note("%s.", status.advice(e))
	}
	im.Merged = append(im.Merged, "endpoint "+strconv.Quote(p.ID))
	return im.upsert(endpoints, p.ID, spec{"preset": p.ID})
}

func presetOfProvider(provider string) (catalog.Preset, bool) {
	name := strings.TrimSuffix(strings.ToLower(provider), "-official")
	return presetNamed(cmp.Or(map[string]string{
		"google": "gemini", "claude": "anthropic", "grok": "xai", "x-ai": "xai", "kimi": "moonshot", "moonshotai-cn": "moonshot",
		"moonshotai": "moonshot-intl", "qwen": "dashscope", "bailian": "dashscope", "aliyun": "dashscope", "volcengine": "ark",
		"doubao": "ark", "glm": "zhipu", "zhipuai": "zhipu", "bigmodel": "zhipu", "baidu": "qianfan", "minimax-cn": "minimax-china",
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
		if tool = strings.ToLower(strings.TrimSpace(tool)); tool == "web_fetch" {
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
