// Package gemini speaks Google's native generateContent wire.
package gemini

import (
	"bytes"
	"encoding/json"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// New returns the endpoint as a model on the Gemini wire.
func New(endpoint adapters.Endpoint) adapters.Model {
	return wire.New(wire.Spec{
		Protocol:  adapters.Gemini,
		Path:      "models/{model}:streamGenerateContent?alt=sse",
		KeyHeader: "X-Goog-Api-Key",
		PageQuery: "pageSize=1000",
		Build:     build,
		NewReader: func() wire.Reader { return &reader{} },
	}, endpoint)
}

func build(req wire.Prepared) (wire.Object, wire.Cap) {
	body := wire.Object{"contents": contents(req.Messages), "generationConfig": generationConfig(req)}
	if system := req.Instructions(); system != "" {
		body["systemInstruction"] = wire.Object{"parts": []wire.Object{{"text": system}}}
	}
	var declarations []wire.Object
	for _, tool := range req.Tools {
		field := "parametersJsonSchema"
		if req.Quirks.LegacySchema {
			field = "parameters"
			tool.Schema = legacySchema(tool.Schema)
		}
		declarations = append(declarations, wire.Declaration(tool, field))
	}
	if declarations != nil {
		body["tools"] = []wire.Object{{"functionDeclarations": declarations}}
	}
	// The API takes each field's name in two spellings.
	return body, wire.Cap{
		Field: "generationConfig.maxOutputTokens",
		Rivals: []string{"generationConfig.max_output_tokens",
			"generation_config.maxOutputTokens", "generation_config.max_output_tokens"},
		Copies: []string{"generationConfig.candidateCount", "generationConfig.candidate_count",
			"generation_config.candidateCount", "generation_config.candidate_count"},
	}
}

func generationConfig(req wire.Prepared) wire.Object {
	config := wire.Object{"maxOutputTokens": req.MaxTokens}
	wire.Put(config, "temperature", req.Temperature)
	switch {
	case req.Effort != "":
		config["thinkingConfig"] = wire.Object{"thinkingLevel": req.Effort}
	case req.Thinking == nil:
	case *req.Thinking:
		config["thinkingConfig"] = wire.Object{"thinkingBudget": -1} // the model decides
	default:
		config["thinkingConfig"] = wire.Object{"thinkingBudget": 0}
	}
	if req.JSON != nil {
		config["responseMimeType"] = "application/json"
	}
	if req.HasSchema() && req.Quirks.LegacySchema {
		config["responseSchema"] = legacySchema(req.JSON.Schema)
	} else if req.HasSchema() {
		config["responseJsonSchema"] = req.JSON.Schema
	}
	return config
}

func contents(history []adapters.Message) []wire.Object {
	var list []wire.Object
	var lastTurn *adapters.Replay
	for _, m := range history {
		if m.Role == adapters.Assistant {
			list = append(list, wire.Object{"role": "model", "parts": modelParts(m)})
			lastTurn = m.Replay
		} else {
			list = append(list, wire.Object{"role": "user", "parts": userParts(m, lastTurn)})
		}
	}
	return list
}

func modelParts(m adapters.Message) any {
	var own []json.RawMessage
	if wire.Replayed(m, &own) {
		return own
	}
	var parts []wire.Object
	if m.Text != "" {
		parts = append(parts, wire.Object{"text": m.Text})
	}
	for _, call := range m.ToolCalls {
		parts = append(parts, wire.Object{"thoughtSignature": wire.ForeignSignature,
			"functionCall": wire.Object{"name": call.Name, "args": wire.Arguments(call.Arguments)}})
	}
	return parts
}

func userParts(m adapters.Message, lastTurn *adapters.Replay) []wire.Object {
	var parts []wire.Object
	for _, result := range m.ToolResults {
		outcome := "output"
		if result.IsError {
			outcome = "error"
		}
		response := wire.Object{"name": result.Name, "response": wire.Object{outcome: result.Text}}
		// Only an id that Gemini itself gave goes back to it.
		if lastTurn != nil && bytes.Contains(lastTurn.Blocks, []byte(`"`+result.CallID+`"`)) {
			response["id"] = result.CallID
		}
		parts = append(parts, wire.Object{"functionResponse": response})
	}
	for _, image := range m.Images {
		parts = append(parts, wire.Object{"inlineData": wire.Object{"mimeType": image.MediaType, "data": image.Data}})
	}
	if m.Text != "" || parts == nil {
		parts = append(parts, wire.Object{"text": m.Text})
	}
	return parts
}

// legacySchema cuts a JSON Schema down to the subset that Gemini's older fields take.
func legacySchema(schema json.RawMessage) json.RawMessage {
	var root any
	if err := json.Unmarshal(schema, &root); err != nil {
		return schema
	}
	data, _ := json.Marshal(subset(root)) // it was JSON a moment ago
	return data
}

func subset(node any) wire.Object {
	schema, _ := node.(wire.Object)
	kept := wire.Object{}
	for keyword, value := range schema {
		switch keyword {
		case "description", "enum", "required", "nullable", "minItems", "maxItems", "minimum", "maximum",
			"minLength", "maxLength", "pattern":
			kept[keyword] = value
		case "const":
			kept["enum"] = []any{value}
		case "type":
			putType(kept, value)
		case "items":
			kept[keyword] = subset(value)
		case "properties":
			properties, _ := value.(wire.Object)
			for name, property := range properties {
				properties[name] = subset(property)
			}
			kept[keyword] = properties
		case "anyOf", "oneOf":
			choices, _ := value.([]any)
			for i, choice := range choices {
				choices[i] = subset(choice)
			}
			kept["anyOf"] = choices
		}
	}
	return kept
}

// putType keeps the first of several types, and says null the older way.
func putType(schema wire.Object, value any) {
	types, several := value.([]any)
	if !several {
		types = []any{value}
	}
	for _, name := range types {
		if name == "null" {
			schema["nullable"] = true
		} else if schema["type"] == nil {
			schema["type"] = name
		}
	}
}
