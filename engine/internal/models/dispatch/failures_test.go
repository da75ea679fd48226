package dispatch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/fault"
)

var (
	chat, responding = []adapters.Protocol{adapters.OpenAI}, []adapters.Protocol{adapters.Responses}
	claude, google   = []adapters.Protocol{adapters.Anthropic}, []adapters.Protocol{adapters.Gemini}
	bothOpenAI       = slices.Concat(chat, responding)
	// everyWire is for a failure that a relay can pass on, whatever wire it speaks.
	everyWire = slices.Concat(bothOpenAI, claude, google)
)

// outcome is what a call comes to when its vendor fails in one way every time.
type outcome struct {
	kind     adapters.ErrorKind
	requests int
	// dollars is the charge, where a request's whole hold is 4.
	dollars string
	paused  bool
}

// The outcomes that many failures share.
func refusedAtOnce(kind adapters.ErrorKind) outcome { return outcome{kind, 1, "0", false} }

var (
	waitedOut   = outcome{adapters.Unavailable, 7, "0", false}
	mayBeBilled = outcome{adapters.Unavailable, 4, "16", false}
	rateLimited = outcome{adapters.RateLimit, 4, "0", true}
	usedUp      = outcome{adapters.OutOfMoney, 1, "0", true}
)

func status(code int, body string) scripted.Reply { return scripted.Reply{Status: code, Body: body} }

func worded(code int, message string) scripted.Reply {
	return status(code, `{"error":{"message":`+strconv.Quote(message)+`}}`)
}

func coded(code int, name string) scripted.Reply {
	return status(code, `{"error":{"code":"`+name+`","message":"no"}}`)
}

func after(seconds string, reply scripted.Reply) scripted.Reply {
	reply.Header = http.Header{"Retry-After": {seconds}}
	return reply
}

func stream(frames ...string) scripted.Reply {
	return status(200, "data: "+strings.Join(frames, "\n\ndata: ")+"\n\n")
}

func errorEvent(code string) string {
	return `{"type":"error","error":{"code":"` + code + `","message":"no"}}`
}

func finished(reason string) scripted.Reply {
	return stream(`{"choices":[{"delta":{"content":"a"},"finish_reason":"` + reason + `"}],"usage":{"prompt_tokens":9,"completion_tokens":500}}`)
}

func geminiFinished(reason string) scripted.Reply {
	return stream(`{"candidates":[{"content":{},"finishReason":"` + reason + `"}],"usageMetadata":{"promptTokenCount":9,"thoughtsTokenCount":500}}`)
}

func quota(id, limit string) scripted.Reply {
	return status(429, `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota.\n* Quota exceeded for metric: `+
		`free_tier_requests, limit: `+limit+`, model: m","details":[{"violations":[{"quotaId":"`+id+`"}]},{"retryDelay":"7s"}]}}`)
}

func perMinute(requested int) scripted.Reply {
	return status(413, fmt.Sprintf(`{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 3000, Requested %d, `+
		`please reduce your message size","type":"tokens","code":"rate_limit_exceeded"}}`, requested))
}

func affords(tokens int) scripted.Reply {
	return worded(402, fmt.Sprintf("This request requires more credits, or fewer max_tokens. You requested up to 4000 tokens, but can only afford %d.", tokens))
}

