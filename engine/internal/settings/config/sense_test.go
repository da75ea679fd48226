package config

import (
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

func editAsUser(t *testing.T, s *Store, text string) (Edited, error) {
	e := call(text)
	e.AsUser = true
	return s.Edit(t.Context(), e)
}

func TestAnEditThatMakesNoSenseIsRefused(t *testing.T) {
	const file = local + "layers: [{id: plan}, {id: draft}, {id: review}]\n"
	const unmarked = "3f2a9c1e-77b4-4d0a-9e55-0c1d2e3f4a5b"
	for text, wanted := range map[string]string{
		`set-role explorer {"toolAllow": ["edit"]}`:                       "roles[0].toolAllow: leaves the role without a tool",
		`set-role mine {"toolAllow": ["report", "fetch"]}`:                "name some of read",
		`update-layer draft {"template": "Do {{tsak}}"}`:                  "{{tsak}} is no placeholder, and would be sent as it stands; the nearest is {{task}}",
		`update-layer draft {"template": "{{task}} {{ issues_block }}"}`:  "the nearest is {{issuesBlock}}",
		`update-layer draft {"enabled": false}`:                           "layers[1].enabled",
		`set-endpoint local {"label": "` + testKey + `"}`:                 "endpoints[0].label: this looks like a key",
		`set-endpoint {"preset": "openai", "label": "` + unmarked + `"}`:  "looks like a key",
		`add-model {"endpoint": "local", "model": "` + testKey + `"}`:     "models[1].model",
		`set-role worker {"system": "Use the key ` + testKey + ` here."}`: "roles[0].system",
	} {
		s := newStore(t, file)
		_, err := editAsUser(t, s, text)
		if wantError(t, err, fault.Argument, wanted); fileOf(s) != file || strings.Contains(err.Error(), unmarked) {
			t.Errorf("%s: %v, and the file is:\n%s", text, err, fileOf(s))
		}
	}
	edit(t, newStore(t, file), `update-layer draft {"template": "{{ Task }} as {{\"json\": 1}}", "label": "sk-learn-helper-for-notebooks"}`,
		`add-model {"endpoint": "local", "model": "`+unmarked+`"}`, `set-role scribe {"toolAllow": ["edit"]}`, `update-layer plan {"enabled": false}`)
}

func TestAFileWithAMistakeOpensWithAWarningAndCanBeEdited(t *testing.T) {
	s := newStore(t, local+`layers: [{id: plan}, {id: draft, enabled: false, template: "{{tsak}}"}]`)
	wantText(t, asJSON(must(s.Show()).Warnings), "layers[1].template", "layers[1].enabled")
	wantError(t, must(s.Load()).CheckDrafts(), fault.Config, "switched off")
	edit(t, s, "remove-layer plan", `update-layer draft {"enabled": null}`)
	if err := must(s.Load()).CheckDrafts(); err != nil {
		t.Error(err)
	}
}

func TestAHiddenValueIsKeptOrTheEditIsRefused(t *testing.T) {
	const file = "endpoints: [{id: e, baseUrl: 'http://127.0.0.1:1', headers: {X-A: one, X-B: two}}]\nsettings: {sandbox: {env: [A=one, B=two, C]}}\n"
	headers := func(spec string) string { return `set-endpoint e {"headers": ` + spec + `}` }
	env := func(spec string) string { return `set-settings {"sandbox": {"Env": ` + spec + `}}` }
	for _, c := range []struct{ call, kept, refusal string }{
		{call: headers(`{"X-A": null, "X-C": "********", "X-B": "********"}`), kept: "{X-B: two, X-C: one}"},
		{call: headers(`{"X-A": null, "X-B": null, "X-C": "********"}`), refusal: "not clear"},
		{call: headers(`{"X-C": "********"}`), refusal: "not clear"},
		{call: headers(`{"X-A": "*******"}`), refusal: "part of the mask"},
		{call: env(`["Z=********", "B=********", "C"]`), kept: "[Z=one, B=two, C]"},
		{call: env(`{"B": "********"}`), kept: "[B=two]"},
		{call: env(`"A=********"`), kept: "[A=one]"},
		{call: env(`["Y=********", "Z=********"]`), refusal: "not clear"},
		{call: env(`["A=********x", "B=********"]`), refusal: "part of the mask"},
	} {
		s := newStore(t, file)
		_, err := editAsUser(t, s, c.call)
		if c.refusal != "" {
			wantError(t, err, fault.Argument, c.refusal)
			c.kept = file
		}
		wantText(t, fileOf(s), c.kept)
	}

	s := newStore(t, file)
	edit(t, s, `set-endpoint e {"baseUrl": "http://127.0.0.1:2", "headers": {"X-A": null, "X-C": "********", "X-B": "********"}}`)
	if got := must(s.Load()).Endpoints[0].Headers; len(got) > 0 {
		t.Errorf("a tool call took hidden values to another origin: %v", got)
	}
}

func TestANewCurrencyKeepsWhatPricesAndCapsAreWorth(t *testing.T) {
	const priced = "endpoints: [{id: e, baseUrl: 'http://127.0.0.1:1'}]\nmodels: [{id: m, endpoint: e, model: m, inputPrice: 0.5, outputPrice: 2, cacheReadPrice: 0}]\n"
	s := newStore(t, priced+"settings: {runBudget: 1}\n")
	_, err := editAsUser(t, s, `set-settings {"currency": "cny"}`)
	wantError(t, err, fault.Argument, "settings.usdRate", "CNY")

	done := must(editAsUser(t, s, `set-settings {"currency": "cny", "usdRate": 7, "dailyBudget": 50}`))
	wantText(t, fileOf(s), "inputPrice: 3.5, outputPrice: 14, cacheReadPrice: 0}", "runBudget: 7,", "dailyBudget: 50")
	wantText(t, asJSON(done.Notes), "runBudget to 7", `the prices of \"m\"`)

	_, err = editAsUser(t, s, `set-settings {"currency": "EUR"}`)
	wantError(t, err, fault.Argument, "EUR")
	must(editAsUser(t, s, `set-settings {"currency": null}`))
	wantText(t, fileOf(s), priced, "{runBudget: 1, dailyBudget: 7.14286}")

	wantText(t, asJSON(must(editAsUser(t, newStore(t, ""), `set-settings {"currency": "EUR"}`)).Notes), "keep their numbers")
}

func TestAnEditThatLosesAPriceSaysSo(t *testing.T) {
	s := newStore(t, "endpoints: [{id: deepseek}]\nsettings: {currency: CNY, usdRate: 7}\n")
	wantText(t, asJSON(must(editAsUser(t, s, `set-settings {"usdRate": null}`)).Notes), "deepseek-v4-pro is now unknown")
}

func TestAnAutomaticModelStaysAutomaticAndCannotBeRemoved(t *testing.T) {
	s := newStore(t, local+"  - {id: spare, endpoint: local, model: spare}\n")
	edit(t, s, `update-layer plan {"label": "Think"}`, `update-layer review {"model": "spare"}`)
	got := must(s.Show()).Automatic
	if got = slices.DeleteFunc(got, func(path string) bool { return strings.HasPrefix(path, "endpoints.") }); asJSON(got) !=
		`["layers.plan.model","layers.execute.model","settings.mainModelId","settings.workerModelId"]` {
		t.Errorf("automatic: %v, in:\n%s", got, fileOf(s))
	}
	_, err := s.Edit(t.Context(), call("remove-model m"))
	wantError(t, err, fault.Conflict, `layer "plan"`, "settings.mainModelId")
}
