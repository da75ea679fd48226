package anthropic

import (
	"encoding/json"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

func TestASchemaLosesItsBoundsAndKeepsItsOrder(t *testing.T) {
	for schema, want := range map[string]string{
		`{"z": {"minItems": 2, "maxItems": 12, "type": "array"},
		  "maximum": {"type": "number", "minimum": -0.5, "maximum": 1e3}}`: `{"z":{"type":"array"},"maximum":{"type":"number"}}`,
		"{\"type\": \"string\",\r\n\"maxLength\": 9,\r\n\"title\": \"名\"}": `{"type":"string","title":"名"}`,
		`{"anyOf": [{"minimum": 1}, {"minimum": 1, "maximum": 2}]}`:        `{"anyOf":[{},{}]}`,
		`{"description": "a, \"minimum\": 1, b"}`:                          `{"description":"a, \"minimum\": 1, b"}`,
	} {
		body, err := New(adapters.Endpoint{BaseURL: "http://relay.example"}).Encode(adapters.Request{JSON: &adapters.JSONFormat{Schema: []byte(schema)}})
		if err != nil || !strings.Contains(string(body.JSON), `"schema":`+want+`,`) {
			t.Errorf("got %s, %v; want %s", body.JSON, err, want)
		}
	}
}

func TestOnlyAForeignTurnInTheLoopUnderWayCostsTheBudget(t *testing.T) {
	turns := map[rune]adapters.Message{
		'u': {Role: adapters.User}, 'r': {Role: adapters.User, ToolResults: []adapters.ToolResult{{}}},
		'f': {Role: adapters.Assistant}, 'o': {Role: adapters.Assistant, Replay: &adapters.Replay{}},
	}
	// The letters stand for the user, results, a foreign turn and the model's own.
	for history, thinks := range map[string]bool{"u": true, "uor": true, "ufr": false, "ufror": false, "ufrfuor": true} {
		req := adapters.Request{MaxTokens: adapters.LeastThinkingBudget + 1, Thinking: new(true), Quirks: adapters.Quirks{BudgetThinking: true}}
		for _, letter := range history {
			req.Messages = append(req.Messages, turns[letter])
		}
		if got := thinking(wire.Prepared{Request: req}); (got["budget_tokens"] == adapters.LeastThinkingBudget) != thinks {
			t.Errorf("%s: got %v", history, got)
		}
	}
}

func TestBlankTextIsNeverSent(t *testing.T) {
	got, _ := json.Marshal(messages(wire.Prepared{Request: adapters.Request{Cache: true, Messages: []adapters.Message{
		{Role: adapters.User, Text: " "},
		{Role: adapters.Assistant, Text: "\r\n", ToolCalls: []adapters.ToolCall{{ID: "a", Name: "read"}}},
		{Role: adapters.User, Text: "\n", ToolResults: []adapters.ToolResult{{CallID: "a", IsError: true}}},
	}}}))
	const want = `[{"content":[],"role":"user"},{"content":[{"id":"a","input":{},"name":"read","type":"tool_use"}],"role":"assistant"},` +
		`{"content":[{"cache_control":{"type":"ephemeral"},"is_error":true,"tool_use_id":"a","type":"tool_result"}],"role":"user"}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestDeltasGoToTheirOwnBlock(t *testing.T) {
	r := &reader{byIndex: map[int]*block{}}
	for _, frame := range []string{
		`{"type":"content_block_start","index":3,"content_block":{"type":"text","text":"你"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"read","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"a\""}}`,
		`{"type":"content_block_delta","index":3,"delta":{"text":"好"}}`,
		`{"type":"ping"}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":":1}"}}`,
	} {
		before := r.Content()
		if last, err := r.Read([]byte(frame)); last || err != nil || (r.Content() == before) != strings.Contains(frame, "ping") {
			t.Fatalf("%s: last %t, %v, and content from %d to %d", frame, last, err, before, r.Content())
		}
	}
	if turn := r.Turn(); turn.Complete || turn.Text != "你好" || len(turn.Calls) != 1 || turn.Calls[0].ID == "" || turn.Calls[0].Arguments != `{"a":1}` {
		t.Errorf("got %+v", turn)
	}
	if _, err := r.Read([]byte(`{"type":"content_block_delta","index":2,"delta":{"text":"lost"}}`)); err == nil {
		t.Error("a delta without a block was dropped in silence")
	}
}
