package config

import (
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

func TestImportTriModelFromAProfile(t *testing.T) {
	s := newStore(t, local+"layers: [{id: mine}] # old\n")
	got := must(s.Import(t.Context(), []byte(`
- insert:
    - {id: unrelated, config: {models: [a, b]}}
    - id: tri-model
      config:
        endpoints:
          - {id: 方舟, baseUrl: "https://ark.cn-beijing.volces.com/api/plan/v3", protocol: openai, apiKeyRef: tri-model.ark}
          - {id: relay, baseUrl: "https://relay.example/v1", apiKey: `+testKey+`, path: "", headers: {}}
          - {id: gate, baseUrl: "https://gate.example/v1", headers: {Authorization: Bearer `+testKey+`, X-Team: a}}
        models:
          - {id: k, model: Kimi-K3.1-Pro, endpoint: 方舟, caps: {temperature: 1}, colour: red}
          - {id: r, model: x, endpoint: relay, caps: {}, extraBody: {}}
        layers:
          - {id: pick, kind: route, model: r, target: elsewhere}
          - {id: draft, kind: execute, model: r, gate: {}, params: {thinking: disabled}}
          - {id: review, kind: review, model: k, gate: {maxRounds: 3, reworkTo: draft}}
        settings: {maxRounds: 1, timeoutMs: 9000}
`)))
	wantText(t, asJSON(got), `"source":"dsh-tri-model"`, "settings.timeoutMs", "triad key set 方舟", "colour has no counterpart", `your layer \"mine\"`, "its target", ".bak")
	wantPipeline(t, s, "pick=r draft=r review=k")
	wantText(t, asJSON(must(s.Load())), `"preset":"ark-plan"`, `"thinking":false`, `"timeoutMs":9000`, `"id":"m"`)
	for _, id := range []string{"relay", "gate"} {
		if key, err := keyOf(t, s, id); key != testKey || strings.Contains(fileOf(s)+asJSON(got), testKey) {
			t.Errorf("%s: key %q, %v, in:\n%s", id, key, err, fileOf(s))
		}
	}
}

func TestImportAgentRouter(t *testing.T) {
	s := newStore(t, "")
	settings := []byte("\ufeff" + `{"subagentProvider": "spawn", "maxParallel": 5, "sessionBudget": 3, "chatBindings": [], "lastMainModelId": "pro", "lastWorkerModelId": "odd",
	"models": [{"id": "pro", "provider": "deepseek-official", "model": "deepseek-v4-pro", "reasoningEffort": "", "inputPrice": -1, "outputPrice": -1},
		{"id": "odd", "provider": "in-house", "model": "x"}],
	"roles": [{"name": "coder", "modelId": "pro", "fallbackModelId": "odd", "verifierModelId": "", "toolAllow": ["read", "bash"]},
		{"name": "runner", "modelId": "pro", "toolAllow": ["bash"]}]}`)
	wantText(t, asJSON(must(s.Import(t.Context(), settings))), `"source":"dsh-agent-router"`, "subagentProvider", "in-house", "bash", "triad key set deepseek")
	c := must(s.Load())
	wantText(t, asJSON(c), `{"name":"coder","modelId":"pro","toolAllow":["read"]}`, `"toolAllow":["report"]`, `"maxParallel":5`, `"sessionBudget":3`)
	if target := must(c.Target("pro")); target.EndpointID != "deepseek" || !target.Prices.Known {
		t.Errorf("got %+v", target)
	}
	once := fileOf(s)
	if must(s.Import(t.Context(), settings)); fileOf(s) != once {
		t.Errorf("a second import changed the file:\n%s", fileOf(s))
	}
}

func TestImportModelRouterTakesTheNewestRevision(t *testing.T) {
	s := newStore(t, local)
	got := must(s.Import(t.Context(), []byte(`{"schema": 1, "enabled": false, "revisions": [
	{"version": 1, "roles": {"worker": {"provider": "openai", "model": "old"}}},
	{"version": 2, "roles": {"worker": {"provider": "local", "model": "w"}, "reviewer": {"provider": "google", "model": "g"}, "scribe": {"provider": "trae", "model": "s"}}}]}`)))
	wantText(t, asJSON(got), `"source":"dsh-agent-model-router"`, "trae", "switched off")
	wantText(t, asJSON(must(s.Load())), `{"name":"worker","modelId":"local/w"}`, `"id":"google/g","endpoint":"gemini"`, `{"name":"scribe"}`, `"agents":false`)
}

func TestABadImportChangesNothing(t *testing.T) {
	for data, kind := range map[string]fault.Kind{
		`{"theme": "dark"}`: fault.Config,
		`{"endpoints": [`:   fault.Config,
		`{"endpoints": [{"id": "a", "baseUrl": "nowhere", "apiKey": "` + testKey + `"}]}`: fault.Argument,
	} {
		s := newStore(t, local)
		_, err := s.Import(t.Context(), []byte(data))
		if wantError(t, err, kind); fileOf(s) != local || len(must(s.keys.List())) != 0 {
			t.Errorf("%s changed the file or stored a key", data)
		}
	}
}