var failures = []struct {
	name  string
	wires []adapters.Protocol
	reply scripted.Reply
	want  outcome
}{
	{"a bad key", everyWire, worded(401, "no"), refusedAtOnce(adapters.Auth)},
	{"Gemini's bad key", everyWire, worded(400, "API key not valid."), refusedAtOnce(adapters.Auth)},

	{"OpenAI's empty account", everyWire, after("3", coded(429, "insufficient_quota")), refusedAtOnce(adapters.OutOfMoney)},
	{"an empty account in a stream", everyWire, stream(errorEvent("insufficient_quota")), refusedAtOnce(adapters.OutOfMoney)},
	{"DeepSeek's empty account", everyWire, worded(402, "Insufficient Balance"), refusedAtOnce(adapters.OutOfMoney)},
	{"Zhipu's empty account", everyWire, coded(429, "1113"), refusedAtOnce(adapters.OutOfMoney)},
	{"Moonshot's empty account", everyWire, worded(429, "suspended due to insufficient balance"), refusedAtOnce(adapters.OutOfMoney)},
	{"DashScope's empty account", everyWire, coded(400, "Arrearage"), refusedAtOnce(adapters.OutOfMoney)},
	{"Ark's empty account", everyWire, coded(403, "AccountOverdueError"), refusedAtOnce(adapters.OutOfMoney)},
	{"MiniMax's empty account", everyWire, status(200, `{"base_resp":{"status_code":1008,"status_msg":"no"}}`), refusedAtOnce(adapters.OutOfMoney)},
	{"OpenRouter's credit for no useful answer", everyWire, affords(40), refusedAtOnce(adapters.OutOfMoney)},
	{"Anthropic's usage limit", everyWire, worded(400, "You have reached your specified API usage limits. You will regain access on 2999-01-01 at 00:00 UTC."), usedUp},
	{"Anthropic's tier limit", everyWire, status(429, `{"error":{"type":"rate_limit_error","message":"You have reached your API usage limits. You will regain access on 2999-01-01."}}`), usedUp},
	{"a usage limit with no end", everyWire, worded(400, "You have reached your specified workspace API usage limits."), refusedAtOnce(adapters.OutOfMoney)},
	{"Z.ai's usage limit", everyWire, status(429, `{"error":{"code":"1308","message":"Usage limit reached for 5 hour. Your limit will reset at 2999-01-01 05:38:28"}}`), usedUp},
	{"Zhipu's weekly limit", everyWire, status(429, `{"error":{"code":"1310","message":"您的限额将在 2999-01-01 05:38:28 重置"}}`), usedUp},
	{"a free key's quota of zero", everyWire, quota("RequestsPerDayPerModel-FreeTier", "0"), refusedAtOnce(adapters.NoAccess)},

	{"a rate limit", everyWire, after("2", worded(429, "slow down")), rateLimited},
	{"a long rate limit", everyWire, after("3600", worded(429, "slow down")), outcome{adapters.RateLimit, 1, "0", true}},
	{"Gemini's minute", everyWire, quota("RequestsPerMinute", "10"), rateLimited},
	{"Groq's minute", everyWire, worded(429, "on tokens per minute (TPM): Limit 6000, Used 5034, Requested 4443. Please try again in 4.77s."), rateLimited},
	{"OpenRouter's credit in use", everyWire, after("2", worded(402, "in flight")), rateLimited},
	{"a rate limit in a stream", everyWire, stream(errorEvent("rate_limit_exceeded")), rateLimited},
	{"a failed response's rate limit", responding, stream(`{"type":"response.created"}`, `{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}`), rateLimited},

	{"an overload", everyWire, worded(503, "busy"), waitedOut},
	{"an overload that names a short delay", everyWire, after("1", worded(503, "busy")), waitedOut},
	{"an overload that names a long delay", everyWire, after("30", worded(503, "busy")), outcome{adapters.Unavailable, 4, "0", false}},
	{"Anthropic's overload", everyWire, worded(529, "busy"), waitedOut},
	{"a gateway's page for an overload", everyWire, status(503, "<html>busy</html>"), waitedOut},
	{"an overload in a stream", everyWire, stream(errorEvent("server_is_overloaded")), waitedOut},
	{"an overload after output", chat, stream(`{"choices":[{"delta":{"content":"a"}}]}`, errorEvent("server_is_overloaded")), mayBeBilled},
	{"an overload after reasoning began", responding, stream(`{"type":"response.output_item.added","item":{"type":"reasoning"}}`, errorEvent("server_is_overloaded")), mayBeBilled},
	{"an overload after the counts", claude, stream(`{"type":"message_start","message":{"usage":{"input_tokens":9,"output_tokens":1}}}`, errorEvent("overloaded_error")),
		outcome{adapters.Unavailable, 4, "0.004", false}},
	{"a server fault", everyWire, worded(500, "oops"), outcome{adapters.Unavailable, 4, "0", false}},
	{"a server fault in a stream", everyWire, stream(errorEvent("server_error")), mayBeBilled},
	{"a bad gateway", everyWire, worded(502, "no"), mayBeBilled},
	{"a gateway's time-out", everyWire, worded(504, "no"), outcome{adapters.Timeout, 2, "8", false}},
	{"an empty reply", everyWire, status(200, ""), mayBeBilled},
	{"a cut stream", everyWire, scripted.Reply{Text: "half", Drop: true, NoUsage: true}, mayBeBilled},
	{"a web page", everyWire, status(200, "<html><title>Log in</title>"), refusedAtOnce(adapters.BadReply)},

	{"Z.ai's network error", chat, finished("network_error"), outcome{adapters.Unavailable, 4, "2", false}},
	{"DeepSeek's lack of resources", chat, finished("insufficient_system_resource"), outcome{adapters.Unavailable, 4, "2", false}},
	{"Gemini's malformed response", google, geminiFinished("MALFORMED_RESPONSE"), outcome{adapters.Unavailable, 4, "2", false}},
	{"Gemini's malformed call", google, geminiFinished("MALFORMED_FUNCTION_CALL"), outcome{adapters.BadToolCall, 1, "0.5", false}},
	{"Groq's malformed call", chat, stream(errorEvent("tool_use_failed")), outcome{adapters.BadToolCall, 1, "4", false}},
	{"an unknown finish", chat, finished("odd"), outcome{adapters.BadReply, 1, "0.5", false}},

	{"DeepSeek's filter", everyWire, worded(400, "Content Exists Risk"), refusedAtOnce(adapters.Blocked)},
	{"Zhipu's filter", everyWire, coded(400, "1301"), refusedAtOnce(adapters.Blocked)},
	{"DashScope's filter", everyWire, coded(400, "data_inspection_failed"), refusedAtOnce(adapters.Blocked)},
	{"Azure's filter", bothOpenAI, coded(400, "content_filter"), refusedAtOnce(adapters.Blocked)},
	{"OpenAI's cyber policy", bothOpenAI, stream(errorEvent("cyber_policy")), refusedAtOnce(adapters.Blocked)},
	{"OpenAI's bio policy", bothOpenAI, stream(`{"type":"error","code":"bio_policy","message":"no"}`), refusedAtOnce(adapters.Blocked)},
	{"a reply that is withheld", chat, finished("sensitive"), outcome{adapters.Blocked, 1, "0.5", false}},
	{"Gemini's filter", google, geminiFinished("SAFETY"), outcome{adapters.Blocked, 1, "0.5", false}},
	{"Anthropic's refusal", claude, stream(`{"type":"message_delta","delta":{"stop_reason":"refusal"},"usage":{"input_tokens":9,"output_tokens":500}}`, `{"type":"message_stop"}`),
		outcome{adapters.Blocked, 1, "0.5", false}},

	{"a long prompt", everyWire, coded(400, "context_length_exceeded"), refusedAtOnce(adapters.ContextLength)},
	{"a long prompt in a stream", everyWire, stream(errorEvent("context_length_exceeded")), refusedAtOnce(adapters.ContextLength)},
	{"a prompt longer than Groq's minute", everyWire, perMinute(6900), refusedAtOnce(adapters.ContextLength)},
	{"an unknown model", everyWire, status(404, ""), refusedAtOnce(adapters.NotFound)},
	{"Groq's retired model", everyWire, coded(400, "model_decommissioned"), refusedAtOnce(adapters.NotFound)},
	{"DeepSeek's unknown model", everyWire, worded(400, "Model Not Exist"), refusedAtOnce(adapters.NotFound)},
	{"OpenRouter's unknown model", everyWire, worded(400, "m is not a valid model ID"), refusedAtOnce(adapters.NotFound)},
	{"no tools", everyWire, worded(400, "m does not support tools"), refusedAtOnce(adapters.NoTools)},
	{"no vision", everyWire, worded(400, "unknown variant image_url, expected text"), refusedAtOnce(adapters.NoVision)},
	{"tools on the wrong wire", chat, worded(400, "To use function tools, use /v1/responses or set reasoning_effort to 'none'."), refusedAtOnce(adapters.BadRequest)},
}

