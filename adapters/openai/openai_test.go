package openai

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// turnOf reads a stream of deltas, each given by its fields.
func turnOf(t *testing.T, deltas ...string) wire.Turn {
	t.Helper()
	r := newReader()
	for _, fields := range deltas {
		if _, err := r.Read([]byte(`{"choices":[{"delta":{` + fields + `}}]}`)); err != nil {
			t.Fatal(err)
		}
	}
	return r.Turn()
}

func expectCalls(t *testing.T, want []string, pieces ...string) {
	t.Helper()
	var deltas, calls []string
	for _, piece := range pieces {
		deltas = append(deltas, `"tool_calls":[`+piece+`]`)
	}
	ids := map[string]bool{"": true}
	for _, call := range turnOf(t, deltas...).Calls {
		if ids[call.ID] {
			t.Errorf("the id %q is empty or repeated", call.ID)
		}
		ids[call.ID], calls = true, append(calls, call.Name+call.Arguments)
	}
	if !slices.Equal(calls, want) {
		t.Errorf("%s: got %q", pieces, calls)
	}
}

func TestParallelCallsStayApartWhateverTheirIndex(t *testing.T) {
	for _, keys := range [][2]string{
		{`"id":"a"`, `"id":"b"`}, {`"id":"a","index":0`, `"id":"b","index":0`}, {`"index":0`, `"index":1`},
		{`"id":"a","index":0`, `"id":"a","index":1`}, {`"id":""`, `"id":null`},
	} {
		expectCalls(t, []string{"w[1]", `w{"n":2}`},
			`{`+keys[0]+`,"function":{"name":"w","arguments":"[1]"}}`, `{`+keys[1]+`,"function":{"name":"w","arguments":{"n":2}}}`)
	}
}

func TestEmptyIDOrNameContinuesACall(t *testing.T) {
	expectCalls(t, []string{"one[1,1]", "two[2]"},
		`{"id":"a","index":0,"function":{"name":"one","arguments":"[1"}}`, `{"id":"b","index":1,"function":{"name":"two","arguments":"[2"}}`,
		`{"id":"","index":0,"function":{"name":"","arguments":",1"}}`, `{"id":null,"function":{"name":null,"arguments":"]"}}`,
		`{"id":"a","index":0,"function":{"name":"one","arguments":"]"}}`)
}

func TestOnlyLeadingReasoningIsStrippedFromContent(t *testing.T) {
	stripped := map[string]string{
		"<think>plan</think>\n\nanswer": "answer", "\n<think>never closed": "", "plan\n</think>\nanswer": "answer", "plan.</think>answer": "answer",
		"<think>想</think>\r\n  答": "  答",
	}
	for _, kept := range []string{"use <think>a</think> tags", `text.split("</think>")`, "the </think> tag", "```\n</think>\n```"} {
		stripped[kept] = kept
	}
	for raw, want := range stripped {
		if got := turnOf(t, `"content":`+strconv.Quote(raw[:4]), `"content":`+strconv.Quote(raw[4:])).Text; got != want {
			t.Errorf("%q: got %q", raw, got)
		}
	}
	for want, deltas := range map[string][]string{
		"answer":     {`"content":[{"type":"thinking","thinking":[{"type":"text","text":"plan"}]}]`, `"content":[{"type":"text","text":"answer"}]`, `"content":null`},
		"a</think>b": {`"reasoning_content":"plan"`, `"content":"a</think>b"`},
	} {
		if got := turnOf(t, deltas...).Text; got != want {
			t.Errorf("%s: got %q", deltas, got)
		}
	}
}

func TestThinkingSwitchFollowsTheVendorAndAlwaysStreams(t *testing.T) {
	for vendor, fields := range map[string][2]string{
		"dashscope":  {`"enable_thinking":false`, `"enable_thinking":true`},
		"deepseek":   {`"thinking":{"type":"disabled"}`, `"thinking":{"type":"enabled"}`},
		"ollama":     {`"reasoning_effort":"none"`, `"reasoning_effort":"medium"`},
		"xai":        {`"reasoning_effort":"none"`, `"reasoning_effort":"high"`},
		"custom":     {`"chat_template_kwargs":{"enable_thinking":false}`, `"chat_template_kwargs":{"enable_thinking":true}`},
		"openrouter": {`"reasoning":{"enabled":false}`, `"reasoning":{"enabled":true}`},
	} {
		for i, req := range []adapters.Request{{Thinking: new(false), Effort: "low"}, {Thinking: new(true)}} {
			body, err := New(adapters.Endpoint{BaseURL: "http://relay.example", Vendor: vendor}).Encode(req)
			if text := string(body.JSON); err != nil || !strings.Contains(text, fields[i]) || !strings.Contains(text, `"stream":true`) || strings.Contains(text, "low") {
				t.Errorf("%s: got %s, %v", vendor, text, err)
			}
		}
	}
}

func TestResultsComeBeforeTheUsersOwnWords(t *testing.T) {
	results := []adapters.ToolResult{{CallID: "a"}}
	const result = `{"content":"","role":"tool","tool_call_id":"a"}`
	for want, m := range map[string]adapters.Message{
		`[{"content":"","role":"user"}]`:                 {},
		`[` + result + `]`:                               {ToolResults: results},
		`[` + result + `,{"content":"看","role":"user"}]`: {ToolResults: results, Text: "看"},
	} {
		if got, _ := json.Marshal(dialect{}.messages(wire.Prepared{Request: adapters.Request{Messages: []adapters.Message{m}}})); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
