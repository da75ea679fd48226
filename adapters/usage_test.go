package adapters_test

import (
	"testing"

	"triad/adapters"
)

func billFor(t *testing.T, usage string) adapters.Bill {
	t.Helper()
	return replyOf(t, streaming(t, chat, delta(`"content":"a"`), finish("stop"), `{"usage":{`+usage+`}}`), ask()).Bill
}

func TestUsageIsFoundAnywhereAndNeverSummed(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":7,"completion_tokens":2}`
	for _, model := range []adapters.Model{
		streaming(t, chat, `{"choices":[{"finish_reason":"stop",`+usage+`}]}`),
		streaming(t, chat, finish("stop"), `{"x_groq":{`+usage+`}}`, `{"usage":null}`),
		streaming(t, chat, `{`+usage+`}`, finish("stop"), `{`+usage+`}`),
		streaming(t, google, `{"usageMetadata":{"promptTokenCount":7,"candidatesTokenCount":1}}`,
			`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":7,"candidatesTokenCount":1,"thoughtsTokenCount":1}}`),
		streaming(t, claude, `{"type":"message_start","message":{"usage":{"input_tokens":7,"output_tokens":1}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":0,"output_tokens":2}}`, `{"type":"message_stop"}`),
	} {
		same(t, replyOf(t, model, ask()).Bill.Usage, adapters.Usage{Input: 7, Output: 2})
	}
}

func TestCacheAndReasoningCountsAreMadeDisjoint(t *testing.T) {
	for fields, want := range map[string]adapters.Usage{
		`"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}`:      {Input: 10, CacheRead: 60, CacheWrite: 30, Output: 5},
		`"prompt_cache_hit_tokens":60,"prompt_tokens_details":{"cached_tokens":60}`: {Input: 40, CacheRead: 60, Output: 5},
		`"cached_tokens":60`:  {Input: 40, CacheRead: 60, Output: 5},
		`"cached_tokens":600`: {Input: 100, CacheRead: 600, Output: 5},
		`"prompt_tokens_details":{"cache_creation_input_tokens":30}`:            {Input: 70, CacheWrite: 30, Output: 5},
		`"total_tokens":109,"completion_tokens_details":{"reasoning_tokens":4}`: {Input: 100, Output: 9},
		`"total_tokens":105,"completion_tokens_details":{"reasoning_tokens":4}`: {Input: 100, Output: 5},
	} {
		same(t, billFor(t, `"prompt_tokens":100,"completion_tokens":5,`+fields).Usage, want)
	}
}

func TestProvidersOwnCostIsKeptWhenBelievable(t *testing.T) {
	for fields, want := range map[string]string{
		`"cost":8.725e-5`: "0.00008725", `"cost_in_usd_ticks":1721250`: "0.000172125", `"cost":10`: "10",
		`"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`: "2.1", `"cost":0.1,"is_byok":true`: "",
		`"cost":-1`: "", `"cost":0`: "", `"cost":1e300`: "", `"cost":"NaN"`: "", `"cost":{"total":1}`: "",
	} {
		same(t, billFor(t, fields).CostUSD, want)
	}
}

func TestSenselessUsageIsUnknownRatherThanCheap(t *testing.T) {
	for _, fields := range []string{
		``, `"prompt_tokens":9`, `"prompt_tokens":0,"completion_tokens":0`, `"prompt_tokens":-9,"completion_tokens":1`,
		`"prompt_tokens":9,"completion_tokens":1e30`, `"prompt_tokens":9,"completion_tokens":1,"cached_tokens":-5`,
		`"prompt_tokens":9,"completion_tokens":"many"`, `"prompt_tokens":9,"completion_tokens":1,"total_tokens":9223372036854775807,"cached_tokens":1e19`,
	} {
		same(t, billFor(t, fields).Usage, nil)
	}
	placeholderOnly := streaming(t, claude, `{"type":"message_start","message":{"usage":{"input_tokens":7,"output_tokens":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)
	same(t, replyOf(t, placeholderOnly, ask()).Bill.Usage, nil)
}
