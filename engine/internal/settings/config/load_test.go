package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/internal/yamldoc"
)

const local = `endpoints:
  - {id: local, baseUrl: "http://127.0.0.1:8080/v1"}
models:
  - {id: m, endpoint: local, model: some-model, inputPrice: 0, outputPrice: 0}
`

const deepseekTeam = "plan=deepseek-flash execute=deepseek-flash review=deepseek-v4-pro"

func TestEmptyHomeExplainsSetUpAndStaysEmpty(t *testing.T) {
	s := newStore(t, "")
	c := must(s.Load())
	wantError(t, c.Ready(), fault.Config, "1. ", "triad key set", "set-endpoint")
	if len(c.Layers) != 0 || !reflect.DeepEqual(c.Settings, DefaultSettings()) || len(must(os.ReadDir(s.home))) != 0 {
		t.Errorf("got %s", asJSON(c))
	}
}

func TestAConfigUnderANearNameIsNotIgnored(t *testing.T) {
	s := newStore(t, "settings: {runBudget: 1}")
	if err := os.Rename(s.Path(), filepath.Join(s.home, "Config.yml")); err != nil {
		t.Fatal(err)
	}
	_, err := s.Load()
	wantError(t, err, fault.Config, "Config.yml", "rename")
}

func TestAnEndpointWithoutDefaultModelsSaysHowToAddOne(t *testing.T) {
	s := newStore(t, "endpoints: [{id: ollama}]")
	wantError(t, must(s.Load()).Ready(), fault.Config, "triad models ollama", "add-model")
}

