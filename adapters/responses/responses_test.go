package responses

import (
	"encoding/json"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

func turnOf(t *testing.T, frames ...string) wire.Turn {
	t.Helper()
	var r reader
	for _, frame := range frames {
		if _, err := r.Read([]byte(frame)); err != nil {
			t.Fatal(err)
		}
	}
	return r.Turn()
}

func completed(items string) string {
	return `{"type":"response.completed","response":{"output":[` + items + `]}}`
}

func TestTheAnswerIsReadOnceWhereverARelayPutsIt(t *testing.T) {
	const (
		message = `{"type":"message","content":[{"text":"你"},{"text":"好"}]}`
		delta   = `{"type":"response.output_text.delta","delta":"你好"}`
		done    = `{"type":"response.output_item.done","item":` + message + `}`
	)
	for name, c := range map[string]struct {
		frames       []string
		text, finish string
		replayed     bool
	}{
		"everywhere":         {[]string{delta, done, completed(message)}, "你好", "completed", true},
		"item by item":       {[]string{done, completed("")}, "你好", "completed", true},
		"in deltas alone":    {[]string{delta, completed(`{"type":"reasoning","encrypted_content":"x"}`)}, "你好", "completed", false},
		"beside an odd item": {[]string{completed(`{"type":"search","arguments":{},"content":"x"},` + message)}, "你好", "completed", true},
		"without an end":     {[]string{delta, done}, "", "", false},
		"refused":            {[]string{completed(`{"type":"message","content":[{"refusal":"no"}]}`)}, "", "refusal", true},
		"failed":             {[]string{delta, `{"type":"response.failed","response":{}}`}, "你好", "failed", false},
	} {
		turn := turnOf(t, c.frames...)
		if turn.Text != c.text || turn.Finish != c.finish || turn.Complete != (c.finish != "") || (turn.Replay != nil) != c.replayed || !turn.Wrote {
			t.Errorf("%s: got %+v", name, turn)
		}
	}
}

func TestACallWithoutAnIDIsReplayedUnderTheOneItGets(t *testing.T) {
	turn := turnOf(t, completed(`{"type":"function_call","name":"read","arguments":"{}"}`))
	if replay, _ := json.Marshal(turn.Replay); turn.Calls[0].ID == "" || !strings.Contains(string(replay), `"call_id":"`+turn.Calls[0].ID+`"`) {
		t.Errorf("%+v goes back as %s", turn.Calls, replay)
	}
}

func TestWhatTheAPIWouldRefuseIsAvoided(t *testing.T) {
	for want, req := range map[string]adapters.Request{
		`"input":[{"content":"Answer with one JSON object and nothing else.","role":"system"}],"instructions":"brief"`: {System: "brief", JSON: &adapters.JSONFormat{}},
		`"format":{"name":"answer","schema":{},"strict":false`:                                                         {JSON: &adapters.JSONFormat{Schema: []byte("{}")}},
		`"parameters":{"type":"object","properties":{}},"strict":false`:                                                {Tools: []adapters.Tool{{Name: "list"}}},
		`"input":[{"call_id":"a","output":"","type":"function_call_output"}]`:                                          {Messages: []adapters.Message{{ToolResults: []adapters.ToolResult{{CallID: "a"}}}}},
	} {
		if body, err := New(adapters.Endpoint{BaseURL: "http://relay.example"}).Encode(req); err != nil || !strings.Contains(string(body.JSON), want) {
			t.Errorf("got %s, %v; want %s", body.JSON, err, want)
		}
	}
}
