package catalog

import (
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func utc(text string) time.Time {
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func tariffOf(book *Book, presetID, name string) Tariff {
	p, _ := Lookup(presetID)
	return book.Tariff(p, name)
}

func TestAChargeFollowsTheHourTheDateAndTheTier(t *testing.T) {
	for _, c := range []struct {
		preset, model, from string
		minutes             time.Duration
		prompt              int64
		output              string
	}{
		{"deepseek", "deepseek-v4-pro", "2026-12-28 00:58", 1, 1, "1.98"},
		{"deepseek", "deepseek-v4-pro", "2026-12-28 00:59", 1, 1, "3.96"},
		{"deepseek", "deepseek-v4-pro", "2026-12-28 03:59", 5, 1, "3.96"},
		{"deepseek", "deepseek-v4-pro", "2026-12-28 04:00", 119, 1, "1.98"},
		{"deepseek", "deepseek-v4-pro", "2026-12-28 05:00", 360, 1, "3.96"},
		{"deepseek", "deepseek-v4-pro", "2026-12-27 02:00", 1, 1, "1.98"}, // a Sunday
		{"gemini", "models/gemini-3.8-flash", "2026-12-31 23:00", 59, 1, "3.75"},
		{"gemini", "gemini-3.8-flash", "2026-12-31 23:00", 60, 1, "7.5"},
		{"openai", "gpt-6.1-sol", "2026-12-28 00:00", 1, 272000, "10"},
		{"openai", "gpt-6.1-sol", "2026-12-28 00:00", 1, 272001, "15"},
		{"anthropic", "claude-haiku-4-5-20251001", "2026-12-28 00:00", 1, 1, "5"},
	} {
		tariff, from := tariffOf(nil, c.preset, c.model), utc(c.from).In(time.FixedZone("", -11*3600))
		to := from.Add(c.minutes * time.Minute)
		if charge, hold := tariff.Charge(from, to, c.prompt), tariff.Hold(from, to, c.prompt); charge.Output.String() != c.output || !hold.AtLeast(charge) {
			t.Errorf("%+v: charged %s, held %s", c, charge.Output, hold.Output)
		}
	}
}

func TestTheTablePricesEveryDefaultAndOrdersItsTiers(t *testing.T) {
	for id, vendor := range table().Vendors {
		for _, name := range slices.Concat(vendor.Large, vendor.Small) {
			m, listed := vendor.find(name)
			unsourced := id == "siliconflow" || id == "qianfan"
			if !listed || !unsourced && (!m.Tariff.Known() || m.MaxTokens == 0 || m.ContextTokens == 0) {
				t.Errorf("%s: the default %s is %+v", id, name, m)
			}
		}
		if vendor.Retires[vendor.Large[0]]+vendor.Retires[vendor.Small[0]] != "" {
			t.Errorf("%s: a first choice is being retired", id)
		}
		for _, m := range vendor.Models {
			for _, rule := range m.Prices {
				if flawed(rule) || !slices.IsSortedFunc(rule.Tiers, func(a, b Tier) int { return int(a.Above - b.Above) }) {
					t.Errorf("%s: %+v", m.ID, rule)
				}
			}
		}
	}
}

func TestTheFirstReleasesDefaultsAreStillKnown(t *testing.T) {
	for preset, names := range map[string]string{
		"deepseek": "deepseek-v4-pro deepseek-v4-flash", "openai": "gpt-5.6-sol gpt-5.6-luna", "anthropic": "claude-sonnet-4-6 claude-haiku-4-5-20251001",
		"gemini": "gemini-3.1-pro-preview-customtools gemini-3-flash-preview", "xai": "grok-4.5", "zhipu": "glm-4.7 glm-4.7-flash",
		"moonshot": "kimi-k3 kimi-k2.7-code", "groq": "moonshotai/kimi-k2-instruct-0905 qwen/qwen3-32b",
		"baseten": "deepseek-ai/deepseek-v4-pro", "vercel": "anthropic/claude-sonnet-4",
		"openrouter": "anthropic/claude-sonnet-4.6 anthropic/claude-haiku-4.5",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, known := EverDefault(preset, name); !known {
				t.Errorf("%s has lost %s", preset, name)
			}
		}
	}
}

func TestCatwalksDateIsThatOfItsRelease(t *testing.T) {
	released, err := exec.Command("go", "list", "-m", "-f", `{{.Time.Format "2006-01-02"}}`, "charm.land/catwalk").Output()
	if err != nil || strings.TrimSpace(string(released)) != catwalkDate {
		t.Errorf("go.mod has the catwalk of %s (%v)", released, err)
	}
}

func feedOf(models string) []byte { return []byte(`[{"id": "openai", "models": [` + models + `]}]`) }

func TestAFeedIsReadByItsOwnRules(t *testing.T) {
	models := `
	{"id": "odd", "match": {"starts_with": "gpt-odd"}, "prices": [{"constraint": {"weekday": 1}, "prices": {"input_mtok": 1, "output_mtok": 1}}]},
	{"id": "ahead", "match": {"regex": "^(?!x)"}, "prices": {"input_mtok": 7, "output_mtok": 7}},
	{"id": "loose", "match": {"or": [{"starts_with": "GPT-"}, {"and": [{"contains": "mid"}, {"ends_with": "z"}]}, {"regex": "^r\\d$"}]}, "prices": [
		{"prices": {"input_mtok": 9, "output_mtok": 9}},
		{"constraint": {"start_date": "2026-01-01"}, "prices": {"input_mtok": {"base": 1, "tiers": [{"start": 100, "price": 2}]}, "output_mtok": {"base": 3, "tiers": [{"start": 200, "price": 4}]}}},
		{"constraint": {"start_time": "07:00:00+08:00", "end_time": "01:00:00Z"}, "prices": {"input_mtok": 0.5, "output_mtok": 0.5, "cache_read_mtok": 0.1}}]}`
	now := utc("2030-01-01 12:00")
	for _, data := range []string{string(feedOf(models)), "\r\n{\"providers\": " + string(feedOf(models)) + "}\r\n"} {
		fresh, err := ReadFeed([]byte(data), now)
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := json.Marshal(fresh)
		book, err := ReadBook(stored)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			name, at string
			prompt   int64
			want     string
		}{
			{"gpt-6-luna", "12:00", 100, "1 3 1 feed"}, {"amidz", "12:00", 101, "2 3 2 feed"}, {"R2", "22:59", 201, "2 4 2 feed"},
			{"gpt-x", "23:00", 1, "0.5 0.5 0.1 feed"}, {"gpt-x", "00:30", 1, "0.5 0.5 0.1 feed"}, {"ahead", "12:00", 1, "7 7 7 feed"},
			{"gpt-odd", "12:00", 1, "0 0 0 "}, {"amid", "12:00", 1, "0 0 0 "},
		} {
			at := utc("2030-01-02 " + c.at)
			p := tariffOf(book, "openai", c.name).Charge(at, at, c.prompt)
			if got := strings.Join([]string{p.Input.String(), p.Output.String(), p.CacheRead.String(), p.Source}, " "); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		}
	}
}

