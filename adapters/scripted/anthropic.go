package scripted

import "encoding/json"

func decodeAnthropic(req *Request) error {
	var body struct {
		Model    string
		System   content
		Messages []struct {
			Role    string
			Content content
		}
		Tools     []struct{ Name string }
		MaxTokens int `json:"max_tokens"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.Model, req.System, req.MaxTokens = body.Model, body.System.text(), body.MaxTokens
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	for _, m := range body.Messages {
		req.add(m.Content.message(m.Role))
	}
	return nil
}

func anthropicUsage(t turn, output int64) object {
	return object{"input_tokens": t.Usage.Input, "cache_read_input_tokens": t.Usage.CacheRead,
		"cache_creation_input_tokens": t.Usage.CacheWrite, "output_tokens": output}
}

func anthropicMessage(t turn, blocks []object, stopReason any, output int64) object {
	return t.withUsage(object{"id": "msg_" + t.id, "type": "message", "role": "assistant", "model": t.model,
		"content": blocks, "stop_reason": stopReason, "stop_sequence": nil}, "usage", anthropicUsage(t, output))
}

func wholeAnthropic(t turn) object {
	blocks := []object{}
	if t.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": t.Text})
	}
	for _, call := range t.ToolCalls {
		input := argumentsValue(call.Arguments)
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return anthropicMessage(t, blocks, t.reason("end_turn", "tool_use", "max_tokens"), t.Usage.Output)
}

func streamAnthropic(t turn, out *events) {
	out.typed("message_start", object{"message": anthropicMessage(t, []object{}, nil, min(1, t.Usage.Output))})
	index := 0
	send := func(opening object, deltaType, field, text string) {
		out.typed("content_block_start", object{"index": index, "content_block": opening})
		for _, piece := range halves(text) {
			out.typed("content_block_delta", object{"index": index, "delta": object{"type": deltaType, field: piece}})
		}
		out.typed("content_block_stop", object{"index": index})
		index++
	}
	if t.Text != "" {
		send(object{"type": "text", "text": ""}, "text_delta", "text", t.Text)
	}
	for _, call := range t.ToolCalls {
		opening := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
		send(opening, "input_json_delta", "partial_json", call.Arguments)
	}
	if t.Drop {
		return
	}
	reason := t.reason("end_turn", "tool_use", "max_tokens")
	ending := object{"delta": object{"stop_reason": reason, "stop_sequence": nil}}
	out.typed("message_delta", t.withUsage(ending, "usage", anthropicUsage(t, t.Usage.Output)))
	out.typed("message_stop", object{})
}
