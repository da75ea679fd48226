// Package scripted is a loopback provider whose replies come from a function. It speaks all four
// wires, chosen by the URL's path, and serves tests, benchmarks and the demo.
package scripted

import (
	"context"
	"encoding/base64"
	"encoding/json"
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

// content is a string or a list of parts, as on the two OpenAI wires and Anthropic's.
type content []part

type part struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	ImageURL             json.RawMessage `json:"image_url"`
	Source               struct {
		MediaType string `json:"media_type"`
		Data      []byte
	}
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) text() string {
	var texts []string
	for _, p := range c {
		texts = append(texts, p.Text)
	}
	return lines(texts...)
}

func (c content) message(role string) adapters.Message {
	m := adapters.Message{Role: adapters.Role(role), Text: c.text()}
	for _, p := range c {
		switch p.Type {
		case "image":
			m.Images = append(m.Images, adapters.Image{MediaType: p.Source.MediaType, Data: p.Source.Data})
		case "image_url", "input_image":
			m.Images = append(m.Images, dataURL(p.ImageURL))
		case "tool_use":
			m.ToolCalls = append(m.ToolCalls, adapters.ToolCall{ID: p.ID, Name: p.Name, Arguments: string(p.Input)})
		case "tool_result":
			result := adapters.ToolResult{CallID: p.ToolUseID, Text: p.Content.text(), IsError: p.IsError}
			m.ToolResults = append(m.ToolResults, result)
		}
	}
	return m
}

// dataURL decodes an image given as a URL or as an object that holds one. Any other image is empty.
func dataURL(raw json.RawMessage) adapters.Image {
	var image struct{ URL string }
	if err := json.Unmarshal(raw, &image); err != nil {
		_ = json.Unmarshal(raw, &image.URL)
	}
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(image.URL, "data:"), ";base64,")
	data, _ := base64.StdEncoding.DecodeString(encoded)
	return adapters.Image{MediaType: mediaType, Data: data}
}

// add appends a message. The OpenAI wires spread one turn over several entries, which are joined again.
func (r *Request) add(m adapters.Message) {
	if m.Role == "system" || m.Role == "developer" {
		r.System = lines(r.System, m.Text)
		return
	}
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == m.Role {
		last := &r.Messages[n-1]
		if m.Role == adapters.Assistant || len(last.ToolResults) > 0 && last.Text == "" {
			last.Text = lines(last.Text, m.Text)
			last.Images = append(last.Images, m.Images...)
			last.ToolCalls = append(last.ToolCalls, m.ToolCalls...)
			last.ToolResults = append(last.ToolResults, m.ToolResults...)
			return
		}
	}
	r.Messages = append(r.Messages, m)
}

func (r *Request) addResult(callID string, output content) {
	result := adapters.ToolResult{CallID: callID, Text: output.text()}
	r.add(adapters.Message{Role: adapters.User, ToolResults: []adapters.ToolResult{result}})
}

// nameResults gives each result its tool's name, which only Gemini's wire carries.
func nameResults(messages []adapters.Message) {
	names := map[string]string{}
	for _, m := range messages {
		for _, call := range m.ToolCalls {
			names[call.ID] = call.Name
		}
		for i, result := range m.ToolResults {
			if result.Name == "" {
				m.ToolResults[i].Name = names[result.CallID]
			}
		}
	}
}
