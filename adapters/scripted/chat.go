package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"triad/adapters"
)

func decodeChat(req *Request) error {
	type function struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	var body struct {
		Model    string
		Messages []struct {
			Role       string
			Content    content
			ToolCallID string     `json:"tool_call_id"`
			ToolCalls  []function `json:"tool_calls"`
		}
		Tools               []function
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.Model, req.MaxTokens = body.Model, cmp.Or(body.MaxCompletionTokens, body.MaxTokens)
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	for _, entry := range body.Messages {
		if entry.Role == "tool" {
			req.addResult(entry.ToolCallID, entry.Content)
			continue
		}
		m := entry.Content.message(entry.Role)
		for _, call := range entry.ToolCalls {
			f := call.Function
			m.ToolCalls = append(m.ToolCalls, adapters.ToolCall{ID: call.ID, Name: f.Name, Arguments: f.Arguments})
		}
		req.add(m)
	}
	return nil
}

func chatBody(t turn, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + t.id, "object": kind, "created": time.Now().Unix(), "model": t.model,
		"choices": append([]object{}, choices...)}
}

func chatUsage(u *adapters.Usage) object {
	return object{"prompt_tokens": u.Prompt(), "completion_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite}}
}

func chatCall(call adapters.ToolCall, arguments string) object {
	return object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
}

func streamChat(t turn, out *events) {
	const kind = "chat.completion.chunk"
	send := func(delta object, finish any) {
		out.data(chatBody(t, kind, object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	send(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range halves(t.Text) {
		send(object{"content": piece}, nil)
	}
	for i, call := range t.ToolCalls {
		opening := chatCall(call, "")
		opening["index"] = i
		send(object{"tool_calls": []object{opening}}, nil)
		for _, piece := range halves(call.Arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	if t.Drop {
		return
	}
	send(object{}, t.reason("stop", "tool_calls", "length"))
	if !t.NoUsage {
		out.data(t.withUsage(chatBody(t, kind), "usage", chatUsage(t.Usage)))
	}
	fmt.Fprint(out.out, "data: [DONE]\n\n")
}

func wholeChat(t turn) object {
	message := object{"role": "assistant", "content": t.Text}
	var calls []object
	for _, call := range t.ToolCalls {
		calls = append(calls, chatCall(call, call.Arguments))
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	choice := object{"index": 0, "message": message, "finish_reason": t.reason("stop", "tool_calls", "length")}
	return t.withUsage(chatBody(t, "chat.completion", choice), "usage", chatUsage(t.Usage))
}