func TestTheNewerListWinsAndTheOtherFillsItsGaps(t *testing.T) {
	data := feedOf(`{"id": "gpt-6-luna", "prices": {"input_mtok": 1, "output_mtok": 1}}, {"id": "gpt-5.2", "prices": {"input_mtok": 1, "output_mtok": 1}}`)
	for date, want := range map[string]string{table().Date: "feed catalogue feed", "2026-09-01": "catalogue catalogue feed", "2026-01-01": "catalogue catalogue catalogue"} {
		book, _ := ReadFeed(data, utc(date+" 00:00"))
		var sources []string
		for _, name := range []string{"gpt-6-luna", "gpt-6-sol", "gpt-5.2"} {
			sources = append(sources, tariffOf(book, "openai", name).Source)
		}
		if got := strings.Join(sources, " "); got != want {
			t.Errorf("a feed of %s: %s", date, got)
		}
	}
}

func TestAFlawedFeedIsRefusedWhole(t *testing.T) {
	const sound = `{"id": "sound", "prices": {"input_mtok": 1, "output_mtok": 1}}, `
	feeds := []string{"", "null", "[]", "{}", "<html>", string(feedOf(sound + "{}"))[:70], `[{"id": "other", "models": []}]`}
	for _, prices := range []string{
		`null`, `[]`, `"1"`, `[{}]`, `{"input_mtok": -1, "output_mtok": 1}`, `{"input_mtok": "1", "output_mtok": 1}`, `{"input_mtok": null, "output_mtok": 1}`,
		`{"input_mtok": 1, "output_mtok": 1e300}`, `{"input_mtok": {"tiers": []}, "output_mtok": 1}`, `{"input_mtok": {"base": 1, "tiers": [{"start": 5}]}, "output_mtok": 1}`,
		`[{"constraint": {"start_date": "soon"}, "prices": {}}]`, `[{"constraint": {"start_time": "01:00:00Z"}, "prices": {}}]`,
	} {
		feeds = append(feeds, string(feedOf(sound+`{"id": "m", "prices": `+prices+`}`)))
	}
	for _, feed := range feeds {
		if _, err := ReadFeed([]byte(feed), time.Now()); err == nil {
			t.Errorf("took %s", feed)
		}
	}
}

