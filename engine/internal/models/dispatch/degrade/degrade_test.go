package degrade_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"triad/adapters"
	"triad/engine/internal/models/dispatch/degrade"
)

type quirks = adapters.Quirks

func full() adapters.Request {
	return adapters.Request{
		MaxTokens: 8000, Temperature: new(0.2), Thinking: new(true), Effort: "high", Cache: true,
		JSON: &adapters.JSONFormat{Schema: json.RawMessage(`{}`)}, Tools: []adapters.Tool{{Name: "read"}},
		Messages: []adapters.Message{
			{Role: adapters.User, Images: []adapters.Image{{}}}, {Role: adapters.Assistant, Replay: &adapters.Replay{}}, {Role: adapters.User},
		},
	}
}

func refusal(parameter string) *adapters.Error {
	return &adapters.Error{Kind: adapters.Parameter, Parameter: parameter}
}

func limited(parameter string, limit int) *adapters.Error {
	return &adapters.Error{Kind: adapters.Parameter, Parameter: parameter, Limit: limit}
}

// ladders holds every step that one refusal leads to when it is repeated.
var ladders = []struct {
	err   *adapters.Error
	steps []quirks
}{
	{refusal("temperature"), []quirks{{NoTemperature: true}}},
	{refusal("response_format"), []quirks{{NoJSONSchema: true}, {NoJSONSchema: true, NoJSONMode: true}}},
	{refusal("parametersJsonSchema"), []quirks{{LegacySchema: true}}},
	{refusal("reasoning_effort"), []quirks{{RefusedEffort: "high"}, {RefusedEffort: "high", NoThinkingOn: true}}},
	{refusal("enable_thinking"), []quirks{{NoThinkingOn: true}, {RefusedEffort: "high", NoThinkingOn: true}}},
	{refusal(adapters.ParamAdaptiveThinking), []quirks{{BudgetThinking: true}, {BudgetThinking: true, NoThinkingOn: true}}},
	{refusal("max_completion_tokens"), []quirks{{CapField: "max_tokens"}}},
	{&adapters.Error{Kind: adapters.Parameter, Parameter: "max_tokens", Message: "Use 'max_completion_tokens'"}, []quirks{{CapField: "max_completion_tokens"}}},
	{refusal("max_tokens"), nil},
	{refusal("max_output_tokens"), nil},
	{limited("max_tokens", 4096), []quirks{{MaxTokens: 4096}}},
	{limited("max_tokens", 9000), nil},
	{limited(adapters.ParamRoom, 900), []quirks{{Room: 900}}},
	{refusal("stream_options"), []quirks{{NoStreamOptions: true}}},
	{refusal("store"), []quirks{{NoStore: true}}},
	{refusal("include"), []quirks{{NoInclude: true}}},
	{refusal("cache_control"), []quirks{{NoCacheMarkers: true}}},
	{refusal(adapters.ParamReasoning), []quirks{{NoReplay: true}}},
	{refusal(adapters.ParamMissingReasoning), []quirks{{PadReasoning: true}}},
	{refusal(adapters.ParamSignature), []quirks{{StaleReplay: true}}},
	{refusal(adapters.ParamItemID), []quirks{{NoItemIDs: true}, {NoItemIDs: true, StaleReplay: true}}},
	{&adapters.Error{Kind: adapters.NoVision}, []quirks{{NoVision: true}}},
	{&adapters.Error{Kind: adapters.NoTools}, nil},
	{&adapters.Error{Kind: adapters.RateLimit, Parameter: "temperature"}, nil},
	{refusal("top_k"), nil},
}

func TestEachRefusalHasItsLadder(t *testing.T) {
	for _, ladder := range ladders {
		req := full()
		var steps []quirks
		for range 5 {
			if next, ok := degrade.Step(req, ladder.err); ok {
				req.Quirks, steps = next, append(steps, next)
			}
		}
		if !slices.Equal(steps, ladder.steps) {
			t.Errorf("%+v: got %+v, want %+v", *ladder.err, steps, ladder.steps)
		}
	}
}

func TestOnlyWhatWeChoseToSendIsDegraded(t *testing.T) {
	req := adapters.Request{ExtraBody: map[string]any{"store": true}, Messages: []adapters.Message{{Images: []adapters.Image{{}}}}}
	for _, err := range []*adapters.Error{
		refusal("temperature"), refusal("response_format"), refusal("thinking"), refusal("effort"), refusal("cache_control"),
		refusal("store"), refusal(adapters.ParamSignature), {Kind: adapters.NoVision},
	} {
		if next, ok := degrade.Step(req, err); ok {
			t.Errorf("%+v led to %+v", *err, next)
		}
	}
}

func TestAnyOrderOfRefusalsEndsWithACapInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		req, steps := full(), 0
		for range 1000 {
			err := *ladders[random.IntN(len(ladders))].err
			if err.Limit > 0 {
				err.Limit = req.Effective().MaxTokens - 1
			}
			if next, ok := degrade.Step(req, &err); ok {
				req.Quirks, steps = next, steps+1
			}
		}
		if limit := req.Effective().MaxTokens; steps > 45 || limit < 1 || limit > 8000 {
			t.Fatalf("%d steps left a cap of %d", steps, limit)
		}
	}
}

func TestRefusedEffortLevelLeavesOtherLevels(t *testing.T) {
	req := full()
	req.Quirks, _ = degrade.Step(req, refusal("effort"))
	req.Effort = "low"
	if req.Effective().Effort != "low" {
		t.Error("one refused level removed another")
	}
	req.Quirks, _ = degrade.Step(req, refusal("effort"))
	if req.Effort = "medium"; req.Effective().Effort != "" {
		t.Error("two refused levels left the setting in place")
	}
}

func TestNotesNameOnlyWhatWasAskedFor(t *testing.T) {
	all := quirks{NoTemperature: true, NoJSONSchema: true, NoThinkingOn: true, NoEffort: true, MaxTokens: 100, NoCacheMarkers: true, NoVision: true, NoStore: true}
	req := full()
	if notes := degrade.Notes(req, quirks{}); notes != nil {
		t.Errorf("without quirks: %q", notes)
	}
	req.Quirks = all
	notes, want := degrade.Notes(req, quirks{}), []string{"temperature", "schema", "thinking", `"high"`, "8000 to 100", "caching", "Images"}
	if !slices.EqualFunc(notes, want, strings.Contains) {
		t.Errorf("got %q, want notes on %q", notes, want)
	}
	notes, want = degrade.Notes(req, all), []string{"temperature", "thinking", `"high"`, "8000 to 100", "Images"}
	if !slices.EqualFunc(notes, want, strings.Contains) {
		t.Errorf("with all known before, got %q, want notes on %q", notes, want)
	}
	if notes := degrade.Notes(adapters.Request{MaxTokens: 50, Quirks: all}, quirks{}); notes != nil {
		t.Errorf("with nothing asked for: %q", notes)
	}
}

func TestRepairsOfOneConversationAreNotRemembered(t *testing.T) {
	if got := degrade.Lasting(quirks{StaleReplay: true, Room: 9, NoTemperature: true}); got != (quirks{NoTemperature: true}) {
		t.Errorf("got %+v", got)
	}
}
