package setup

import (
	"io"
	"strings"
	"testing"

	"triad/cmd/triad/internal/ask"
	"triad/engine/api"
)

// newGuide has a person who types the given lines, or nobody to ask if there are none.
func newGuide(typed string, c config) *Guide {
	g := &Guide{Out: io.Discard, config: c}
	if typed != "" {
		g.Person = ask.New(strings.NewReader(typed), io.Discard)
	}
	return g
}

func TestAVendorsVariableServesOnlyItsOwnAddressAndIsStoredOnlyByConsent(t *testing.T) {
	vendor := preset{ID: "acme", Label: "Acme", BaseURL: "https://acme.example/v1", EnvKey: "ACME_TEST_KEY"}
	stored := endpoint{ID: "acme", BaseURL: vendor.BaseURL + "/", Key: api.KeyStatus{Status: "stored", Backend: "file", Variable: vendor.EnvKey}}
	unbound := stored
	unbound.Key.Status = "unbound"
	for name, c := range map[string]struct {
		old                      endpoint
		address, variable, typed string
		key, prompt              string
		fails                    bool
	}{
		"nobody to agree":       {variable: "k"},
		"agreed":                {variable: " k\r\n", typed: "\n", key: "k"},
		"declined":              {variable: "k", typed: "no\n"},
		"already stored":        {old: stored, variable: "k", typed: "yes\n"},
		"another address":       {address: "https://relay.example", variable: "k", typed: "yes\n", prompt: "Enter for none"},
		"moved with a key":      {old: stored, address: "https://relay.example", variable: "k", prompt: "Enter for none"},
		"kept":                  {old: stored, prompt: "Enter keeps"},
		"stored for elsewhere":  {old: unbound, prompt: "(hidden)", fails: true},
		"blank where it counts": {variable: " ", prompt: "(hidden)", fails: true},
	} {
		t.Setenv(vendor.EnvKey, c.variable)
		g, prompt := newGuide(c.typed, config{}), ""
		g.BaseURL, g.ReadKey = c.address, func(text string) (string, error) { prompt = text; return "\r\n", nil }
		key, err := g.chooseKey(vendor, c.old)
		if key != c.key || (err != nil) != c.fails || !strings.Contains(prompt, c.prompt) || (prompt == "") != (c.prompt == "") {
			t.Errorf("%s: got %q, %v after the prompt %q", name, key, err, prompt)
		}
	}
}

func TestANameIsTheEndpointsOwnModelBeforeAnotherOnesID(t *testing.T) {
	mine, shared, theirs := model{"fast", "here", "Small"}, model{"shared", "there", "shared"}, model{"强", "there", "large"}
	g := newGuide("", config{Models: []model{mine, shared, theirs}})
	g.ID = "here"
	for name, want := range map[string]model{
		"small": mine, "FAST": mine, "强": theirs, "shared": {"here/shared", "here", "shared"},
		"twin": {"twin", "here", "twin"}, "Twin": {"TWIN", "here", "TWIN"}, "unlisted": {"unlisted", "here", "unlisted"},
	} {
		if got := g.resolve(name, []string{"Small", "shared", "TWIN", "twin"}); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestASpareIDTakesOnlyTheVendorsOwnUnusedEndpoint(t *testing.T) {
	c := config{
		Endpoints: []endpoint{{ID: "a-2", Preset: "a"}, {ID: "A-3", Preset: "other"}, {ID: "b-2", Preset: "b"}},
		Models:    []model{{Endpoint: "a-2"}},
	}
	for vendor, want := range map[string]string{"a": "a-4", "b": "b-2", "c": "c-2"} {
		if got := c.spareID(vendor); got != want {
			t.Errorf("%s: got %s", vendor, got)
		}
	}
}

func TestTheUsersOwnLayersDecideWhichJobsAreStaffed(t *testing.T) {
	own := config{
		Models: []model{{"old", "there", "old"}, {"lead", "there", "lead"}},
		Layers: []layer{{ID: "draft", Kind: "execute", Model: "old"}, {ID: "panel", Kind: "review", Models: []string{"lead", "old"}}},
	}
	for _, c := range []struct {
		config      config
		choices     Choices
		typed, want string
	}{
		{own, Choices{Model: "a"}, "", ",a,a"},
		{own, Choices{PlanModel: "a"}, "", "a,old,lead"},
		{own, Choices{}, "2\n\n", ",b,lead"},
		{config{}, Choices{}, "2\n\n1\n", "b,b,a"},
		{own, Choices{}, "", "needs a model"},
		{config{}, Choices{ReviewModel: "a"}, "", "such as a, b"},
		{config{}, Choices{}, "1\n", ask.ErrStopped.Error()},
	} {
		g := newGuide(c.typed, c.config)
		g.Choices = c.choices
		g.ID = "here"
		team, err := g.chooseTeam([]string{"a", "b"})
		got := team["plan"].ID + "," + team["execute"].ID + "," + team["review"].ID
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v, typing %q: got %s, %v", c.choices, c.typed, got, err)
		}
	}
}

func TestCommandsRunUnconfinedOnlyAfterAYesAndAFolder(t *testing.T) {
	for typed, want := range map[string]string{"": "", "\n": "", "no\n": "", "yes\n\n\"C:\\my shop\"\n": `C:\my shop`} {
		var said strings.Builder
		g, got := newGuide(typed, config{}), ""
		g.Out, g.Unconfine = &said, func(dir string) error { got = dir; return nil }
		if err := g.offerUnconfined(); err != nil || got != want || !strings.Contains(said.String(), "WSL") {
			t.Errorf("after %q: got consent for %q and the error %v, want it for %q; it said:\n%s", typed, got, err, want, &said)
		}
	}
}
