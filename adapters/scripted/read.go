package scripted

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"triad/adapters"
)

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
			m.ToolResults = append(m.ToolResults, adapters.ToolResult{CallID: p.ToolUseID, Text: p.Content.text(), IsError: p.IsError})
		}
	}
	return m
}

// dataURL decodes an image given as a URL or as an object that holds one. Any other image is empty.
func dataURL(raw json.RawMessage) adapters.Image {
	var image struct{ URL string }
	if json.Unmarshal(raw, &image) != nil {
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
	r.add(adapters.Message{Role: adapters.User, ToolResults: []adapters.ToolResult{{CallID: callID, Text: output.text()}}})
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
