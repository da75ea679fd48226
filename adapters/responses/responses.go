// Package responses speaks the OpenAI Responses wire, without storing anything at the provider.
package responses

import (
	"cmp"
	"encoding/json"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// New returns the endpoint as a model on the Responses wire.
func New(endpoint adapters.Endpoint) adapters.Model {
	return wire.New(wire.Spec{
		Protocol:  adapters.Responses,
		Path:      "responses",
		Build:     build,
		NewReader: func() wire.Reader { return &reader{} },
	}, endpoint)
}

func build(req wire.Prepared) (wire.Object, wire.Cap) {
	body := wire.Object{"model": req.Model, "input": input(req), "stream": true, "max_output_tokens": req.MaxTokens}
	wire.Put(body, "instructions", req.System)
	wire.Put(body, "temperature", req.Temperature)
	if !req.Quirks.NoStore {
		body["store"] = false
	}
	if !req.Quirks.NoInclude {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if effort := req.EffortLevel("medium"); effort != "" {
		body["reasoning"] = wire.Object{"effort": effort}
	}
	// Strict mode, the default for tools, refuses a schema with optional fields.
	if req.HasSchema() {
		body["text"] = wire.Object{"format": wire.Object{
			"type": "json_schema", "name": cmp.Or(req.JSON.Name, "answer"), "schema": req.JSON.Schema, "strict": false}}
	} else if req.JSON != nil {
		body["text"] = wire.Object{"format": wire.Object{"type": "json_object"}}
	}
	var tools []wire.Object
	for _, tool := range req.Tools {
		declaration := wire.Declaration(tool, "parameters")
		declaration["type"], declaration["strict"] = "function", false
		tools = append(tools, declaration)
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body, wire.Cap{
		Field:  "max_output_tokens",
		Rivals: []string{"max_tokens", "n_predict"},
		Copies: []string{"n"},
	}
}

func input(req wire.Prepared) []any {
	var items []any
	// JSON mode looks for the word "json" in the input, and not in the instructions.
	if req.JSONPrompt != "" {
		items = append(items, wire.Object{"role": "system", "content": req.JSONPrompt})
	}
	for _, m := range req.Messages {
		if m.Role == adapters.Assistant {
			items = append(items, assistant(m, req.Quirks)...)
			continue
		}
		for _, result := range m.ToolResults {
			item := wire.Object{"type": "function_call_output", "call_id": result.CallID, "output": result.Text}
			items = append(items, item)
		}
		if m.Text != "" || len(m.Images) > 0 || len(m.ToolResults) == 0 {
			items = append(items, wire.Object{"role": "user", "content": userContent(m)})
		}
	}
	return items
}

func userContent(m adapters.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []wire.Object
	for _, image := range m.Images {
		parts = append(parts, wire.Object{"type": "input_image", "image_url": wire.DataURL(image), "detail": "auto"})
	}
	if m.Text != "" {
		parts = append(parts, wire.Object{"type": "input_text", "text": m.Text})
	}
	return parts
}

func assistant(m adapters.Message, quirks adapters.Quirks) []any {
	var items []any
	var own []map[string]json.RawMessage
	if wire.Replayed(m, &own) {
		for _, item := range own {
			if quirks.NoItemIDs {
				delete(item, "id")
			}
			items = append(items, item)
		}
		return items
	}
	if m.Text != "" {
		items = append(items, wire.Object{"role": "assistant", "content": m.Text})
	}
	for _, call := range m.ToolCalls {
		arguments := string(wire.Arguments(call.Arguments))
		item := wire.Object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": arguments}
		items = append(items, item)
	}
	return items
}
