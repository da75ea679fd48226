package admin_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/tools/admin"
)

func ok(scripted.Request) scripted.Reply { return scripted.Reply{Text: " OK\n"} }

func TestDoctorTellsOfModelsThatAreUnlistedOrRetired(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, `
endpoints: [{id: e, preset: anthropic, baseUrl: "$URL"}]
models:
  - {id: alias, endpoint: e, model: claude-haiku-4-5}
  - {id: unlisted, endpoint: e, model: claude-haiku-4}
  - {id: old, endpoint: e, model: claude-sonnet-4-5-20250929}
`, ok)
	kit.Provider.SetModels("claude-haiku-4-5-20251001", "claude-sonnet-4-5-20250929")
	warnings := testkit.Result[api.DoctorResult](kit, "tri_doctor", testkit.Args{}).Warnings
	text := strings.Join(warnings, "\n")
	kit.Contains(text, `"unlisted": claude-haiku-4 is missing from the list`, `"old": claude-sonnet-4-5-20250929 is past its retirement date, 2026-11-30`)
	if strings.Contains(text, `"alias": claude`) || strings.Contains(text, "network file system") {
		t.Errorf("got %s", text)
	}
	kit.Provider.SetModels()
	if text := kit.Call("tri_doctor", testkit.Args{"model": "unlisted"}).Text; strings.Contains(text, "missing from") {
		t.Errorf("an empty list was believed: %s", text)
	}
}

func TestDoctorAsksEachModelOnceForOneWord(t *testing.T) {
	t.Parallel()
	config := strings.Replace(testkit.Models, "model: cheap,", "model: cheap, maxTokens: 50,", 1)
	kit := testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		if request.Model == "other" {
			return scripted.Reply{Status: 503, Body: "busy"}
		}
		return ok(request)
	})
	result := testkit.Result[api.DoctorResult](kit, "tri_doctor", testkit.Args{})
	if m := result.Models; result.Status != "done" || m[0].Reply != "OK" || m[2].OK || len(kit.Asked("other")) != 1 ||
		kit.Asked("cheap")[0].MaxTokens != 50 || kit.Asked("strong")[0].MaxTokens != 256 {
		t.Errorf("got %+v", result)
	}
	// A cap is no fault of a model's.
	if got := testkit.Result[api.DoctorResult](kit, "tri_doctor", testkit.Args{"budget": 1e-9}); got.Status != "paused" {
		t.Errorf("got %+v", got)
	}
}

func TestAListThatFailsGivesWayToTheCatalogue(t *testing.T) {
	t.Setenv("DEEPSEEK_API_KEY", "") // without a key, nothing is sent
	kit := testkit.New(t, `endpoints: [{id: deepseek}, {id: relay, preset: deepseek, baseUrl: "$URL"}]`, ok)
	kit.Provider.SetModels("deepseek-flash")
	lists := testkit.Result[struct {
		Endpoints []struct {
			Source, Error string
			Models        []struct{ Prices *struct{ PriceDate string } }
		}
	}](kit, "tri_config", testkit.Args{"action": "list-models"}).Endpoints
	if vendor, relay := lists[0], lists[1]; vendor.Source != "catalogue" || vendor.Error == "" || vendor.Models[0].Prices.PriceDate == "" ||
		relay.Source != "endpoint" || relay.Models[0].Prices != nil {
		t.Errorf("got %+v", lists)
	}
}

func TestValidateSaysWhetherThereIsAFile(t *testing.T) {
	t.Parallel()
	kit, validate := testkit.New(t, testkit.Models, ok), testkit.Args{"action": "validate"}
	if !testkit.Result[admin.Validation](kit, "tri_config", validate).Valid {
		t.Error("a sound file is invalid")
	}
	kit.Must(os.Remove(kit.Engine.ConfigPath()))
	kit.Contains(kit.Call("tri_config", validate).Text, "does not exist")
}

const priced = "models: [{id: pro, endpoint: deepseek, model: deepseek-v4-pro}]"

func feed(pro, flash float64) string {
	const model = `{"id": "deepseek-%s", "prices": {"input_mtok": %v, "output_mtok": %[2]v}}`
	return `[{"id": "deepseek", "models": [` + fmt.Sprintf(model, "v4-pro", pro) + "," + fmt.Sprintf(model, "flash", flash) + `]}]`
}

func update(kit *testkit.Kit, serve http.HandlerFunc, yes bool) (api.PriceUpdate, error) {
	server := httptest.NewServer(serve)
	defer server.Close()
	return kit.Engine.UpdatePrices(kit.Context(), server.URL, yes)
}

