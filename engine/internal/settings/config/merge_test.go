package config

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const shared = `endpoints: [{id: e, baseUrl: "http://127.0.0.1:1", headers: {X-A: one}}]
models:
  - {id: a, endpoint: e, model: a, inputPrice: 1, outputPrice: 1, extraBody: {stop: null}}
  - {id: b, endpoint: e, model: b}
  - {id: c, endpoint: e, model: c}
layers:
  - {id: draft, kind: execute, model: a}
  - {id: review, kind: review, model: b, gate: {reworkTo: draft}}
roles: [{name: worker, modelId: a}]
projects: [{path: /p, commands: [one]}]
`

// move is an edit, with what must hold for as long as it has not been lost.
type move struct {
	edit  string
	holds func(*Config) bool
}

func inDollars(c *Config, amount float64) float64 { return amount / max(c.Settings.USDRate, 1) }

var moves = []move{
	{`update-layer review {"model": "c"}`, func(c *Config) bool { return c.Layers[1].Model == "c" }},
	{`update-layer review {"models": ["a", "b"]}`, func(c *Config) bool { return len(c.Layers[1].Models) == 2 }},
	{`update-layer review {"gate": null}`, func(c *Config) bool { return c.Layers[1].Gate == nil }},
	{`update-layer review {"gate": {"maxRounds": 5}}`, func(c *Config) bool {
		return c.Layers[1].Gate != nil && c.Layers[1].Gate.MaxRounds != nil
	}},
	{`update-layer review {"label": "R"}`, func(c *Config) bool { return c.Layers[1].Label == "R" }},
	{`update-model a {"inputPrice": 2}`, func(c *Config) bool { return inDollars(c, *c.Models[0].InputPrice) == 2 }},
	{`update-model a {"extraBody": "{\"stop\": null, \"n2\": 1}"}`, func(c *Config) bool { return len(c.Models[0].ExtraBody) == 2 }},
	{`set-settings {"currency": "CNY", "usdRate": 8}`, func(c *Config) bool { return c.Settings.Currency == "CNY" }},
	{`set-settings {"runBudget": 3}`, func(c *Config) bool { return inDollars(c, c.Settings.RunBudget) == 3 }},
	{`set-settings {"runBudget": 4}`, func(c *Config) bool { return inDollars(c, c.Settings.RunBudget) == 4 }},
	{`remove-role worker`, func(c *Config) bool { return len(c.Roles) == 0 }},
	{`set-role worker {"system": "S"}`, func(c *Config) bool { return len(c.Roles) == 1 && c.Roles[0].System == "S" }},
	{`set-endpoint e {"headers": {"X-A": "two"}}`, func(c *Config) bool { return c.Endpoints[0].Headers["X-A"] == "two" }},
	{`set-endpoint e {"headers": {"X-A": null}}`, func(c *Config) bool { return len(c.Endpoints[0].Headers) == 0 }},
	{`set-project /p {"commands": ["two"]}`, func(c *Config) bool { return len(c.Projects) == 1 && asJSON(c.Projects[0].Commands) == `["two"]` }},
	{`remove-project /p`, func(c *Config) bool { return len(c.Projects) == 0 }},
}

func byUser(text, revision string) Edit {
	e := call(text)
	e.AsUser, e.Revision = true, revision
	return e
}

func TestEditsFromAFormAndTheFileAtOnceAreKeptOrAskedAbout(t *testing.T) {
	random, merged, asked := rand.New(rand.NewPCG(29, 1)), 0, 0
	s := newStore(t, "")
	for range 150 {
		write(t, s, shared)
		seen := must(s.Show()).Revision
		var history []string
		for range 1 + random.IntN(3) {
			history = append(history, moves[random.IntN(len(moves))].edit)
			_, _ = NewStore(s.home, s.keys).Edit(t.Context(), byUser(history[len(history)-1], "")) // some undo others
		}
		file, before, mine := fileOf(s), must(s.Load()), moves[random.IntN(len(moves))]
		done, err := s.Edit(t.Context(), byUser(mine.edit, seen))
		if err != nil || len(done.Clashes) > 0 {
			asked++
			if fileOf(s) != file {
				t.Fatalf("%s after %q was not saved, yet the file changed", mine.edit, history)
			}
			continue
		}
		merged++
		after := must(s.Load())
		if !mine.holds(after) {
			t.Errorf("%s was lost without a question, after %q", mine.edit, history)
		}
		for _, theirs := range moves {
			if strings.Contains(strings.Join(history, "\n"), theirs.edit) && theirs.holds(before) && !theirs.holds(after) {
				t.Errorf("%s erased %s without a question", mine.edit, theirs.edit)
			}
		}
	}
	if merged < 2*asked || asked < 10 {
		t.Errorf("%d edits merged and %d were asked about; want most to merge, and some of each", merged, asked)
	}
}

