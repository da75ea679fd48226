// Package scripted is a loopback provider whose replies come from a function. It speaks all four
// wires, chosen by the URL's path, and serves tests, benchmarks and the demo.
package scripted

import (
	"context"
	"net/http"
	"strings"
	"time"

	"triad/adapters"
)

// Request is a model call, decoded from whichever wire it came on.
type Request struct {
	Protocol      adapters.Protocol
	Model, System string
	Messages      []adapters.Message
	// Tools holds the names of the tools on offer.
	Tools     []string
	MaxTokens int
	Header    http.Header
	Body      []byte
	// Context ends when the client leaves or has its reply.
	Context context.Context
}

// Last returns the tool results and text of the last message.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return words(r.Messages[len(r.Messages)-1])
}

// Prompt returns the system prompt and every message.
func (r Request) Prompt() string {
	parts := []string{r.System}
	for _, m := range r.Messages {
		parts = append(parts, words(m))
	}
	return lines(parts...)
}

func words(m adapters.Message) string {
	var parts []string
	for _, result := range m.ToolResults {
		parts = append(parts, result.Text)
	}
	return lines(append(parts, m.Text)...)
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	var joined strings.Builder
	for _, part := range parts {
		if part != "" && joined.Len() > 0 {
			joined.WriteByte('\n')
		}
		joined.WriteString(part)
	}
	return joined.String()
}

// Reply is what the provider answers.
type Reply struct {
	Text string
	// ToolCalls get ids where they have none.
	ToolCalls []adapters.ToolCall
	// Usage defaults to a token for every four bytes, kept below the request's output cap.
	Usage *adapters.Usage
	// NoUsage reports no usage, Truncated stops at the output cap, and Drop ends the stream before
	// its terminal event.
	NoUsage, Truncated, Drop bool
	// Delay comes before the first byte, and ends early when the client leaves.
	Delay time.Duration
	// Status, when set, sends Body as it is in place of a model's reply.
	Status int
	Header http.Header
	Body   string
	// Namespace is the namespace of the tool calls on the Responses wire.
	Namespace string
}
