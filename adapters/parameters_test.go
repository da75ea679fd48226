package adapters_test

import (
	"encoding/json"
	"strings"
	"testing"

	"triad/adapters"
)

func TestOutputCapGoesInTheFieldThatTheVendorObeys(t *testing.T) {
	for vendor, field := range map[string]string{"": "max_tokens", "deepseek": "max_tokens", "openai": "max_completion_tokens", "azure": "max_completion_tokens"} {
		holds(t, bodyFor(t, chat, vendor, ask()), `"`+field+`":4000`)
	}
	req := ask()
	req.Quirks = adapters.Quirks{CapField: "max_completion_tokens", MaxTokens: 100}
	holds(t, bodyFor(t, chat, "", req), `"max_completion_tokens":100`)
}

func TestBodyIsTheSmallestAndAStrictValidatorIsUnderstood(t *testing.T) {
	same(t, bodyFor(t, chat, "mistral", ask()), `{"max_tokens":4000,"messages":[{"content":"hi","role":"user"}],"model":"m","stream":true}`)
	const forbidden = `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`
	for _, body := range []string{forbidden, `{"object":"error","message":` + forbidden + `}`} {
		same(t, failureOf(t, answering(t, chat, 422, body), ask(), adapters.Parameter).Parameter, "stream_options")
	}
	refused(t, resp, ask(), refusal("property 'store' is unsupported, did you mean 'stop'?"), "store")
	refused(t, resp, ask(), `{"error":{"param":"include","message":"Not with this model."}}`, "include")
	req := ask()
	req.Quirks = adapters.Quirks{NoStreamOptions: true, NoStore: true, NoInclude: true}
	lacks(t, bodyFor(t, chat, "", req)+bodyFor(t, resp, "", req), "stream_options", "store", "include")
}

func TestTemperatureIsSentOnlyWhenSetAndAccepted(t *testing.T) {
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		req := askAll()
		req.Temperature = new(0.0)
		holds(t, bodyFor(t, p, "", req), `"temperature":0`)
		refused(t, p, req, refusal("`temperature` may only be set to 1 when thinking is enabled"), "temperature")
		req.Quirks.NoTemperature = true
		lacks(t, bodyFor(t, p, "", req)+bodyFor(t, p, "", ask()), "temperature")
		failureOf(t, answering(t, p, 400, refusal("invalid temperature")), req, adapters.BadRequest)
	})
}

func TestJSONStepsDownFromSchemaToPrompt(t *testing.T) {
	req := askAll()
	refused(t, chat, req, refusal("This response_format type is unavailable now"), "response_format")
	refused(t, resp, req, `{"error":{"param":"text.format.schema","message":"Invalid schema"}}`, "format")
	refused(t, claude, req, refusal("output_config.format.schema: 'maxItems' is not supported"), "format")
	holds(t, bodyFor(t, chat, "", req), `"type":"json_schema"`)
	req.Quirks.NoJSONSchema = true
	holds(t, bodyFor(t, chat, "", req), `"type":"json_object"`, "JSON", `\"title\":\"shape\"`)
	req.Quirks.NoJSONMode = true
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		holds(t, bodyFor(t, p, "", req), "JSON", `\"title\":\"shape\"`)
		lacks(t, bodyFor(t, p, "", req), "format", "responseMimeType")
	})
}

func TestNoToolIsForcedBesideThinking(t *testing.T) {
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		holds(t, bodyFor(t, p, "", askAll()), `"tools"`)
		lacks(t, bodyFor(t, p, "", askAll()), "tool_choice", "toolConfig")
	})
}

func TestToolsRefusedOnChatPointToResponsesAndKeepReasoning(t *testing.T) {
	model := answering(t, chat, 400, `{"error":{"param":"reasoning_effort","message":"Function tools with reasoning_effort are not supported. To use function tools, use /v1/responses or set reasoning_effort to 'none'."}}`)
	holds(t, failureOf(t, model, askAll(), adapters.BadRequest).Message, "protocol to openai-responses")
}

func TestAnthropicThinkingHasTwoStyles(t *testing.T) {
	req := askAll()
	holds(t, bodyFor(t, claude, "", req), `"thinking":{"type":"adaptive"}`, `"effort":"high"`)
	refused(t, claude, req, refusal("adaptive thinking is not supported on this model"), adapters.ParamAdaptiveThinking)
	refused(t, claude, req, refusal("This model does not support the effort parameter"), "effort")
	req.Quirks.BudgetThinking = true
	holds(t, bodyFor(t, claude, "", req), `"thinking":{"budget_tokens":2000,"type":"enabled"}`)
	lacks(t, bodyFor(t, claude, "", continued(req, foreignTurn("a"))), `"thinking"`)
	req.MaxTokens = 1024
	lacks(t, bodyFor(t, claude, "", req), `"thinking"`)
}