func TestAClashNamesItsValuesAndCanBeOverwritten(t *testing.T) {
	for _, c := range []struct{ old, byHand, edit, want string }{
		{"model: b, gate", "model: c, gate", `update-layer review {"models": ["a", "b"]}`, `"field":"model","file":"c","typed":"","saved":""`},
		{", gate: {reworkTo: draft}", "", `update-layer review {"gate": {"maxRounds": 1}}`, `"field":"gate","file":""`},
		{"roles:", "settings: {currency: CNY}\nroles:", `update-model b {"inputPrice": 2}`, `"typed":"2 USD","saved":"2 CNY"`},
		{"127.0.0.1:1", "127.0.0.1:2", `set-endpoint e {"apiKey": "` + testKey + `"}`, `"saved":"******** → http://127.0.0.1:2"`},
		{"127.0.0.1:1", "127.0.0.1:2", `set-endpoint e {"headers": {"X-Token": "two"}}`, `"saved":"******** → http://127.0.0.1:2"`},
		{"127.0.0.1:1", "127.0.0.1:2", `set-endpoint e {"envKey": "MINE"}`, `"typed":"MINE → http://127.0.0.1:1"`},
		{"X-A: one", "X-A: one, X-Token: two", `set-endpoint e {"baseUrl": "http://127.0.0.1:2"}`, `"field":"headers.X-Token"`},
		{"X-A: one", "X-A: mine", `set-endpoint e {"headers": {"X-A": "two"}}`, `"file":"******** → http://127.0.0.1:1","typed":"******** →`},
	} {
		s := newStore(t, shared)
		seen := must(s.Show()).Revision
		write(t, s, strings.Replace(shared, c.old, c.byHand, 1))
		asked := must(s.Edit(t.Context(), byUser(c.edit, seen)))
		wantText(t, asJSON(asked.Clashes), c.want)
		wantText(t, must(s.Edit(t.Context(), byUser(c.edit, asked.Revision))).Summary, "Saved")
	}
}

func TestAnEditOfAFileThatWasNeverShownAsksAboutItself(t *testing.T) {
	s := newStore(t, shared)
	done := must(s.Edit(t.Context(), byUser(`set-settings {"maxSteps": 3}`, "unknown")))
	wantText(t, asJSON(done.Clashes), `"field":"maxSteps","file":"40","typed":"","saved":"3"`)
}

func TestACorrectedRateConvertsOnlyWhenAsked(t *testing.T) {
	for rescale, want := range map[bool]string{true: "runBudget: 14.2", false: "runBudget: 142"} {
		s := newStore(t, shared+"settings: {currency: CNY, usdRate: 71, runBudget: 142}\n")
		e := byUser(`set-settings {"usdRate": 7.1}`, "")
		e.Rescale = rescale
		if done := must(s.Edit(t.Context(), e)); len(done.Notes) != 1 {
			t.Errorf("want one note on what became of the amounts, got %q", done.Notes)
		}
		wantText(t, strings.ReplaceAll(fileOf(s), "}", ","), want+",", "usdRate: 7.1")
	}
}

func TestARemovedEndpointTakesItsKeyUnlessAnotherUsesIt(t *testing.T) {
	s := newStore(t, `endpoints: [{id: a, baseUrl: "http://127.0.0.1:1"}, {id: b, baseUrl: "http://127.0.0.1:1", apiKeyRef: triad.a}]`)
	must(s.SetKey(t.Context(), "a", testKey))
	edit(t, s, "remove-endpoint a")
	if key, err := keyOf(t, s, "b"); key != testKey {
		t.Fatalf("want the shared key to stay, got %q, %v", key, err)
	}
	edit(t, s, "remove-endpoint b", `set-endpoint a {"baseUrl": "http://127.0.0.1:1"}`)
	if key, err := keyOf(t, s, "a"); key != "" || err != nil {
		t.Errorf("want no key for the endpoint that was added back, got %q, %v", key, err)
	}
}
