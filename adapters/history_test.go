package adapters_test

import (
	"regexp"
	"strings"
	"testing"

	"triad/adapters"
)

const oneCall = `"tool_calls":[{"index":0,"id":"own_1","function":{"name":"read","arguments":"{}"}}]`

// secondTurn returns the request that follows a model's first reply.
func secondTurn(t *testing.T, model adapters.Model) adapters.Request {
	t.Helper()
	return continued(ask(), replyOf(t, model, ask()).Message)
}

func TestReasoningContentGoesBackInToolLoops(t *testing.T) {
	model := streaming(t, chat, delta(`"reasoning_content":"let me "`), delta(`"reasoning_content":"look",`+oneCall), finish("tool_calls"))
	holds(t, encoded(t, model, secondTurn(t, model)), `"reasoning_content":"let me look"`, `"tool_call_id":"own_1"`)
	foreign := continued(ask(), foreignTurn("a"))
	holds(t, bodyFor(t, chat, "deepseek", foreign), `"reasoning_content":"."`)
	refused(t, chat, foreign, refusal("The `reasoning_content` in the thinking mode must be passed back to the API."), adapters.ParamMissingReasoning)
	foreign.Quirks.PadReasoning = true
	holds(t, bodyFor(t, chat, "", foreign), `"reasoning_content":"."`)
}

func TestReasoningGoesOnlyToTheEndpointAndModelThatWroteIt(t *testing.T) {
	model := streaming(t, chat, delta(`"reasoning":"secret",`+oneCall), finish("tool_calls"))
	next := secondTurn(t, model)
	holds(t, encoded(t, model, next), `"reasoning":"secret"`)
	eachWire(t, func(t *testing.T, p adapters.Protocol) { lacks(t, bodyFor(t, p, "", next), "secret") })
	other, stripped := next, next
	other.Model, stripped.Quirks.NoReplay = "other", true
	lacks(t, encoded(t, model, other)+encoded(t, model, stripped), "secret")
	refused(t, chat, next, refusal("'messages.1' : property 'reasoning_content' is unsupported"), adapters.ParamReasoning)
}

func TestGeminiSignaturesGoBackWhereTheyCame(t *testing.T) {
	const parts = `{"functionCall":{"name":"read","args":{}},"thoughtSignature":"one"},{"text":"","thoughtSignature":"two"}`
	native := streaming(t, google, `{"candidates":[{"content":{"parts":[`+parts+`]},"finishReason":"STOP"}]}`)
	holds(t, encoded(t, native, secondTurn(t, native)), parts, `"functionResponse":{"name":"read"`)

	const extra = `"extra_content":{"google":{"thought_signature":"one"}}`
	compatible := streaming(t, chat, delta(`"tool_calls":[{"id":"a","function":{"name":"read"},`+extra+`}]`), finish("stop"))
	holds(t, encoded(t, compatible, secondTurn(t, compatible)), extra)

	foreign := continued(ask(), foreignTurn("a"))
	foreign.Model = "gemini-3"
	holds(t, bodyFor(t, google, "", foreign), "skip_thought_signature_validator")
	holds(t, bodyFor(t, chat, "gemini", foreign), "skip_thought_signature_validator")
}

func TestOpenRouterReasoningDetailsAreJoinedForReplay(t *testing.T) {
	piece := func(fields string) string {
		return delta(`"reasoning_details":[{"type":"reasoning.text","index":0,` + fields + `}]`)
	}
	model := streaming(t, chat, piece(`"text":"a"`), piece(`"text":"b"`), piece(`"signature":"s"`), delta(oneCall), finish("tool_calls"))
	holds(t, encoded(t, model, secondTurn(t, model)), `"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"}]`)
}

func TestAnthropicThinkingBlocksGoBackInOrder(t *testing.T) {
	model := streaming(t, claude,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"blob"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"t1","name":"read","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`)
	next := secondTurn(t, model)
	holds(t, encoded(t, model, next), `[{"signature":"sig","thinking":"","type":"thinking"},{"type":"redacted_thinking","data":"blob"},{"id":"t1"`)
	refused(t, claude, next, refusal("Invalid `signature` in `thinking` block"), adapters.ParamSignature)
	next.Quirks.StaleReplay = true
	lacks(t, encoded(t, model, next), "thinking")
}

func TestResponsesItemsAreReplayedWithoutStorage(t *testing.T) {
	model := streaming(t, resp, `{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_bare"},`+
		`{"type":"reasoning","id":"rs_1","encrypted_content":"blob"},{"type":"function_call","id":"fc_1","call_id":"c","name":"read","arguments":"{}"}]}}`)
	next := secondTurn(t, model)
	holds(t, encoded(t, model, next), `"store":false`, `"include":["reasoning.encrypted_content"]`, `"encrypted_content":"blob","id":"rs_1"`)
	lacks(t, encoded(t, model, next), "rs_bare")
	missing := answering(t, resp, 404, refusal("Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."))
	same(t, failureOf(t, missing, next, adapters.Parameter).Parameter, adapters.ParamItemID)
	next.Quirks.NoItemIDs = true
	holds(t, encoded(t, model, next), "blob")
	lacks(t, encoded(t, model, next), "rs_1", "fc_1")
}

func TestForeignCallIDsBecomeNineLettersAndDigits(t *testing.T) {
	req := continued(continued(ask(), foreignTurn("functions.read:0")), foreignTurn("functions.read:0"))
	body := bodyFor(t, chat, "mistral", req)
	ids := regexp.MustCompile(`id":"([a-zA-Z0-9]{9})"`).FindAllStringSubmatch(body, -1)
	if len(ids) != 4 || ids[0][1] != ids[1][1] || ids[2][1] != ids[3][1] || ids[0][1] == ids[2][1] {
		t.Errorf("want two distinct pairs of ids in %s", body)
	}
	same(t, bodyFor(t, chat, "mistral", req), body)
	same(t, req.Messages[1].ToolCalls[0].ID, "functions.read:0")
}

func TestMalformedAndEmptyTurnsDoNotSpoilTheHistory(t *testing.T) {
	broken := foreignTurn("a")
	broken.ToolCalls[0].Arguments = `{"path": oops`
	req := continued(continued(ask(), broken), adapters.Message{Role: adapters.Assistant})
	eachWire(t, func(t *testing.T, p adapters.Protocol) { lacks(t, bodyFor(t, p, "", req), "oops", "null") })
	same(t, strings.Count(bodyFor(t, claude, "", req), `"assistant"`), 1)
}