func sends(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func outputPrice(kit *testkit.Kit, id string) string {
	list, err := kit.Engine.Prices(id)
	kit.Must(err)
	return list.Models[0].Rates[0].Output.String()
}

func TestAFeedThatIsCutOffTooLargeOrMalformedChangesNothing(t *testing.T) {
	t.Parallel()
	kit, sound := testkit.New(t, priced, ok), feed(20, 20)
	_, err := update(kit, sends("\uFEFF"+feed(10, 10)+"\r\n"), false)
	kit.Must(err)
	for want, serve := range map[string]http.HandlerFunc{
		"cut off":  sends(sound[:len(sound)-1]),
		"16 MiB":   sends(sound + strings.Repeat(" ", 16<<20)),
		"no price": sends(feed(20, -1)),
		"to its end": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9999")
			sends(sound)(w, r)
		},
		"answered 404": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, sound, http.StatusNotFound) },
	} {
		_, err := update(kit, serve, true)
		kit.Contains(fmt.Sprint(err), want, "nothing was changed")
	}
	if got := outputPrice(kit, "pro"); got != "10" {
		t.Errorf("the price is %s", got)
	}
}

func TestASteepFallIsTakenOnlyWhenTheUserSaysSo(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, priced, ok)
	for _, c := range []struct {
		pro, flash float64
		yes        bool
		want       string
	}{
		{100, 100, false, "100 100 moved 1 kept 0"},
		{20, 19, false, "20 100 moved 1 kept 1"},
		{20, 0, false, "20 100 moved 0 kept 1"},
		{3.9, 100, false, "20 100 refused"},
		{0, 100, false, "20 100 refused"},
		{0, 1, true, "0 1 moved 1 kept 0"},
		{0, 1, false, "0 1 moved 0 kept 0"},
	} {
		kit.Configure(priced)
		result, err := update(kit, sends(feed(c.pro, c.flash)), c.yes)
		outcome := fmt.Sprintf("moved %d kept %d", len(result.Moved), result.Kept)
		if err != nil {
			outcome = "refused"
		}
		kit.Configure(strings.Replace(priced, "}", "}, {id: flash, endpoint: deepseek, model: deepseek-flash}", 1))
		if got := outputPrice(kit, "pro") + " " + outputPrice(kit, "flash") + " " + outcome; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnUpdateReplacesAFileThatCannotBeRead(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, priced, ok)
	kit.Must(os.WriteFile(filepath.Join(kit.Home, "prices.json"), []byte("{"), 0o600))
	list, err := kit.Engine.Prices("")
	kit.Contains(fmt.Sprint(list.Warnings, err), "prices.json is not used")
	_, err = update(kit, sends(feed(10, 10)), false)
	kit.Must(err)
	if list, _ := kit.Engine.Prices(""); len(list.Warnings) > 0 || list.Models[0].PriceSource != "feed" {
		t.Errorf("got %+v", list)
	}
}

func TestPricesThatALaterOneHasReplacedAreNotShown(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, priced, ok)
	const tier = `"tiers": [{"input": %d, "output": %[1]d, "cacheRead": 1, "cacheWrite": 1}]`
	book := `{"version": 1, "date": "2999-01-01", "vendors": {"deepseek": [{"id": "deepseek-v4-pro", "rules": [{` +
		fmt.Sprintf(tier, 1) + `}, {"from": "2020-01-01", ` + fmt.Sprintf(tier, 2) + `}]}]}}`
	kit.Must(os.WriteFile(filepath.Join(kit.Home, "prices.json"), []byte(book), 0o600))
	if got := outputPrice(kit, "pro"); got != "2" {
		t.Errorf("the first price shown is %s", got)
	}
}

func TestAToolCallIsNotTakenForTheUser(t *testing.T) {
	t.Parallel()
	testkit.New(t, testkit.Models, ok).Refused("tri_config", testkit.Args{"action": "set-settings", "settings": testkit.Args{"runBudget": 99}}, "may not raise")
}

func TestAMissingKeyIsAFindingAndNeverAMissingModel(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, `{endpoints: [{id: e, baseUrl: "$URL", envKey: TRIAD_TEST_UNSET}], models: [{id: m, endpoint: e, model: m}]}`, ok)
	if got := testkit.Result[api.DoctorResult](kit, "tri_doctor", testkit.Args{}); got.Status != "done" || !strings.Contains(got.Models[0].Error, "has no key") {
		t.Errorf("got %+v", got)
	}
	if got := testkit.Result[api.RoleModels](kit, "agent_role_models", testkit.Args{}).Catalogue; got.OK || got.Availability["worker"] != "unknown" {
		t.Errorf("got %+v", got)
	}
	kit.Refused("tri_config", testkit.Args{"action": "list-models"}, "has no key")
}
