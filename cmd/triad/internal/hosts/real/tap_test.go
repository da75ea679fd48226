//go:build hosts

package real_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// tap stands between triad and Ollama, and reads each reply without triad's adapters.
type tap struct {
	*httptest.Server
	mu      sync.Mutex
	replies []tapped
}

type tapped struct {
	text          string
	input, output int64
}

func startTap(t *testing.T, address string) *tap {
	tap := &tap{}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
			return nil
		}
		defer response.Body.Close()
		stream, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		response.Body = io.NopCloser(bytes.NewReader(stream))
		tap.mu.Lock()
		defer tap.mu.Unlock()
		tap.replies = append(tap.replies, readStream(string(stream)))
		return nil
	}
	tap.Server = httptest.NewServer(proxy)
	t.Cleanup(tap.Close)
	return tap
}

// take returns the replies since it was last called.
func (t *tap) take() (replies []tapped) {
	t.mu.Lock()
	defer t.mu.Unlock()
	replies, t.replies = t.replies, nil
	return replies
}

type counts struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// readStream joins the text of any of the three wires. The last counts are the true ones.
func readStream(stream string) (reply tapped) {
	for line := range strings.Lines(stream) {
		var event struct {
			Type     string
			Choices  []struct{ Delta struct{ Content string } }
			Delta    any
			Usage    *counts
			Response struct{ Usage *counts }
		}
		if data, ok := strings.CutPrefix(line, "data:"); !ok || json.Unmarshal([]byte(data), &event) != nil {
			continue
		}
		for _, choice := range event.Choices {
			reply.text += choice.Delta.Content
		}
		if block, ok := event.Delta.(map[string]any); ok {
			event.Delta = block["text"]
		}
		if text, ok := event.Delta.(string); ok {
			reply.text += text
		}
		for _, usage := range []*counts{event.Usage, event.Response.Usage} {
			if usage != nil {
				reply.input, reply.output = usage.Prompt+usage.Input, usage.Completion+usage.Output
			}
		}
	}
	return reply
}