func TestImagesGoToAModelThatTakesThem(t *testing.T) {
	for file, want := range map[string]string{
		"endpoints: [{id: deepseek}]":                                           "deepseek-flash",
		"endpoints: [{id: deepseek}]\nsettings: {mainModelId: deepseek-v4-pro}": "deepseek-flash",
		"endpoints: [{id: cerebras}]":                                           "qwen-3.8-27b",
		"endpoints: [{id: openai}]":                                             "gpt-6.2-sol",
	} {
		if got := must(newStore(t, file).Load()).SeeingModel(); got != want {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestAFormerDefaultKeepsItsVendorsSpelling(t *testing.T) {
	s := newStore(t, "endpoints: [{id: baseten}]\nsettings: {mainModelId: deepseek-ai/DeepSeek-V4-Pro}")
	c := must(s.Load())
	if got, want := must(c.Target(c.Settings.MainModelID)).Name, "deepseek-ai/DeepSeek-V4-Pro"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDefaultsFollowTheKeys(t *testing.T) {
	s := newStore(t, "")
	t.Setenv("QIANFAN_API_KEY", testKey)
	wantPipeline(t, s, "plan=ernie-5.1 execute=deepseek-v4-flash-0731 review=ernie-5.1")
	t.Setenv("DEEPSEEK_API_KEY", testKey)
	wantPipeline(t, s, deepseekTeam)
	t.Setenv("ANTHROPIC_API_KEY", testKey)
	wantPipeline(t, s, "plan=deepseek-flash execute=deepseek-flash review=claude-sonnet-5-5")
	c := must(s.Load())
	if c.Settings.WorkerModelID != "deepseek-flash" || c.Settings.MainModelID != "deepseek-flash" || c.Layers[2].Gate.ReworkTo != "execute" {
		t.Errorf("got %s", asJSON(c))
	}
}

func TestDefaultLayersUseTheFilesModels(t *testing.T) {
	wantPipeline(t, newStore(t, local+"  - {id: big, provider: local, model: b, inputPrice: 1, outputPrice: 2}"), "plan=big execute=m review=big")
	wantPipeline(t, newStore(t, "models: [{id: x, provider: deepseek, model: deepseek-v4-pro}]"), "plan=x execute=x review=x")
}

func TestLayersAreCompleted(t *testing.T) {
	c := must(newStore(t, local+"layers: [{id: route, choices: [{model: M}]}, {id: Plan}, {id: a}, {id: b, enabled: no}, {id: judge, gate: {}}]").Load())
	wantText(t, asJSON(c.Layers), `"target":"a","choices":[{"model":"m"}]`, `"id":"Plan","kind":"plan"`, `"id":"a","kind":"execute"`, `"gate":{"reworkTo":"a"}`)
}

func TestExamplesLoad(t *testing.T) {
	want := map[string]string{
		"one-key.yaml": "plan=flash draft=flash review=pro", "local-model.yaml": "draft=local review=local",
		"three-vendors.yaml": "plan=sonnet draft=flash review=sonnet+gemini",
	}
	for name, pipeline := range want {
		s := newStore(t, string(must(os.ReadFile(filepath.Join("../../../../examples/configs", name)))))
		wantPipeline(t, s, pipeline)
		for _, m := range must(s.Show()).Models {
			if !m.Prices.Known {
				t.Errorf("%s: %s has no price", name, m.ID)
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "endpoints:\n  - {id: 本地, preset: ollama}\nmodels:\n  - id: 小模型\n    endpoint: 本地\n    model: q\n    caps: {tools: false}\n" +
		"layers:\n  - id: draft\n    kind: execute\n    system: |\n      一\n      二😀\nsettings:\n  runTokens: 1000000\n  sandbox: {env: [A=1, B]}\n"
	want := asJSON(must(newStore(t, clean).Load()))
	for name, file := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"letter case":     strings.NewReplacer("models", "Models", "execute", "EXECUTE", "ollama", "Ollama", "runTokens", "run_tokens").Replace(clean),
		"spaces, quotes":  strings.NewReplacer("endpoint: 本地", `"endpoint " :  " 本地　"`, "false", `"False"`, "1000000", `"1e6"`).Replace(clean),
		"env as a map":    strings.Replace(clean, "[A=1, B]", "{A: 1, B: }", 1),
		"aliases":         strings.NewReplacer("id: 本地", "id: &e 本地", "endpoint: 本地", "<<: {endpoint: *e, model: x}").Replace(clean),
		"JSON": "{\n\t\"endpoints\":[{\"id\":\"\\u672c地\",\"preset\":\"ollama\"}],\n\t\"models\":[{\"id\":\"小模型\",\"endpoint\":\"本地\",\"model\":\"q\",\"caps\":{\"tools\":false}}]," +
			`"layers":[{"id":"draft","system":"一\n二\ud83d\ude00\n"}],"settings":{"runTokens":1e6,"sandbox":{"env":["A=1","B"]}}}`,
	} {
		if c, err := newStore(t, file).Load(); err != nil || asJSON(c) != want {
			t.Errorf("%s: %v\n%s\n%s", name, err, asJSON(c), want)
		}
	}
}

func TestBadFilesNameLineFieldAndFix(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for level := 'b'; level < 'm'; level++ {
		bomb += string(level) + ": &" + string(level) + " [" + strings.Repeat("*"+string(level-1)+",", 9) + "]\n"
	}
	endpoint := func(fields string) string { return "endpoints:\n  - {id: a, " + fields + "}" }
	model := func(fields string) string { return local + "  - {id: n, endpoint: local, model: x, " + fields + "}" }
	for _, c := range [][]string{
		{"version: 1\nsettings:\n  runBudgt: 1", "line 3", `"runBudgt"`, `"runBudget"`},
		{"novelty: 1\nversion: 2", "line 2", "upgrade"},
		{"settings:\n\trunBudget: 1", "line 2", "a tab indents"},
		{"```yaml\nversion: 1\n```", "line 1", "Markdown fence"},
		{"version:\u00a01\n\nsettings:\n  maxSteps: 3", "line 1", "no-break"},
		{"{\n  // mine\n  \"version\": 1\n}", "line 2", "start it with #"},
		{"runBudget: 1", "under `settings:`"},
		{"settings:\n\u3000\u3000runBudget: 1", "line 2", "full-width space"},
		{"settings: {runBudget: 0,5}", "decimal point"},
		{"version: 1\n\nsettings: {currency: CNY，runBudget: 1}", "line 3", "full-width comma"},
		{"settings: {runBudget:1}", "colon and a space"},
		{"settings:\n  maxRounds: 1\n  runBudget：1\n", "full-width"},
		{"settings: {runBudget: 1, RunBudget: 9}", "settings.runBudget", "twice"},
		{"settings: {runBudget: .inf}", "finite"},
		{"settings: {runBudget: NaN}", "finite"},
		{"settings: {runBudget: -1}", "at least 0"},
		{"settings: {maxSteps: 1.5}", "whole"},
		{"settings: {sandbox: {mode: no}}", "settings.sandbox.mode", "auto, copy, off"},
		{"settings: {fetchHosts: ['https://a.example/x']}", "fetchHosts[0]", "without a scheme"},
		{"version: 1\n---\nsettings: {runBudget: 1}", "second document"},
		{"label: \xc4\xe3", "UTF-8"},
		{"#" + strings.Repeat("x", 1<<20), "1 MiB"},
		{bomb, "aliases"},
		{"a: &a [*a]", "refers to itself"},
		{"a: " + strings.Repeat("[", 500_000), "depth"},
		{testKey, "keys and values"},
		{endpoint("preset: deepseak"), "line 2", `"deepseek"`},
		{endpoint("label: x"), "endpoints[0].baseUrl", "required"},
		{endpoint("baseUrl: api.example.com"), "https://"},
		{endpoint("preset: openai, path: '@other.example/'"), "one slash"},
		{endpoint("preset: openai, apiKey: " + testKey), "line 2", "triad key set"},
		{endpoint("preset: openai, apiKey:" + testKey), "triad key set"},
		{endpoint("preset: openai, envKey: " + testKey), "name of a variable"},
		{endpoint("preset: openai, apiKeyRef: " + testKey), "triad key set"},
		{endpoint("preset: openai, headers: {X-Api-Key: " + testKey + "}"), "triad key set"},
		{endpoint("baseUrl: 'https://u:" + testKey + "@a.example'"), "triad key set"},
		{endpoint("baseUrl: 'https://a.example?key=" + testKey + "'"), "triad key set"},
		{model("extraBody: {model: dearer}"), "line 5", "extraBody.model"},
		{model("extraBody: {n_predict: 9}"), "maxTokens instead"},
		{model("extraBody: {generationConfig: {candidate_count: 9}}"), "extraBody.generationConfig.candidate_count"},
		{model("extraBody: {top_p: .nan}"), "finite"},
		{model("inputPrice: -2"), "-1 for unknown"},
		{model("caps: {temperature: hot}"), "or unset"},
		{local + "  - {id: M, endpoint: local, model: x}", "line 5", "already called"},
		{local + "layers:\n  - {id: a, model: nope}", "line 6", "layers[0].model", "use one of: m"},
		{local + "layers: [{id: a, models: [m,m,m,m,m,m,m,m,m]}]", "at most 8"},
		{local + "layers: [{id: judge, models: [m,m]}]", "several models"},
		{local + "layers: [{id: review, gate: {reworkTo: a}}, {id: a}]", "earlier layer"},
		{local + "layers: [{id: a}, {id: review, gate: {maxRounds: 11}}]", "at most 10"},
		{local + "roles: [{name: worker, toolAllow: [bash]}]", "read, glob"},
	} {
		s := newStore(t, c[0])
		_, err := s.Load()
		wantError(t, err, fault.Config, append(c[1:], s.Path())...)
	}
}

func TestTarget(t *testing.T) {
	c := must(newStore(t, `
endpoints: [{id: anthropic}, {id: relay, preset: anthropic, baseUrl: "https://relay.example", timeoutMs: 5}, {id: ollama}]
models:
  - {id: own, endpoint: anthropic, model: claude-sonnet-4-6, caps: {temperature: unset}}
  - {id: relayed, endpoint: relay, model: claude-sonnet-4-6, protocol: OpenAI, caps: {temperature: 0}}
  - {id: half, endpoint: anthropic, model: claude-sonnet-4-6, outputPrice: 9}
  - {id: hidden, endpoint: anthropic, model: claude-sonnet-4-6, inputPrice: -1}
  - {id: free, endpoint: ollama, model: q}
settings: {currency: cny, usdRate: 7}`).Load())
	own, relayed, free := must(c.Target("OWN")), must(c.Target("relayed")), must(c.Target("free"))
	if own.Protocol != "anthropic" || !own.NoTemperature || !*own.Caps.Vision || own.Caps.ContextTokens == 0 || own.MaxOutputLimit == 0 || own.MaxConcurrent != 16 {
		t.Errorf("own: %+v", own)
	}
	if relayed.Protocol != "openai" || *relayed.FixedTemperature != 0 || relayed.Endpoint.Silence != 5*time.Millisecond || relayed.Endpoint.Vendor != "anthropic" {
		t.Errorf("relayed: %+v", relayed)
	}
	if free.MaxConcurrent != 2 || free.Endpoint.Silence != 10*time.Minute {
		t.Errorf("free: %+v", free)
	}
	for id, want := range map[string]string{
		"own": `"input":21,"output":105,"cacheRead":2.1,"cacheWrite":26.25`, "half": `"input":21,"output":9,`,
		"relayed": `"known":false`, "hidden": `"known":false`, "free": `"known":true,"source":"free"`,
	} {
		wantText(t, asJSON(must(c.Target(id)).Prices), want)
	}
	if c.Settings.USDRate = 0; must(c.Target("own")).Prices.Known {
		t.Error("dollar prices count in another currency without a rate")
	}
	_, err := c.Target("nope")
	wantError(t, err, fault.Argument, "own, relayed")

	var again Config
	if err := json.Unmarshal([]byte(asJSON(c)), &again); err != nil || asJSON(again) != asJSON(c) {
		t.Errorf("the config does not survive JSON: %v", err)
	}
}

func TestSettingsAreLiveAndResultsAreTheCallers(t *testing.T) {
	s := newStore(t, local+"settings: {runBudget: 3, fetchHosts: a.example}")
	must(s.Settings()).FetchHosts[0] = "changed"
	must(s.Load()).Models[0].ID = "changed"
	if must(s.Settings()).FetchHosts[0] != "a.example" || must(s.Load()).Models[0].ID != "m" {
		t.Error("a caller changed the store's own copy")
	}
	write(t, s, local+"settings: {runBudget: 0, fetchHosts: a.example}")
	if got := must(s.Settings()); got.RunBudget != 0 || got.DailyBudget != 20 {
		t.Errorf("got %+v", got)
	}
}

func TestShowWarnsAndHidesSecrets(t *testing.T) {
	s := newStore(t, `
endpoints: [{id: deepseek, headers: {X-Team: hush-hush}}, {id: openai}]
models: [{id: a, endpoint: deepseek, model: deepseek-v4-pro}, {id: b, endpoint: deepseek, model: deepseek-new}]
settings: {sandbox: {env: [TOKEN=hush-hush]}}`)
	t.Setenv("DEEPSEEK_API_KEY", testKey)
	shown := asJSON(must(s.Show()))
	wantText(t, shown, `"status":"env"`, "openai has no key", "price of b is unknown", "text-only", "own model family", `"defaults":["layers","roles"]`, `"source":"catalogue"`)
	if strings.Contains(shown, testKey) || strings.Contains(shown, "hush") {
		t.Errorf("a secret is shown: %s", shown)
	}
	for _, text := range []string{`set-endpoint deepseek {"headers": {"X-Team": "********"}}`, `set-settings {"sandbox": {"env": ["TOKEN=********"]}}`} {
		if edit(t, s, text); strings.Count(fileOf(s), "hush-hush") != 2 {
			t.Errorf("saving what was shown lost a value:\n%s", fileOf(s))
		}
	}
}

func TestEveryPresetsVariableIsRedacted(t *testing.T) {
	s := newStore(t, "")
	var text string
	for _, p := range catalog.Presets() {
		if p.NeedsKey() {
			t.Setenv(p.EnvKey, "secret-of-"+p.EnvKey)
			text += "secret-of-" + p.EnvKey + " "
		}
	}
	if got := s.keys.Redact(text); strings.Contains(got, "secret") {
		t.Error(got)
	}
}

func BenchmarkStore(b *testing.B) {
	s := newStore(b, string(must(os.ReadFile("../../../../examples/configs/three-vendors.yaml"))))
	b.Run("Settings", func(b *testing.B) {
		for b.Loop() {
			must(s.Settings())
		}
	})
	b.Run("Load", func(b *testing.B) {
		for b.Loop() {
			must(s.Load())
		}
	})
	target := must(must(s.Load()).Target("flash"))
	must(s.SetKey(b.Context(), "deepseek", testKey))
	b.Run("Key", func(b *testing.B) {
		for b.Loop() {
			must(s.Key(b.Context(), target))
		}
	})
}

func TestTheManualsExampleLoads(t *testing.T) {
	_, example, _ := strings.Cut(string(must(os.ReadFile("../../../../docs/configuration.md"))), "```yaml")
	example, manual, _ := strings.Cut(example, "```")
	wantPipeline(t, newStore(t, example), "draft=free review=strong")
	for _, section := range []string{endpoints, models, layers, roles, projects, settings} {
		for _, key := range yamldoc.Keys(entryType(section)) {
			wantText(t, manual, "`"+key)
		}
	}
}