// wireWorld has a model of each name on every wire, with the id NAME@PROTOCOL.
func wireWorld(t *testing.T, names ...string) *world {
	file := "settings: {runBudget: 0, dailyBudget: 0, maxOutputTokens: 4000}\nendpoints: [{id: e, baseUrl: \"$URL\"}]\nmodels:\n"
	for protocol := range wires {
		for _, name := range names {
			file += fmt.Sprintf("- {id: %s@%s, endpoint: e, model: %[1]s, protocol: %[2]s, inputPrice: 0, outputPrice: 1000}\n", name, protocol)
		}
	}
	return newWorld(t, file)
}

func TestEveryKnownFailureHasItsClassItsRetriesAndItsCharge(t *testing.T) {
	t.Parallel()
	w := wireWorld(t, "m")
	w.equal(len(everyWire), len(wires))
	for _, c := range failures {
		for _, protocol := range c.wires {
			w.answers(always(c.reply))
			r := w.start("")
			_, err := r.do(Call{ModelID: "m@" + string(protocol)})
			pause, paused := errors.AsType[*Pause](err)
			got := outcome{adapters.ErrorKind(fault.KindOf(err)), len(strings.Fields(r.sent())), r.totals().Amount.String(), paused && pause.RetryAt.After(time.Now())}
			if got != c.want {
				t.Errorf("%s on %s: got %+v, want %+v: %v", c.name, protocol, got, c.want, err)
			}
		}
	}
}

