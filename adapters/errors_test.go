package adapters_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestEmptyAccountIsKnownByItsBodyWhateverTheStatus(t *testing.T) {
	const zhipu = `{"error":{"type":"rate_limit_error","code":"1113","message":"请充值。"}}`
	for body, status := range map[string]int{
		`{"error":{"type":"insufficient_quota"}}`: 429, zhipu: 429, refusal("suspended due to insufficient balance"): 429, ``: 402,
		`{"error":{"code":"Arrearage"}}`: 400, `{"error":{"code":"AccountOverdueError"}}`: 403,
		`{"error":{"type":"permission_error","message":"You've reached your usage limit for this billing cycle."}}`: 403,
	} {
		same(t, failureOf(t, answering(t, chat, status, body), ask(), adapters.OutOfMoney).Retryable, false)
	}
	holds(t, failureOf(t, answering(t, chat, 429, zhipu), ask(), adapters.OutOfMoney).Message, "请充值", "/api/coding/paas/v4")
	held := provider(t, scripted.Reply{Status: 402, Header: http.Header{"Retry-After": {"2"}}})
	same(t, failureOf(t, modelAt(chat, held.URL, ""), ask(), adapters.RateLimit).RetryAfter, 2*time.Second)
}

func TestEveryEnvelopeYieldsTheVendorsWords(t *testing.T) {
	for _, body := range []string{
		`[{"error":{"code":400,"message":"the cause"}}]`, `{"code":20015,"message":"the cause","data":null}`, `{"detail":"the cause"}`,
		`{"message":{"detail":[{"msg":"the cause"}]}}`, `{"error":"the cause"}`, `the cause`, `{"odd":"the cause"}`,
		`{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"the cause\"}}"}}}`,
	} {
		holds(t, failureOf(t, answering(t, chat, 400, body), ask(), adapters.BadRequest).Message, "the cause")
	}
	empty := failureOf(t, answering(t, chat, 404, ""), ask(), adapters.NotFound)
	holds(t, empty.Error(), "/v1/chat/completions answered 404", "baseUrl")
}

func TestMessagesAreBoundedAndHoldNoSecret(t *testing.T) {
	const key, token, query = "sk-0123456789", "relay-token-42", "query-secret-7"
	server := provider(t, scripted.Reply{Status: 401, Body: `{"error":{"message":"ollama \u001b[2J ` +
		strings.Repeat(`sk-0123456\u00378\u0039 `+token+" "+query+" ", 500) + `"}}`})
	endpoint := adapters.Endpoint{BaseURL: server.URL + "?key=" + query, Key: key, Headers: map[string]string{"X-Relay": "Bearer " + token}}
	failure := failureOf(t, wires[chat](endpoint), ask(), adapters.Auth)
	text := failure.Error()
	lacks(t, text, "sk-0", "relay-t", "query-s", "\x1b")
	if len(text) > 1000 {
		t.Errorf("the message has %d bytes", len(text))
	}
	// A short key may be an ordinary word, so it goes only from a refusal of the key.
	endpoint.Key = "ollama"
	lacks(t, failureOf(t, wires[chat](endpoint), ask(), adapters.Auth).Message, "ollama")
	endpoint.BaseURL = provider(t, scripted.Reply{Status: 400, Body: `{"error":{"message":"update ollama"}}`}).URL
	holds(t, failureOf(t, wires[chat](endpoint), ask(), adapters.BadRequest).Message, "update ollama")
}

func TestHTMLIsReportedAndRetriedOnlyOn5xx(t *testing.T) {
	const page = "\n<!doctype html><title>New &amp; API</title>"
	wrongURL := failureOf(t, answering(t, chat, 200, page), ask(), adapters.BadReply)
	holds(t, wrongURL.Error(), "New & API", "/v1", "answered 200")
	down := failureOf(t, answering(t, chat, 503, page), ask(), adapters.Unavailable)
	gaveUp := failureOf(t, answering(t, chat, 504, page), ask(), adapters.Timeout)
	same(t, []bool{wrongURL.Retryable, wrongURL.Unbilled, down.Retryable, down.Unbilled, gaveUp.Unbilled}, []bool{false, true, true, true, false})

	mislabelled := provider(t, scripted.Reply{Status: 200, Header: http.Header{"Content-Type": {"application/json"}}, Body: events(finish("stop"))})
	same(t, replyOf(t, modelAt(chat, mislabelled.URL, ""), ask()).FinishReason, "stop")
}

func TestFilteredContentIsBlockedAndNeverAnEmptySuccess(t *testing.T) {
	for words, model := range map[string]adapters.Model{
		"Content Exists Risk":  answering(t, chat, 400, refusal("Content Exists Risk")),
		"1301":                 answering(t, chat, 400, `{"error":{"code":"1301"}}`),
		"DataInspectionFailed": answering(t, chat, 400, refusal("<400> InternalError.Algo.DataInspectionFailed")),
		"sensitive":            streaming(t, chat, finish("sensitive")),
		"I cannot":             streaming(t, chat, delta(`"refusal":"I cannot"`), finish("stop")),
		"refusal":              streaming(t, claude, `{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, `{"type":"message_stop"}`),
		"OTHER":                streaming(t, google, `{"promptFeedback":{"blockReason":"OTHER"}}`),
		"content_filter":       streaming(t, resp, `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`),
	} {
		failure := failureOf(t, model, ask(), adapters.Blocked)
		holds(t, failure.Message, words)
		same(t, failure.Retryable, false)
	}
}