func TestCacheMarkersLeaveRoomForARelay(t *testing.T) {
	req := askAll()
	req.Model = "anthropic/claude"
	for range 6 {
		req = continued(req, foreignTurn("a"))
	}
	markers := func(p adapters.Protocol, vendor string) int {
		return strings.Count(bodyFor(t, p, vendor, req), "cache_control")
	}
	same(t, []int{markers(claude, ""), markers(chat, "openrouter"), markers(chat, "")}, []int{3, 2, 0})
	refused(t, claude, req, refusal("A maximum of 4 blocks with cache_control may be provided. Found 5."), "cache_control")
	req.Cache = false
	same(t, markers(claude, "")+markers(chat, "openrouter"), 0)
}

func TestGeminiSchemaFallsBackToItsSubset(t *testing.T) {
	req := askAll()
	req.Tools = []adapters.Tool{{Name: "read", Schema: json.RawMessage(
		`{"$schema":"x","type":"object","additionalProperties":false,"properties":{"const":{"type":["string","null"],"const":"a"}}}`)}}
	holds(t, bodyFor(t, google, "", req), `"parametersJsonSchema":{"$schema"`, `"responseJsonSchema"`)
	refused(t, google, req, refusal(`Unknown name "parametersJsonSchema" at 'tools[0]'`), "parametersJsonSchema")
	req.Quirks.LegacySchema = true
	holds(t, bodyFor(t, google, "", req), `"responseSchema":{"type":"object"}`,
		`"parameters":{"properties":{"const":{"enum":["a"],"nullable":true,"type":"string"}},"type":"object"}`)
}

func TestTextOnlyModelRefusesANewImageAndIsSparedOldOnes(t *testing.T) {
	req := ask()
	req.Messages[0].Images = []adapters.Image{picture}
	failureOf(t, answering(t, chat, 400, refusal("messages[0]: unknown variant `image_url`, expected `text`")), req, adapters.NoVision)
	req.Quirks.NoVision = true
	same(t, failureOf(t, modelAt(chat, unused, ""), req, adapters.NoVision).Unbilled, true)
	later := bodyFor(t, chat, "", continued(req, foreignTurn("a")))
	holds(t, later, "image was left out")
	lacks(t, later, "image_url")
}

func TestMaxOutputComesFromTheFinalBody(t *testing.T) {
	type extra = map[string]any
	for _, c := range []struct {
		protocol adapters.Protocol
		extra    extra
		want     int // zero for a refusal
	}{
		{chat, nil, 4000},
		{chat, extra{"max_tokens": uint64(9000), "n": 3}, 27000},
		{chat, extra{"max_completion_tokens": 1e6}, 1000000},
		{chat, extra{"max_completion_tokens": 10}, 4000},
		{resp, extra{"max_output_tokens": 50}, 50},
		{google, extra{"generationConfig": extra{"candidateCount": 2}}, 8000},
		{google, extra{"generation_config": extra{"max_output_tokens": 9000}}, 9000},
		{chat, extra{"max_tokens": nil, "max_completion_tokens": 10}, 0},
		{chat, extra{"max_tokens": "10"}, 0},
		{chat, extra{"n_predict": -1}, 0},
		{chat, extra{"n": 1e30}, 0},
		{chat, extra{"model": "dearer"}, 0},
		{claude, extra{"max_tokens": 0}, 0},
		{google, extra{"generationConfig": "none"}, 0},
	} {
		req := ask()
		req.ExtraBody = c.extra
		body, err := modelAt(c.protocol, unused, "").Encode(req)
		same(t, body.MaxOutput, c.want)
		if c.want == 0 {
			holds(t, failed(t, err, adapters.BadRequest).Message, "extraBody")
		}
	}
}

func TestRequestWithoutACapStillHasOne(t *testing.T) {
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		req := ask()
		req.MaxTokens = 0
		holds(t, bodyFor(t, p, "", req), `okens":8192`)
	})
}

func TestExtraBodyIsMergedDeep(t *testing.T) {
	req := askAll()
	req.ExtraBody = map[string]any{"generationConfig": map[string]any{"temperature": nil, "thinkingConfig": map[string]any{"includeThoughts": true}}}
	holds(t, bodyFor(t, google, "", req), `"maxOutputTokens":4000`, `{"includeThoughts":true,"thinkingLevel":"high"}`)
	lacks(t, bodyFor(t, google, "", req), "temperature")
}
