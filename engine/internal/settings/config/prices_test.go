package config

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestAFileOrARunThatNamesAFormerDefaultStillWorks(t *testing.T) {
	s := newStore(t, "settings: {mainModelId: DeepSeek-V4-Flash}")
	t.Setenv("DEEPSEEK_API_KEY", testKey)
	t.Setenv("GROQ_API_KEY", testKey)
	c := must(s.Load())
	named, unlisted := must(c.Target(c.Settings.MainModelID)), must(c.Target("qwen/qwen3-32b"))
	if named.Name != "deepseek-v4-flash" || c.Settings.WorkerModelID != "deepseek-flash" || len(c.Successors(named, false)) != 0 {
		t.Errorf("the file's model is %q, and the worker's %q", named.Name, c.Settings.WorkerModelID)
	}
	if next := c.Successors(unlisted, false); unlisted.EndpointID != "groq" || next[0].ID != "openai/gpt-oss-20b" {
		t.Errorf("got %+v, followed by %+v", unlisted, next)
	}
	if _, err := c.Target("gpt-5.6-luna"); err == nil {
		t.Error("a default of an endpoint that is not there was found")
	}
}

func TestAKeyInAVariableGoesToTheAddressBesideIt(t *testing.T) {
	const relay, vendor = "http://127.0.0.1:9/relay", "https://api.openai.com/v1"
	for name, c := range map[string]struct{ file, variable, address, wantURL, wantKey string }{
		"relay":                {"", testKey, " " + relay + "\n", relay, testKey},
		"stored key":           {"", "", relay, vendor, "sk-stored-0123456789"},
		"the vendor's address": {"", testKey, vendor + "/", vendor, testKey},
		"named in envKey":      {"endpoints: [{id: openai, envKey: OPENAI_API_KEY}]", testKey, relay, vendor, testKey},
		"no address":           {"", testKey, "relay.example/v1", "relay.example/v1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t, c.file)
			must(s.SetKey(t.Context(), "openai", "sk-stored-0123456789"))
			t.Setenv("OPENAI_API_KEY", c.variable)
			t.Setenv("OPENAI_BASE_URL", c.address)
			target := must(must(s.Load()).Target("gpt-6-luna"))
			key, err := s.Key(t.Context(), target)
			if target.Endpoint.BaseURL != c.wantURL || key != c.wantKey || (err != nil) != (key == "") || !target.Prices.Known {
				t.Errorf("%q goes to %s (%v)", key, target.Endpoint.BaseURL, err)
			}
			if warned := strings.Contains(asJSON(must(s.Show()).Warnings), "OPENAI_BASE_URL"); warned != (c.wantURL != vendor) {
				t.Errorf("warned: %v", warned)
			}
		})
	}
}

func TestASpareVariableServesAPresetButNeverChoosesIt(t *testing.T) {
	s := newStore(t, "")
	t.Setenv("GOOGLE_API_KEY", testKey)
	t.Setenv("ZAI_API_KEY", testKey)
	if got := must(s.Load()).Endpoints; len(got) != 1 || got[0].ID != "zai" {
		t.Errorf("the default endpoints are %+v", got)
	}
	write(t, s, `endpoints: [{id: gemini}, {id: metered, baseUrl: "https://api.z.ai/api/paas/v4"}, {id: relay, preset: gemini, baseUrl: "http://127.0.0.1:9"}]`)
	keyOf := func(id string) string { return must(s.Key(t.Context(), must(must(s.Load()).EndpointTarget(id)))) }
	if keyOf("gemini") != testKey || keyOf("metered") != testKey || keyOf("relay") != "" {
		t.Error("the spare key went astray")
	}
	must(s.SetKey(t.Context(), "gemini", "sk-stored-0123456789"))
	if keyOf("gemini") == testKey {
		t.Error("the spare key displaced a stored one")
	}
}

func TestACallerCannotFlattenATierOrAPeakAway(t *testing.T) {
	s := newStore(t, "models: [{id: tiered, endpoint: anthropic, model: claude-haiku-5-5}, {id: peaked, endpoint: deepseek, model: deepseek-v4-pro}]")
	for text, allowed := range map[string]bool{
		`update-model tiered {"outputPrice": 0.5}`: false, `update-model tiered {"outputPrice": 2.5}`: true,
		`update-model peaked {"outputPrice": 1.98}`: false, `set-settings {"timeZone": "Pacific/Kiritimati"}`: false,
	} {
		if _, err := s.Edit(t.Context(), call(text)); (err == nil) != allowed {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestOldOrUnreadablePricesAreWarnedOf(t *testing.T) {
	s := newStore(t, "models: [{id: listed, endpoint: deepseek, model: deepseek-v4-pro}, {id: own, endpoint: deepseek, model: deepseek-v4-pro, inputPrice: 1, outputPrice: 1}]")
	warnings := func(id string, days int) string {
		c := must(s.Load())
		dated := must(time.Parse(time.DateOnly, must(c.Target("listed")).Prices.Date))
		return strings.Join(c.PriceWarnings(must(c.Target(id)), dated.AddDate(0, 0, days)), "\n")
	}
	if warnings("listed", 60) != "" || warnings("own", 61) != "" || !strings.Contains(warnings("listed", 61), "triad prices update") {
		t.Errorf("got %q", warnings("listed", 61))
	}
	for content, want := range map[string]string{`{"version": 1, "da`: "is not used", `{"version": 2, "vendors": []}`: "a newer triad"} {
		if err := os.WriteFile(s.PricesPath(), []byte(content), 0o600); err != nil || !strings.Contains(warnings("listed", 0), want) {
			t.Errorf("%s: got %q, %v", content, warnings("listed", 0), err)
		}
	}
}
