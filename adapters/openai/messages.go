package openai

import (
	"maps"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// replay is what an assistant turn held beside its text and calls, under the endpoint's own names.
type replay struct {
	Message wire.Object   `json:"message,omitempty"`
	Calls   []wire.Object `json:"calls,omitempty"`
}

func (d dialect) messages(req wire.Prepared) []wire.Object {
	var messages []wire.Object
	if system := req.Instructions(); system != "" {
		messages = append(messages, wire.Object{"role": "system", "content": system})
	}
	for _, m := range req.Messages {
		if m.Role == adapters.Assistant {
			messages = append(messages, d.assistant(m, req))
			continue
		}
		for _, result := range m.ToolResults {
			messages = append(messages, wire.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
		}
		if m.Text != "" || len(m.Images) > 0 || len(m.ToolResults) == 0 {
			messages = append(messages, wire.Object{"role": "user", "content": userContent(m)})
		}
	}
	return messages
}

// userContent is a plain string where it can be, since some vendors refuse a list.
func userContent(m adapters.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []wire.Object
	for _, image := range m.Images {
		parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.DataURL(image)}})
	}
	if m.Text != "" {
		parts = append(parts, wire.Object{"type": "text", "text": m.Text})
	}
	return parts
}

func (d dialect) assistant(m adapters.Message, req wire.Prepared) wire.Object {
	var kept replay
	own := wire.Replayed(m, &kept)
	message := wire.Object{"role": "assistant", "content": m.Text}
	if req.Quirks.PadReasoning || d.padsReasoning && !req.Quirks.NoReplay {
		message["reasoning_content"] = "."
	}
	maps.Copy(message, kept.Message)
	var calls []wire.Object
	for i, call := range m.ToolCalls {
		entry := wire.Object{"id": call.ID, "type": "function",
			"function": wire.Object{"name": call.Name, "arguments": string(wire.Arguments(call.Arguments))}}
		if i < len(kept.Calls) {
			maps.Copy(entry, kept.Calls[i])
		}
		if !own && !req.Quirks.NoReplay && strings.HasPrefix(strings.TrimPrefix(req.Model, "models/"), "gemini") {
			entry["extra_content"] = wire.Object{"google": wire.Object{"thought_signature": wire.ForeignSignature}}
		}
		calls = append(calls, entry)
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

// markForCache marks the first message and the last, which leaves room for a relay's own markers.
func markForCache(messages []wire.Object) {
	for i, message := range messages {
		if i != 0 && i != len(messages)-1 {
			continue
		}
		if text, ok := message["content"].(string); ok && text != "" {
			message["content"] = []wire.Object{{"type": "text", "text": text}}
		}
		if parts, ok := message["content"].([]wire.Object); ok {
			parts[len(parts)-1]["cache_control"] = wire.Object{"type": "ephemeral"}
		}
	}
}
