package dispatch

import (
	"slices"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
)

const geminiDefaults = `endpoints: [{id: gemini, preset: gemini, baseUrl: "$URL"}]` + "\n"

var short = adapters.Request{MaxTokens: 9}

// serves lists some models, and refuses every other.
func (w *world) serves(refusal scripted.Reply, names ...string) {
	w.provider.SetModels(names...)
	w.answers(func(request scripted.Request) scripted.Reply {
		if slices.Contains(names, request.Model) {
			return scripted.Reply{Text: "fine"}
		}
		return refusal
	})
}

func TestARetiredDefaultGivesWayToTheNextOnTheLiveList(t *testing.T) {
	t.Parallel()
	w := newWorld(t, geminiDefaults)
	w.serves(status(404, ""), "gemini-4-neon", "gemini-3.5-flash-lite")
	r, call := w.start(""), Call{ModelID: "gemini-3.8-flash", Request: short}
	r.ask(call)
	w.time.After(48 * time.Hour)
	answer := r.ask(call)
	w.holds(answer.Warnings, `"gemini-3.8-flash" is gone`)
	w.equal(answer.ModelID+answer.FallbackFrom, "gemini-3.5-flash-lite")
	w.equal(r.sent(), "gemini-3.8-flash:9 gemini-3.5-flash-lite:9 gemini-3.5-flash-lite:9")

	w.serves(status(404, ""), "gemini-4-neon")
	w.equal(r.ask(call).ModelID, "gemini-4-neon")
	w.serves(status(404, ""), "something-else")
	_, err := r.do(call)
	w.holds(err, "triad models gemini", `the default model "gemini-3.8-flash"`)

	w.serves(status(404, ""), "gemini-3.8-flash", "gemini-4-neon")
	r.ask(Call{ModelID: call.ModelID, Request: short, Probe: true})
	w.equal(r.ask(call).ModelID, call.ModelID)
}

func TestAFreeKeyGetsTheSmallModelAndTheLargeIsTriedAgainNextDay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, geminiDefaults)
	w.serves(quota("PerDay", "0"), "gemini-3.8-flash")
	w.provider.SetModels("gemini-4-neon", "gemini-3.1-pro-preview", "gemini-3.8-flash")
	r, call := w.start(""), Call{ModelID: "gemini-4-neon", Request: short}
	w.holds(r.ask(call).Warnings, "no quota")
	r.ask(call)
	w.time.After(25 * time.Hour)
	r.ask(call)
	w.equal(r.sent(), "gemini-4-neon:9 gemini-3.8-flash:9 gemini-3.8-flash:9 gemini-4-neon:9 gemini-3.8-flash:9")
}

func TestAModelThatTheUserNamedIsNeverReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, geminiDefaults)
	w.serves(quota("PerDay", "0"), "gemini-3.8-flash")
	call := Call{ModelID: "gemini-4-neon", Request: short}
	w.start("").ask(call)
	for _, naming := range []string{
		"settings: {mainModelId: Gemini-4-Neon}",
		"models: [{id: gemini-4-neon, endpoint: gemini, model: gemini-4-neon}, {id: gemini-3.8-flash, endpoint: gemini, model: gemini-3.8-flash}]",
	} {
		w.configure(geminiDefaults + naming)
		r := w.start("")
		_, err := r.do(call)
		w.holds(err, "turn on billing")
		w.equal(r.sent(), "gemini-4-neon:9")
		w.equal(r.ask(Call{ModelID: call.ModelID, FallbackID: "gemini-3.8-flash"}).FallbackFrom, call.ModelID)
	}
}
