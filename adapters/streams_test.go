package adapters_test

import (
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestFramesWithoutChoicesOrDeltaAreRead(t *testing.T) {
	reply := replyOf(t, streaming(t, chat, `{"id":"","choices":[]}`, `{"choices":[{"content_filter_results":{}}]}`, delta(`"content":"a"`),
		`{"choices":[{"index":1,"delta":{"content":"second reply"}}]}`, finish("stop"), `{"choices":null,"usage":{"prompt_tokens":3,"completion_tokens":1}}`), ask())
	same(t, reply.Message.Text, "a")
	same(t, reply.Bill.Usage, adapters.Usage{Input: 3, Output: 1})
}

func TestCommentsAndLongLinesAreRead(t *testing.T) {
	long := strings.Repeat("x", 1<<20+1)
	model := answering(t, chat, 200, "\uFEFF: OPENROUTER PROCESSING\r\n\r\n"+events(delta(`"content":"`+long+`"`))+": keep-alive\n\n"+events(finish("stop")))
	same(t, len(replyOf(t, model, ask()).Message.Text), len(long))
}

func TestStreamWithoutAnEndIsARetryableFailure(t *testing.T) {
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		for _, reply := range []scripted.Reply{{Text: "half", Drop: true}, {Status: 200}, {Status: 200, Body: `data: {"cut`}, {Status: 200, Body: "data: [DONE]\n\n"}} {
			failure := failureOf(t, modelAt(p, provider(t, reply).URL, ""), ask(), adapters.Unavailable)
			same(t, []bool{failure.Retryable, failure.Unbilled}, []bool{true, false})
		}
	})
}

func TestAnthropicOverloadIsRetryableBothWays(t *testing.T) {
	const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
	before := failureOf(t, answering(t, claude, 529, overloaded), ask(), adapters.Unavailable)
	during := failureOf(t, streaming(t, claude, `{"type":"message_start","message":{"usage":{"input_tokens":9,"output_tokens":1}}}`, overloaded), ask(), adapters.Unavailable)
	same(t, []bool{before.Retryable, before.Unbilled, during.Retryable, during.Unbilled}, []bool{true, true, true, false})
	same(t, during.Bill.Usage, adapters.Usage{Input: 9, Output: 1})
}

func TestErrorsInsideA200AreClassified(t *testing.T) {
	const broke = `{"error":{"code":402,"message":"no"}`
	for _, c := range []struct {
		body     string
		kind     adapters.ErrorKind
		unbilled bool
	}{
		{broke + `}`, adapters.OutOfMoney, true},
		{events(delta(`"content":"a"`), broke+`}`), adapters.OutOfMoney, false},
		{events(broke + `,"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":1}}`), adapters.OutOfMoney, false},
		{`{"choices":null,"base_resp":{"status_code":1008,"status_msg":"no"}}`, adapters.OutOfMoney, true},
		{`{"code":401,"msg":"who are you"}`, adapters.Auth, true},
		{`{"error":{"code":429,"message":"slow down"}}`, adapters.RateLimit, true},
		{"event: error\n" + events(`{"error":{"code":"tool_use_failed","failed_generation":"<f>"}}`), adapters.BadToolCall, false},
		{"event: error\n" + events("upstream died"), adapters.Unavailable, false},
		{`{"choices":null}`, adapters.Unavailable, false},
	} {
		same(t, failureOf(t, answering(t, chat, 200, c.body), ask(), c.kind).Unbilled, c.unbilled)
	}
	harmless := streaming(t, chat, `{"error":null,"base_resp":{"status_code":0},"choices":[{"delta":{"content":"error"}}]}`, finish("stop"))
	same(t, replyOf(t, harmless, ask()).Message.Text, "error")
}

func TestOnlyKnownFinishReasonsAreSuccesses(t *testing.T) {
	for reason, kind := range map[string]adapters.ErrorKind{
		"network_error": adapters.Unavailable, "insufficient_system_resource": adapters.Unavailable, "error": adapters.Unavailable,
		"model_context_window_exceeded": adapters.ContextLength, "MALFORMED_FUNCTION_CALL": adapters.BadToolCall, "bored": adapters.BadReply,
	} {
		holds(t, failureOf(t, streaming(t, chat, delta(`"content":"a"`), finish(reason), "[DONE]"), ask(), kind).Message, reason)
	}
	for _, reason := range []string{"end_turn", ""} {
		same(t, replyOf(t, streaming(t, chat, finish(reason), "[DONE]"), ask()).FinishReason, reason)
	}
}

func TestCutOffReplyIsBilledAndCarriesNoCalls(t *testing.T) {
	usage := &adapters.Usage{Input: 5, Output: 199}
	server := provider(t, scripted.Reply{Truncated: true, Usage: usage, ToolCalls: []adapters.ToolCall{{Name: "write", Arguments: `{"pa`}}})
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		reply := replyOf(t, modelAt(p, server.URL, ""), ask())
		same(t, reply.Truncated, true)
		same(t, reply.Message, adapters.Message{Role: adapters.Assistant})
		same(t, reply.Bill.Usage, usage)
	})
}

func TestWholeJSONFromARelayThatDoesNotStream(t *testing.T) {
	server := provider(t, scripted.Reply{Text: "whole", ToolCalls: []adapters.ToolCall{{ID: "a", Name: "read", Arguments: "{}"}}, Usage: &adapters.Usage{Input: 2, Output: 3}})
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		endpoint, req := adapters.Endpoint{BaseURL: server.URL}, ask()
		req.ExtraBody = map[string]any{"stream": false}
		if p == google {
			endpoint.Path = "/v1beta/models/{model}:generateContent"
		}
		reply := replyOf(t, wires[p](endpoint), req)
		same(t, []any{reply.Message.Text, reply.Message.ToolCalls, reply.Bill.Usage},
			[]any{"whole", []adapters.ToolCall{{ID: "a", Name: "read", Arguments: "{}"}}, adapters.Usage{Input: 2, Output: 3}})
	})
	list := `[{"candidates":[{"content":{"parts":[{"text":"a"}]}}]},{"candidates":[{"content":{"parts":[{"text":"b"}]},"finishReason":"STOP"}]}]`
	same(t, replyOf(t, answering(t, google, 200, list), ask()).Message.Text, "ab")
}
