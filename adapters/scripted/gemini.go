package scripted

import (
	"encoding/json"

	"triad/adapters"
)

type geminiContent struct {
	Role  string
	Parts []struct {
		Text       string
		InlineData *struct {
			MimeType string
			Data     []byte
		}
		FunctionCall, FunctionResponse *geminiFunction
	}
}

type geminiFunction struct {
	ID, Name       string
	Args, Response json.RawMessage
}

func (c geminiContent) message() adapters.Message {
	m := adapters.Message{Role: adapters.User}
	if c.Role == "model" {
		m.Role = adapters.Assistant
	}
	for _, p := range c.Parts {
		m.Text += p.Text
		if image := p.InlineData; image != nil {
			m.Images = append(m.Images, adapters.Image{MediaType: image.MimeType, Data: image.Data})
		}
		if f := p.FunctionCall; f != nil {
			m.ToolCalls = append(m.ToolCalls, adapters.ToolCall{ID: f.ID, Name: f.Name, Arguments: string(f.Args)})
		}
		if p.FunctionResponse != nil {
			m.ToolResults = append(m.ToolResults, p.FunctionResponse.result())
		}
	}
	return m
}

// result unwraps the usual "output" or "error" text, and gives any other response as JSON.
func (f geminiFunction) result() adapters.ToolResult {
	result := adapters.ToolResult{CallID: f.ID, Name: f.Name, Text: string(f.Response)}
	var usual struct{ Output, Error *string }
	err := json.Unmarshal(f.Response, &usual)
	switch {
	case err != nil:
	case usual.Error != nil:
		result.Text, result.IsError = *usual.Error, true
	case usual.Output != nil:
		result.Text = *usual.Output
	}
	return result
}

func decodeGemini(req *Request) error {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
		GenerationConfig  struct{ MaxOutputTokens int }
	}
	if err := json.Unmarshal(req.Body, &body); err != nil {
		return err
	}
	req.System = body.SystemInstruction.message().Text
	req.MaxTokens = body.GenerationConfig.MaxOutputTokens
	for _, tool := range body.Tools {
		for _, declaration := range tool.FunctionDeclarations {
			req.Tools = append(req.Tools, declaration.Name)
		}
	}
	for _, c := range body.Contents {
		req.add(c.message())
	}
	return nil
}

func geminiParts(t turn, texts ...string) []object {
	parts := []object{}
	for _, text := range texts {
		if text != "" {
			parts = append(parts, object{"text": text})
		}
	}
	for _, call := range t.ToolCalls {
		function := object{"id": call.ID, "name": call.Name, "args": argumentsValue(call.Arguments)}
		parts = append(parts, object{"functionCall": function})
	}
	return parts
}

func geminiChunk(t turn, last bool, parts ...object) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	body := object{"candidates": []object{candidate}, "modelVersion": t.model, "responseId": t.id}
	if !last {
		return body
	}
	candidate["finishReason"] = t.reason("STOP", "STOP", "MAX_TOKENS")
	// This wire has no count of cache writes, so they show as plain input.
	u := t.Usage
	return t.withUsage(body, "usageMetadata", object{
		"promptTokenCount": u.Prompt(), "cachedContentTokenCount": u.CacheRead,
		"candidatesTokenCount": u.Output, "totalTokenCount": u.Prompt() + u.Output,
	})
}

func wholeGemini(t turn) object { return geminiChunk(t, true, geminiParts(t, t.Text)...) }

func streamGemini(t turn, out *events) {
	for _, p := range geminiParts(t, halves(t.Text)...) {
		out.data(geminiChunk(t, false, p))
	}
	if !t.Drop {
		out.data(geminiChunk(t, true, object{"text": ""}))
	}
}
