package scripted

import (
	"cmp"
	"encoding/json"
	"maps"
	"time"

	"triad/adapters"
)

// responsesTool is a function, or a namespace of them.
type responsesTool struct {
	Type, Name string
	Tools      []responsesTool
}

func (r *Request) addTools(tools []responsesTool) {
	for _, tool := range tools {
		if tool.Type != "namespace" {
			r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Type))
		}
		r.addTools(tool.Tools)
	}
}

func decodeResponses(req *Request) error {
	var body struct {
		Model, Instructions string
		Input               json.RawMessage
		Tools               []responsesTool
		MaxOutputTokens     int `json:"max_output_tokens"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.Model, req.System, req.MaxTokens = body.Model, body.Instructions, body.MaxOutputTokens
	req.addTools(body.Tools)
	var text string
	if err := json.Unmarshal(body.Input, &text); err == nil {
		req.add(adapters.Message{Role: adapters.User, Text: text})
		return nil
	}
	var items []struct {
		Type, Role, Name string
		CallID           string `json:"call_id"`
		Arguments        any
		Content, Output  content
		Tools            []responsesTool
	}
	err := json.Unmarshal(body.Input, &items)
	for _, item := range items {
		req.addTools(item.Tools)
		switch item.Type {
		case "", "message":
			req.add(item.Content.message(item.Role))
		case "function_call":
			arguments, _ := item.Arguments.(string)
			call := adapters.ToolCall{ID: item.CallID, Name: item.Name, Arguments: arguments}
			req.add(adapters.Message{Role: adapters.Assistant, ToolCalls: []adapters.ToolCall{call}})
		case "function_call_output":
			req.addResult(item.CallID, item.Output)
		}
	}
	return err
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": []object{}}
}

func outputItems(t turn) []object {
	items := []object{}
	if t.Text != "" {
		items = append(items, object{"type": "message", "id": "msg_" + t.id, "role": "assistant", "status": "completed",
			"content": []object{outputText(t.Text)}})
	}
	for _, call := range t.ToolCalls {
		item := object{"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name,
			"arguments": call.Arguments, "status": "completed"}
		if t.Namespace != "" {
			item["namespace"] = t.Namespace
		}
		items = append(items, item)
	}
	return items
}

func responseBody(t turn, status string, output []object) object {
	return object{"id": "resp_" + t.id, "object": "response", "created_at": time.Now().Unix(), "model": t.model,
		"status": status, "output": output, "error": nil, "incomplete_details": nil}
}

func wholeResponses(t turn) object {
	body := responseBody(t, t.reason("completed", "completed", "incomplete"), outputItems(t))
	if t.Truncated {
		body["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	u := t.Usage
	return t.withUsage(body, "usage", object{
		"input_tokens": u.Prompt(), "output_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"input_tokens_details":  object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": 0}})
}

func streamResponses(t turn, out *events) {
	for _, name := range []string{"response.created", "response.in_progress"} {
		out.numbered(name, object{"response": responseBody(t, "in_progress", []object{})})
	}
	for i, item := range outputItems(t) {
		send := func(name string, body object) {
			body["output_index"], body["item_id"] = i, item["id"]
			out.numbered("response."+name, body)
		}
		opening := maps.Clone(item)
		opening["status"] = "in_progress"
		if arguments, isCall := item["arguments"].(string); isCall {
			opening["arguments"] = ""
			send("output_item.added", object{"item": opening})
			for _, piece := range halves(arguments) {
				send("function_call_arguments.delta", object{"delta": piece})
			}
			send("function_call_arguments.done", object{"name": item["name"], "arguments": arguments})
		} else {
			opening["content"] = []object{}
			send("output_item.added", object{"item": opening})
			streamOutputText(t.Text, send)
		}
		send("output_item.done", object{"item": item})
	}
	if !t.Drop {
		status := t.reason("completed", "completed", "incomplete")
		out.numbered("response."+status, object{"response": wholeResponses(t)})
	}
}

func streamOutputText(text string, send func(string, object)) {
	send("content_part.added", object{"content_index": 0, "part": outputText("")})
	for _, piece := range halves(text) {
		send("output_text.delta", object{"content_index": 0, "delta": piece, "logprobs": []object{}})
	}
	send("output_text.done", object{"content_index": 0, "text": text, "logprobs": []object{}})
	send("content_part.done", object{"content_index": 0, "part": outputText(text)})
}
