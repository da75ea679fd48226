package gemini

import (
	"encoding/json"

	"triad/adapters/internal/wire"
)

// legacySchema cuts a JSON Schema down to the subset that Gemini's older fields take.
func legacySchema(schema json.RawMessage) json.RawMessage {
	var root any
	if json.Unmarshal(schema, &root) != nil {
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