// TestEveryKnownRefusalOfAParameterIsMendedAtNoCost has the vendor refuse for as long as the body holds the culprit.
func TestEveryKnownRefusalOfAParameterIsMendedAtNoCost(t *testing.T) {
	t.Parallel()
	cases := []struct {
		wires   []adapters.Protocol
		culprit string
		reply   scripted.Reply
		// again says that the next call is refused too, since the cause is not the model's.
		again bool
	}{
		{chat, `"max_tokens"`, worded(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."), false},
		{everyWire, `:4000`, worded(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 2048]"), false},
		{everyWire, `"temperature"`, worded(400, "invalid temperature: only 1 is allowed for this model"), false},
		{bothOpenAI, `"json_schema"`, worded(400, "This response_format type is unavailable now"), false},
		{chat, `"stream_options"`, status(422, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`), false},
		{responding, `"store"`, worded(400, "property 'store' is unsupported"), false},
		{claude, `"adaptive"`, worded(400, "adaptive thinking is not supported on this model"), false},
		{claude, `"cache_control"`, worded(400, "A maximum of 4 blocks with cache_control may be provided. Found 5."), false},
		{google, `"responseJsonSchema"`, worded(400, `Unknown name "responseJsonSchema": Cannot find field.`), false},
		{slices.Concat(bothOpenAI, claude), `:4000`, perMinute(4300), true},
		{everyWire, `:4000`, affords(1200), true},
		{everyWire, `:4000`, worded(400, "This model's maximum context length is 4096 tokens, and your request has 1000 input tokens"), true},
	}
	var names []string
	for i := range cases {
		names = append(names, fmt.Sprint("m", i))
	}
	w := wireWorld(t, names...)
	for i, c := range cases {
		w.answers(func(request scripted.Request) scripted.Reply {
			if strings.Contains(string(request.Body), c.culprit) {
				return c.reply
			}
			return scripted.Reply{Text: "fine", Usage: &adapters.Usage{Input: 9, Output: 500}}
		})
		for _, protocol := range c.wires {
			r := w.start("")
			request := adapters.Request{Cache: true, JSON: &adapters.JSONFormat{Name: "a", Schema: json.RawMessage(`{"type":"object"}`)}, Temperature: new(0.2)}
			if c.culprit == `"adaptive"` {
				request.Thinking, request.Temperature = new(true), nil
			}
			call := Call{ModelID: names[i] + "@" + string(protocol), Request: request}
			_, first := r.do(call)
			_, second := r.do(call)
			want := map[bool]int{false: 3, true: 4}[c.again]
			if sent := r.sent(); cmp.Or(first, second) != nil || len(strings.Fields(sent)) != want || r.totals().Amount.String() != "1" {
				t.Errorf("%s on %s: sent %s for %s: %v", c.reply.Body, protocol, sent, r.totals().Amount, cmp.Or(first, second))
			}
		}
	}
}

func TestALoweredCapIsTheOneThatTheAccountAllows(t *testing.T) {
	t.Parallel()
	w := wireWorld(t, "m")
	for want, refusal := range map[string]scripted.Reply{"m:4000 m:2700": perMinute(4300), "m:4000 m:1200": affords(1200)} {
		w.answers(func(request scripted.Request) scripted.Reply {
			if request.MaxTokens == 4000 {
				return refusal
			}
			return scripted.Reply{Text: "fine"}
		})
		r := w.start("")
		w.holds(r.ask(Call{ModelID: "m@openai", Request: adapters.Request{Messages: user(`{"max_tokens":9}`)}}).Warnings, "output cap was lowered")
		w.equal(r.sent(), want)
	}
}

func TestAUsageLimitPausesUntilTheVendorsTimeUnlessThereIsAFallback(t *testing.T) {
	t.Parallel()
	w, lifts := newWorld(t, plain), time.Now().Add(5*time.Hour).Truncate(time.Minute)
	for _, message := range []string{
		"You have reached your specified API usage limits. You will regain access on " + lifts.UTC().Format("2006-01-02 at 15:04 UTC."),
		"Usage limit reached for 5 hour. Your limit will reset at " + lifts.In(time.FixedZone("", 8*3600)).Format(time.DateTime),
	} {
		w.answers(func(request scripted.Request) scripted.Reply {
			return map[string]scripted.Reply{"m": worded(429, message), "spare": {Text: "fine"}}[request.Model]
		})
		_, err := w.start("").do(Call{ModelID: "m"})
		if pause, ok := errors.AsType[*Pause](err); !ok || !pause.RetryAt.Truncate(time.Minute).Equal(lifts) {
			t.Errorf("got %v, want a pause until %s", err, lifts)
		}
		w.equal(w.start("").ask(Call{ModelID: "m", FallbackID: "spare"}).FallbackFrom, "m")
	}
}

func TestAnOverloadIsWaitedOutForAMinuteOnlyByTheLastModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	w.answers(always(worded(503, "busy")))
	r := w.start("")
	_, err := r.do(Call{ModelID: "m", FallbackID: "spare"})
	w.holds(err, "it was the fallback for")
	w.equal(r.sent(), strings.Repeat("m:8192 ", 4)+strings.TrimSpace(strings.Repeat("spare:8192 ", 7)))
	if waited := time.Duration(w.time.elapsed.Load()); waited < 55*time.Second || waited > 75*time.Second {
		t.Errorf("waited %s", waited)
	}
}

func TestARefusedKeyNamesTheVendorsOtherService(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `endpoints: [{id: moonshot, preset: moonshot, baseUrl: "$URL"}, {id: zai, preset: zai, baseUrl: "$URL"}]`)
	w.answers(always(worded(401, "Invalid Authentication")))
	_, err := w.start("").do(Call{ModelID: "kimi-k3"})
	w.holds(err, "triad key set moonshot`", "api.moonshot.ai", "triad key set moonshot-intl", "MOONSHOT_INTL_API_KEY")
	w.answers(always(coded(429, "1113")))
	_, err = w.start("").do(Call{ModelID: "glm-5.2"})
	w.holds(err, "triad key set zai-metered")
}
