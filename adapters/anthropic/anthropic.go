// Package anthropic speaks the Anthropic Messages wire.
package anthropic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// New returns the endpoint as a model on the Messages wire.
func New(endpoint adapters.Endpoint) adapters.Model {
	return wire.New(wire.Spec{
		Protocol:  adapters.Anthropic,
		Path:      "messages",
		KeyHeader: "X-Api-Key",
		Headers:   map[string]string{"Anthropic-Version": "2023-06-01"},
		PageQuery: "limit=1000",
		Build:     build,
		NewReader: func() wire.Reader { return &reader{byIndex: map[int]*block{}} },
	}, endpoint)
}

func build(req wire.Prepared) (wire.Object, wire.Cap) {
	body := wire.Object{"model": req.Model, "messages": messages(req), "stream": true, "max_tokens": req.MaxTokens}
	if system := req.Instructions(); system != "" && req.Cache {
		body["system"] = marked([]wire.Object{textBlock(system)})
	} else {
		wire.Put(body, "system", system)
	}
	wire.Put(body, "temperature", req.Temperature)
	if setting := thinking(req); setting != nil {
		body["thinking"] = setting
	}
	output := wire.Object{}
	wire.Put(output, "effort", req.Effort)
	if req.HasSchema() {
		output["format"] = wire.Object{"type": "json_schema", "schema": unbounded(req.JSON.Schema)}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	var tools []wire.Object
	for _, tool := range req.Tools {
		tools = append(tools, wire.Declaration(tool, "input_schema"))
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body, wire.Cap{Field: "max_tokens"}
}

func thinking(req wire.Prepared) wire.Object {
	switch {
	case req.Thinking == nil:
		return nil
	case !*req.Thinking:
		return wire.Object{"type": "disabled"}
	case !req.Quirks.BudgetThinking:
		return wire.Object{"type": "adaptive"}
	case req.MaxTokens <= adapters.LeastThinkingBudget || inForeignToolLoop(req.Messages):
		return nil
	}
	return wire.Object{"type": "enabled", "budget_tokens": max(adapters.LeastThinkingBudget, req.MaxTokens/2)}
}

// inForeignToolLoop says that the tool loop under way has a turn without its thinking block, which
// the API refuses beside a thinking budget.
func inForeignToolLoop(history []adapters.Message) bool {
	for _, m := range slices.Backward(history) {
		if m.Role == adapters.Assistant && m.Replay == nil {
			return true
		}
		if m.Role != adapters.Assistant && len(m.ToolResults) == 0 {
			break
		}
	}
	return false
}

// messages marks the last two user turns: one writes the cache, and the other finds the last write
// however many blocks came between. With the system prompt that leaves one marker for a relay.
func messages(req wire.Prepared) []wire.Object {
	list := make([]wire.Object, len(req.Messages))
	markers := 2
	for i, m := range slices.Backward(req.Messages) {
		if m.Role == adapters.Assistant {
			list[i] = wire.Object{"role": "assistant", "content": assistantBlocks(m)}
			continue
		}
		blocks := userBlocks(m)
		if req.Cache && markers > 0 && len(blocks) > 0 {
			blocks = marked(blocks)
			markers--
		}
		list[i] = wire.Object{"role": "user", "content": blocks}
	}
	return list
}

func marked(blocks []wire.Object) []wire.Object {
	blocks[len(blocks)-1]["cache_control"] = wire.Object{"type": "ephemeral"}
	return blocks
}

func textBlock(text string) wire.Object { return wire.Object{"type": "text", "text": text} }

func toolUseBlock(call adapters.ToolCall) wire.Object {
	return wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": wire.Arguments(call.Arguments)}
}

func userBlocks(m adapters.Message) []wire.Object {
	blocks := []wire.Object{}
	for _, result := range m.ToolResults {
		b := wire.Object{"type": "tool_result", "tool_use_id": result.CallID}
		wire.Put(b, "content", result.Text)
		wire.Put(b, "is_error", result.IsError)
		blocks = append(blocks, b)
	}
	for _, image := range m.Images {
		blocks = append(blocks, wire.Object{"type": "image",
			"source": wire.Object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, textBlock(m.Text))
	}
	return blocks
}

func assistantBlocks(m adapters.Message) any {
	var own []json.RawMessage
	if wire.Replayed(m, &own) {
		return own
	}
	var blocks []wire.Object
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, textBlock(m.Text))
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, toolUseBlock(call))
	}
	return blocks
}

var bounds = sync.OnceValue(func() *regexp.Regexp {
	const bound = `"(minItems|maxItems|minLength|maxLength|minimum|maximum|multipleOf)"\s*:\s*[-+.\deE]+`
	return regexp.MustCompile(`(` + bound + `\s*,\s*)+|(,\s*` + bound + `\s*)+|` + bound)
})

// unbounded drops the bounds that structured output answers with a 400. It edits the text, because
// the model writes its fields in the schema's order, which decoding would lose.
func unbounded(schema json.RawMessage) json.RawMessage { return bounds().ReplaceAll(schema, nil) }
