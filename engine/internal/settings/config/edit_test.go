package config

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"triad/engine/internal/fault"
)

const commented = `# My team.
version: 1

settings:
  # Careful here.
  RunBudget: 2 # dollars
  maxSteps: 9

endpoints:
  - {id: local, baseUrl: "http://127.0.0.1:8080/v1"} # the laptop

models:
  # The only one.
  - id: m
    provider: local
    model: some-model
    caps: {json: true, tools: false}
`

func TestEditsKeepCommentsOrderAndLineEndings(t *testing.T) {
	want := strings.NewReplacer("RunBudget: 2", "RunBudget: 1", "  maxSteps: 9\n", "", "json: true, tools: false}", "json: true, vision: true}\n    label: 小").Replace(commented)
	for _, ending := range []string{"\n", "\r\n"} {
		s := newStore(t, strings.ReplaceAll(commented, "\n", ending))
		edit(t, s, `set-settings {"runBudget": 1, "maxSteps": null}`, `update-model M {"endpoint": "local", "label": "小", "caps": {"tools": null, "vision": true}}`)
		if got := fileOf(s); got != strings.ReplaceAll(want, "\n", ending) {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	s := newStore(t, `{"version":1,"settings":{"maxSteps":3}}`)
	edit(t, s, `set-settings {"language": "zh"}`)
	if want := `{"version":1,"settings":{"maxSteps":3, "language": "zh"}}`; fileOf(s) != want {
		t.Errorf("got:\n%s", fileOf(s))
	}
}

func TestEditingAnAliasedValueChangesNoOther(t *testing.T) {
	s := newStore(t, local+"  - &a {id: a, endpoint: local, model: x, caps: &c {json: true}}\n  - {<<: *a, id: b, caps: *c}\n")
	edit(t, s, `update-model a {"caps": {"json": false}, "model": "y"}`)
	wantText(t, asJSON(must(s.Load()).Models), `"model":"y","caps":{"json":false}`, `"id":"b","endpoint":"local","model":"x","caps":{"json":true}`)
}

func TestLayerEditsStartFromTheDefaults(t *testing.T) {
	s := newStore(t, "")
	t.Setenv("DEEPSEEK_API_KEY", testKey)
	if id := edit(t, s, `add-layer {"label": "润色 Pass", "kind": "custom"}`).ID; id != "润色-pass" {
		t.Errorf("id %q", id)
	}
	must(s.Edit(t.Context(), Edit{Action: "move-layer", ID: "润色-pass", Index: new(2)}))
	edit(t, s, `update-layer execute {"models": ["deepseek-v4-pro", "deepseek-flash"]}`, "remove-layer plan")
	t.Setenv("DEEPSEEK_API_KEY", "") // a host that drops the variable must not break the file
	wantPipeline(t, s, "execute=deepseek-v4-pro+deepseek-flash 润色-pass=deepseek-flash review=deepseek-v4-pro")
}

func TestRolesAndRemovals(t *testing.T) {
	s := newStore(t, local)
	edit(t, s, `add-model {"endpoint": "local", "model": "Qwen/Big"}`, `set-role Worker {"modelId": "qwen-big"}`, `set-role worker {"toolAllow": ["read"]}`)
	wantText(t, asJSON(must(s.Load()).Roles), `[{"name":"worker","modelId":"qwen-big","toolAllow":["read"]}]`)
	edit(t, s, "remove-role worker", "remove-model qwen-big", "remove-model m", "remove-endpoint local")
	if c := must(s.Load()); len(c.Endpoints)+len(c.Models)+len(c.Roles) != 0 {
		t.Errorf("left: %s", asJSON(c))
	}
}

func TestAFailedEditChangesNothing(t *testing.T) {
	const file = local + "layers: [{id: draft, model: m}, {id: review, gate: {reworkTo: draft}}]\nroles: [{name: worker, modelId: m}]\n"
	for _, c := range []struct {
		call string
		kind fault.Kind
		text string
	}{
		{"explode", fault.Argument, "set-endpoint"},
		{"remove-model m", fault.Conflict, `layer "draft", role "worker"`},
		{"remove-endpoint local", fault.Conflict, `model "m"`},
		{"remove-layer draft", fault.Conflict, `layer "review"`},
		{"remove-model", fault.Argument, "which model"},
		{"remove-role scribe", fault.NotFound, "built-in roles need none"},
		{"move-layer draft", fault.Argument, "index"},
		{"set-settings", fault.Argument, "at least one"},
		{`update-model x {}`, fault.NotFound, "use one of: m"},
		{`update-model m {"id": "n"}`, fault.Argument, "rename"},
		{`add-model m {}`, fault.Conflict, "update-model"},
		{`add-model n {"endpoint": "local"}`, fault.Argument, "models[1].model: is required"},
		{`add-model n {"endpoint": "local", "modl": "x"}`, fault.Argument, `nearest known key is "model"`},
		{`set-endpoint e {"baseUrl": "nowhere", "apiKey": "` + testKey + `"}`, fault.Argument, "baseUrl"},
		{`set-endpoint openai {"apiKey": "` + testKey + ` x"}`, fault.Argument, "spec.apiKey"},
		{`set-endpoint openai {"apiKey": "` + testKey + `", "label": "` + testKey + `"}`, fault.Argument, "never be in the config"},
		{`set-endpoint openai {"apiKey": "` + testKey + `", "envKey": "HOME"}`, fault.Guard, "envKey"},
	} {
		s := newStore(t, file)
		_, err := s.Edit(t.Context(), call(c.call))
		wantError(t, err, c.kind, c.text)
		if fileOf(s) != file || len(must(s.keys.List())) != 0 {
			t.Errorf("%s changed the file or stored a key", c.call)
		}
	}
}

func TestTheFileStaysIfTheKeyCannotBeStored(t *testing.T) {
	s := newStore(t, local)
	if err := os.WriteFile(filepath.Join(s.home, "keys"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := s.Edit(t.Context(), call(`set-endpoint openai {"apiKey": "`+testKey+`"}`))
	if wantError(t, err, fault.Storage, "cannot store the key"); fileOf(s) != local {
		t.Errorf("got:\n%s", fileOf(s))
	}
}

func TestBrokenFiles(t *testing.T) {
	s := newStore(t, local+"layers: [{id: draft, model: gone}]")
	edit(t, s, `update-layer draft {"model": "m"}`)
	wantPipeline(t, s, "draft=m")

	write(t, s, "settings: [")
	_, err := s.Edit(t.Context(), call(`set-settings {"maxSteps": 3}`))
	wantError(t, err, fault.Config, "line 1")
	_, err = s.Edit(t.Context(), call("reset"))
	wantError(t, err, fault.Guard, s.Path())
	must(s.Edit(t.Context(), byUser("reset", "")))
	if backups := must(filepath.Glob(s.Path() + "*.bak")); len(backups) != 1 || string(must(os.ReadFile(backups[0]))) != "settings: [" || fileOf(s) != "version: 1\n" {
		t.Errorf("backups %v, file %q", backups, fileOf(s))
	}
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	s := newStore(t, local)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			must(NewStore(s.home, s.keys).Edit(t.Context(), call(fmt.Sprintf(`add-model m%d {"endpoint": "local", "model": "x"}`, i))))
			must(s.Load())
		})
	}
	if group.Wait(); len(must(s.Load()).Models) != 9 {
		t.Errorf("got:\n%s", fileOf(s))
	}
}

func TestAnyPromptSurvivesTheFile(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue && f.Value.Set(value) != nil {
			t.Fatalf("cannot set %s", name)
		}
	}
	s := newStore(t, "")
	pieces := rapid.SampledFrom([]string{"\n", "\n\n", " ", "\t", "\r", "# c", "a: b", "- ", "{{task}}", "null", "1e3", "<<", "---", "'", `"`, `\`, "\x00", "\u0085", "\u2028", "\ufeff", "中😀", "layers:"})
	rapid.Check(t, func(r *rapid.T) {
		write(t, s, rapid.SampledFrom([]string{"\nlayers:\n\n  - id: a # c\n", "layers: [{id: a}]\r\n", `{"layers": [{"id": "a"}]}`}).Draw(r, "file"))
		prompt := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(r, "prompt"), "")
		must(s.Edit(t.Context(), Edit{Action: "update-layer", ID: "a", Spec: map[string]any{"system": prompt}}))
		must(s.Edit(t.Context(), call(`set-settings {"maxSteps": 3}`)))
		if got := must(s.Load()).Layers[0].System; got != prompt {
			r.Fatalf("got %q from:\n%s", got, fileOf(s))
		}
	})
}

func TestOnlyTheAliasesOfAChangedAnchorAreWrittenOutAndTheEditSaysSo(t *testing.T) {
	s := newStore(t, "projects:\n  - {path: /a, commands: &c [one], fixCommands: &f [tidy]}\n  - {path: /b, commands: *c, fixCommands: *f}\n")
	if done := edit(t, s, `set-settings {"maxSteps": 3}`); len(done.Notes) > 0 {
		t.Errorf("no alias changed, yet the edit says %q", done.Notes)
	}
	done := must(s.Edit(t.Context(), byUser(`set-project /a {"commands": ["two"]}`, "")))
	wantText(t, fileOf(s), "{path: /b, commands: [one], fixCommands: *f}")
	wantText(t, asJSON(done.Notes), "no longer follow their anchors")
}

func TestAnEditThatWouldDoNothingIsNotCalledSaved(t *testing.T) {
	s := newStore(t, shared)
	for text, want := range map[string]string{
		`set-settings {"runBudgett": null}`:                    `nearest known key is "runBudget"`,
		`update-model a {"inputprce": ""}`:                     `nearest known key is "inputPrice"`,
		`update-layer review {"params": {"maxToken": null}}`:   `nearest known key is "maxTokens"`,
		`update-model a`:                                       "give the fields",
		`set-settings {"fetchHosts": ["a.test，b.test"]}`:       "fetchHosts[0]: must be one address",
		`set-settings {"fetchHosts": ["a.test;b.test"]}`:       "fetchHosts[0]: must be one address",
		`set-endpoint e {"baseUrl": "http://127.0.0.1:1/v1。"}`: "baseUrl: must be one address",
	} {
		_, err := s.Edit(t.Context(), byUser(text, ""))
		wantError(t, err, fault.Argument, want)
	}
}

func TestAnEditDoesAllThatItSaysAndNoMore(t *testing.T) {
	for text, want := range map[string]string{
		`set-endpoint e {"headers": {"x-a": "two"}}`:                               "headers: {x-a: two}}",
		`set-endpoint e {"headers": {"x-a": "********"}}`:                          "headers: {x-a: one}}",
		`set-endpoint e {"headers": {"x-a": null}}`:                                "headers: {}}",
		`update-layer draft {"kind": "review", "gate": {"maxRounds": null}}`:       "{id: draft, kind: review, model: a}",
		`add-model d {"endpoint": "e", "model": "d", "extraBody": {"user": null}}`: "user: null",
	} {
		s := newStore(t, strings.Replace(shared, ", gate: {reworkTo: draft}", "", 1))
		edit(t, s, text)
		wantText(t, fileOf(s), want)
	}
	s := newStore(t, shared)
	must(s.Edit(t.Context(), Edit{Action: "update-model", ID: "a", Settings: spec{"maxTokens": 77}}))
	must(s.Edit(t.Context(), Edit{Action: "set-settings", Spec: spec{"maxSteps": 7}, Settings: spec{"maxRounds": 1}}))
	wantText(t, fileOf(s), "maxTokens: 77", "maxSteps: 7", "maxRounds: 1")
}