func TestNoRouteThroughAFeedTakesASteepFall(t *testing.T) {
	now := utc(table().Date + " 00:00")
	old, _ := ReadFeed(feedOf(`{"id": "tiered", "prices": {"input_mtok": {"base": 1, "tiers": [{"start": 9, "price": 10}]}, "output_mtok": 1}}`), now)
	for _, c := range []struct{ name, listed string }{
		{"gpt-6-luna", `{"id": "gpt-6-luna", "prices": {}}`},
		{"gpt-6-luna", `{"id": "gpt-6-luna", "prices": {"input_mtok": 9, "output_mtok": 9, "cache_write_mtok": 0}}`},
		{"gpt-6-luna", `{"id": "gpt-6-luna", "prices": {"input_mtok": 9, "output_mtok": 9, "cache_read_mtok": 0}}`},
		{"gpt-6-luna", `{"id": "tiny", "match": {"starts_with": "gpt-6"}, "prices": {"input_mtok": 0.001, "output_mtok": 0.001}}`},
		{"gpt-unheard-of", `{"id": "gpt-free", "match": {"starts_with": "gpt"}, "prices": {}}`},
		{"tiered", `{"id": "tiered", "prices": {"input_mtok": 1, "output_mtok": 1}}`},
		{"tiered", `{"id": "tiny", "match": {"contains": "tier"}, "prices": {"input_mtok": 0.001, "output_mtok": 0.001}}`},
	} {
		book, err := ReadFeed(feedOf(c.listed), now)
		if err != nil {
			t.Fatal(err)
		}
		book.KeepBefore(old, now)
		if was, is := tariffOf(old, "openai", c.name), tariffOf(book, "openai", c.name); !reflect.DeepEqual(was, is) {
			t.Errorf("%s left %s at %+v", c.listed, c.name, is)
		}
	}
}

func TestTheSampleOfTheRealFeedIsRead(t *testing.T) {
	data, err := os.ReadFile("../../../../../shared/prices/data_slim.json")
	if err != nil {
		t.Skip("the sample is read from ../shared/prices beside the repository, which is absent")
	}
	book, err := ReadFeed(data, time.Now())
	if err != nil || book.Size() < 500 || len(book.find("openai", "gpt-5.4-2026-03-05").Rules[0].Tiers) != 2 || len(book.find("deepseek", "deepseek-chat").Rules) != 2 {
		t.Errorf("got %v", err)
	}
}
