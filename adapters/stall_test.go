package adapters_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"triad/adapters"
)

// trickle sends an opening, and then a frame every few milliseconds: n of them and the ending or, for n < 0, without end.
func trickle(t *testing.T, protocol adapters.Protocol, opening, frame string, n int, ending string) adapters.Model {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, opening)
		for i := 0; i != n && r.Context().Err() == nil; i++ {
			_, _ = io.WriteString(w, frame)
			w.(http.Flusher).Flush()
			time.Sleep(20 * time.Millisecond)
		}
		_, _ = io.WriteString(w, ending)
	})
	return wires[protocol](adapters.Endpoint{BaseURL: url, Silence: 300 * time.Millisecond})
}

func TestAStreamWithoutContentTimesOutButOneThatThinksDoesNot(t *testing.T) {
	t.Parallel()
	for protocol, c := range map[adapters.Protocol]struct{ opening, empty, thought, ending string }{
		chat: {"", events(delta(`"content":"","tool_calls":[{"index":0}]`)), events(delta(`"reasoning_content":"hm"`)), events(`{"choices":[{"finish_reason":"length"}]}`)},
		resp: {"", events(`{"type":"response.output_text.delta","delta":""}`), events(`{"type":"response.reasoning_summary_text.delta","delta":"hm"}`),
			events(`{"type":"response.completed","response":{}}`)},
		claude: {events(`{"type":"content_block_start","content_block":{"type":"thinking"}}`), events(`{"type":"ping"}`, `{"type":"content_block_delta","delta":{"thinking":""}}`),
			events(`{"type":"content_block_delta","delta":{"thinking":"hm"}}`), events(`{"type":"message_stop"}`)},
		google: {"", events(`{"candidates":[{"content":{"parts":[{"text":""}]}}]}`), events(`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true}]}}]}`),
			events(`{"candidates":[{"finishReason":"STOP"}]}`)},
	} {
		// The cases only wait, so they all run at once, whatever the number of processors.
		outcomes := map[string]chan error{}
		for name, frame := range map[string]string{"empty deltas": c.empty, "comments": ": keep-alive\n\n", "blank lines": "\n", "thoughts": c.thought} {
			model, outcome := trickle(t, protocol, c.opening, frame, map[bool]int{true: 170, false: -1}[name == "thoughts"], c.ending), make(chan error, 1)
			outcomes[name] = outcome
			go func() { _, err := try(t, model, ask()); outcome <- err }()
		}
		defer func() {
			for name, outcome := range outcomes {
				if err := <-outcome; (err == nil) != (name == "thoughts") || err != nil && !strings.Contains(err.Error(), "3s without content") {
					t.Errorf("%s, %s: %v", protocol, name, err)
				}
			}
		}()
	}
}
