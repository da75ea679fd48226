package dispatch

import (
	"errors"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestAThinkingModelStartsWithRoomUnlessSomeoneGivesACap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	for _, c := range []struct {
		model, settings string
		request         adapters.Request
		want            string
	}{
		{"model: m", "", adapters.Request{}, "8192"},
		{"model: gpt-6.1-sol", "", adapters.Request{}, "32768"},
		{"model: gpt-6.1-sol", "", adapters.Request{Thinking: new(false)}, "8192"},
		{"model: gpt-6.1-sol", "", adapters.Request{MaxTokens: 100}, "100"},
		{"model: gpt-6.1-sol, maxTokens: 200", "", adapters.Request{}, "200"},
		{"model: gpt-6.1-sol", "maxOutputTokens: 8192", adapters.Request{}, "8192"},
		{"model: gpt-6.1-sol, caps: {contextTokens: 40000}", "", adapters.Request{}, "10000"},
		{"model: qwen/qwen3.8-27b", "", adapters.Request{}, "16384"},
		{"model: m, reasoningEffort: high", "", adapters.Request{}, "32768"},
		{"model: m", "", adapters.Request{Thinking: new(true)}, "32768"},
	} {
		w.configure(`{endpoints: [{id: e, preset: groq, baseUrl: "$URL"}], models: [{id: m, endpoint: e, ` + c.model + `}], settings: {` + c.settings + `}}`)
		r := w.start("")
		r.ask(Call{ModelID: "m", Request: c.request})
		if sent := r.sent(); !strings.HasSuffix(sent, ":"+c.want) {
			t.Errorf("%+v: sent %s", c, sent)
		}
	}
}

func TestRoomIsLoweredToWhatTheBudgetHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	w.answers(always(scripted.Reply{Text: "cut", Truncated: true, Usage: &adapters.Usage{Input: 9, Output: 2750}}))
	r := w.start("5.5")
	first := r.ask(Call{ModelID: "thinker"})
	w.holds(first.Warnings, "less room")
	w.equal(first.MoreRoom, 32768)
	// A second try with no more room would pay for the same cut answer again.
	_, err := r.do(Call{ModelID: "thinker", Room: first.MoreRoom})
	w.holds(err, "runBudget")
	r.ask(Call{ModelID: "thinker"})
	w.equal(r.sent(), "thinker:5500 thinker:2750")
	for _, call := range []Call{{ModelID: "m"}, {ModelID: "thinker", Request: adapters.Request{MaxTokens: 6000}}} {
		if _, err := w.start("5.5").do(call); !errors.As(err, new(*Pause)) {
			t.Errorf("%+v: got %v, want a pause", call, err)
		}
	}
	_, err = w.start("2").do(Call{ModelID: "thinker"})
	w.holds(err, "may take up to 2.048")

	w.configure(strings.Replace(plain, "caps:", "extraBody: {max_tokens: 9000}, caps:", 1))
	_, err = w.start("5.5").do(Call{ModelID: "thinker"})
	w.holds(err, "may take up to 9")
}

func TestARaiseIsRememberedUntilAProbeOrAnotherSetting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	w.answers(func(request scripted.Request) scripted.Reply {
		cut := request.MaxTokens < 10000
		return scripted.Reply{Truncated: cut, Text: map[bool]string{false: "words"}[cut && request.Model == "spare"]}
	})
	r := w.start("")
	cut := r.ask(Call{ModelID: "m"})
	r.ask(Call{ModelID: "m"})
	r.ask(Call{ModelID: "m", Room: cut.MoreRoom})
	r.ask(Call{ModelID: "m"})
	r.ask(Call{ModelID: "m", Request: adapters.Request{MaxTokens: 50}})
	w.equal(r.sent(), "m:8192 m:8192 m:16384 m:16384 m:50")
	r.ask(Call{ModelID: "m", Probe: true})
	r.ask(Call{ModelID: "m"})
	w.equal(r.sent(), "m:8192 m:8192")

	// A model that wrote nothing has shown that it thinks.
	w.equal(r.ask(Call{ModelID: "spare"}).MoreRoom, 32768)
	r.ask(Call{ModelID: "spare"})
	w.start("9").ask(Call{ModelID: "spare"})
	w.configure(strings.Replace(plain, "runBudget", "maxOutputTokens: 12000, runBudget", 1))
	w.start("").ask(Call{ModelID: "spare"})
	w.equal(r.sent(), "spare:8192 spare:32768 spare:9000 spare:12000")
}
