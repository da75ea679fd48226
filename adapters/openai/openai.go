// Package openai speaks the OpenAI chat completions wire, and the dialects of the vendors that share it.
package openai

import (
	"cmp"
	"maps"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// New returns the endpoint as a model on the chat completions wire.
func New(endpoint adapters.Endpoint) adapters.Model {
	return wire.New(wire.Spec{
		Protocol:  adapters.OpenAI,
		Path:      "chat/completions",
		Build:     dialectOf(endpoint.Vendor).build,
		NewReader: func() wire.Reader { return newReader() },
	}, endpoint)
}

// thinkingStyle is the field by which a vendor switches thinking on and off.
type thinkingStyle int

const (
	templateArgument thinkingStyle = iota
	thinkingObject
	enableFlag
	reasoningObject
	effortOnly
)

// dialect is how one vendor differs. The zero value suits a server that we know nothing about.
type dialect struct {
	capField string
	thinking thinkingStyle
	// effortWhenOn is the level that stands for "think" under effortOnly.
	effortWhenOn string
	// padsReasoning is for vendors that refuse an assistant turn without reasoning_content.
	padsReasoning bool
	// cachePrefix starts the names of models that cache only up to a marker.
	cachePrefix string
	// usageUnasked is for vendors that always stream usage, and may refuse stream_options.
	usageUnasked bool
}

func dialectOf(vendor string) dialect {
	switch vendor {
	case "openai", "azure":
		return dialect{capField: "max_completion_tokens", thinking: effortOnly, effortWhenOn: "medium"}
	case "deepseek", "moonshot":
		return dialect{thinking: thinkingObject, padsReasoning: true}
	case "ark", "ark-plan", "zhipu":
		return dialect{thinking: thinkingObject}
	case "dashscope", "siliconflow", "qianfan":
		return dialect{thinking: enableFlag}
	case "openrouter":
		return dialect{thinking: reasoningObject, cachePrefix: "anthropic/"}
	case "anthropic", "gemini", "groq", "cerebras", "ollama":
		return dialect{thinking: effortOnly, effortWhenOn: "medium"}
	case "xai":
		return dialect{thinking: effortOnly, effortWhenOn: "high"}
	case "mistral":
		return dialect{thinking: effortOnly, effortWhenOn: "high", usageUnasked: true}
	}
	return dialect{}
}

func (d dialect) build(req wire.Prepared) (wire.Object, wire.Cap) {
	// max_tokens is the default because a server that dislikes it says so, while some ignore the other.
	capField := cmp.Or(req.Quirks.CapField, d.capField, "max_tokens")
	messages := d.messages(req)
	if req.Cache && d.cachePrefix != "" && strings.HasPrefix(req.Model, d.cachePrefix) {
		markForCache(messages)
	}
	body := wire.Object{"model": req.Model, "messages": messages, "stream": true, capField: req.MaxTokens}
	if !d.usageUnasked && !req.Quirks.NoStreamOptions {
		body["stream_options"] = wire.Object{"include_usage": true}
	}
	wire.Put(body, "temperature", req.Temperature)
	d.putThinking(body, req)
	if req.HasSchema() {
		body["response_format"] = wire.Object{"type": "json_schema",
			"json_schema": wire.Object{"name": cmp.Or(req.JSON.Name, "answer"), "schema": req.JSON.Schema}}
	} else if req.JSON != nil {
		body["response_format"] = wire.Object{"type": "json_object"}
	}
	var tools []wire.Object
	for _, tool := range req.Tools {
		tools = append(tools, wire.Object{"type": "function", "function": wire.Declaration(tool, "parameters")})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body, wire.Cap{
		Field:  capField,
		Rivals: []string{"max_tokens", "max_completion_tokens", "n_predict"},
		Copies: []string{"n", "best_of"},
	}
}

func (d dialect) putThinking(body wire.Object, req wire.Prepared) {
	if d.thinking == effortOnly {
		wire.Put(body, "reasoning_effort", req.EffortLevel(d.effortWhenOn))
		return
	}
	if d.thinking == reasoningObject && req.Effort != "" {
		body["reasoning"] = wire.Object{"effort": req.Effort}
		return
	}
	wire.Put(body, "reasoning_effort", req.Effort)
	if req.Thinking == nil {
		return
	}
	switch on := *req.Thinking; {
	case d.thinking == thinkingObject && on:
		body["thinking"] = wire.Object{"type": "enabled"}
	case d.thinking == thinkingObject:
		body["thinking"] = wire.Object{"type": "disabled"}
	case d.thinking == enableFlag:
		body["enable_thinking"] = on
	case d.thinking == reasoningObject:
		body["reasoning"] = wire.Object{"enabled": on}
	default:
		body["chat_template_kwargs"] = wire.Object{"enable_thinking": on}
	}
}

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
			message := wire.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text}
			messages = append(messages, message)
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
