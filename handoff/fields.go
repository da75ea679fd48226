package handoff

import (
	"bytes"
	"encoding/json"
	"strings"
)

// fields are an object's values by lower-case name. A name that is repeated keeps all its values,
// since a verdict may contradict itself that way.
type fields map[string][]json.RawMessage

func fieldsOf(object json.RawMessage) fields {
	found := fields{}
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		token, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		name, _ := token.(string)
		name = strings.ToLower(strings.TrimSpace(name))
		found[name] = append(found[name], value)
	}
	return found
}

// text returns the first of the named values that is not blank.
func (f fields) text(names ...string) string {
	for _, name := range names {
		for _, value := range f[name] {
			if text := scalar(value); text != "" {
				return text
			}
		}
	}
	return ""
}

// scalar gives the same text for a value whether or not it was quoted, and none for null.
func scalar(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return strings.TrimSpace(text)
}
