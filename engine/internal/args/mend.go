package args

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// mend returns a JSON value in the shape of the type t, where a host has plainly meant that shape: a
// list, an object, a number or a truth value in a string, or an optional argument filled with nothing.
// Whatever else is wrong stays for the decoder to refuse.
func mend(value json.RawMessage, t reflect.Type) json.RawMessage {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]():
		return value
	case kind == reflect.Bool:
		if word := strings.ToLower(unquoted(value)); word == "true" || word == "false" {
			return json.RawMessage(word)
		}
	case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64:
		var number float64
		text := unquoted(value)
		if err := json.Unmarshal([]byte(text), &number); err == nil && text != "null" {
			return strconv.AppendFloat(nil, number, 'f', -1, 64) // which also takes 2.0 for 2
		}
	case kind == reflect.Slice:
		return mendList(value, t.Elem())
	case kind == reflect.Struct || kind == reflect.Map:
		return mendObject(value, t)
	}
	return value
}

// unquoted returns the text of a JSON string, or else the value as it is written.
func unquoted(value json.RawMessage) string {
	var text string
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return strings.TrimSpace(text)
}

func mendList(value json.RawMessage, item reflect.Type) json.RawMessage {
	text := unquoted(value)
	if item.Kind() == reflect.String {
		if !strings.Contains(text, `"`) {
			text = strings.ReplaceAll(text, "'", `"`) // as Python prints a list
		}
		// A lone string may start with a bracket too, as in the command [ -f x ] and the folder [id].
		if strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), new([]string)) == nil {
			return json.RawMessage(text)
		}
		return value
	}
	if strings.HasPrefix(text, "{") {
		text = "[" + text + "]"
	}
	var items []json.RawMessage
	if err := json.Unmarshal([]byte(text), &items); err != nil {
		return value
	}
	for i := range items {
		items[i] = mend(items[i], item)
	}
	return encode(items)
}

func mendObject(value json.RawMessage, t reflect.Type) json.RawMessage {
	text := json.RawMessage(unquoted(value))
	var given map[string]json.RawMessage
	if err := json.Unmarshal(text, &given); err != nil {
		return value
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return text // such a type has its own rules for what is inside
	}
	for name, inner := range given {
		if t.Kind() == reflect.Map {
			given[name] = mend(inner, t.Elem())
		} else if field, known := fieldNamed(t, name); known {
			given[name] = mend(inner, field.Type)
			if isFiller(given[name], field) {
				delete(given, name)
			}
		}
	}
	return encode(given)
}

// fieldNamed finds a field in any letter case, as the decoder does.
func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	fields := reflect.VisibleFields(t)
	i := slices.IndexFunc(fields,
		func(f reflect.StructField) bool { return !f.Anonymous && strings.EqualFold(jsonName(f), name) })
	if i < 0 {
		return reflect.StructField{}, false
	}
	return fields[i], true
}

// isFiller reports whether a value only fills the place of an optional argument. Zero does so where it
// is no valid value, and false never does.
func isFiller(value json.RawMessage, field reflect.StructField) bool {
	if !strings.Contains(field.Tag.Get("json"), ",omit") || field.Type.Kind() == reflect.String {
		return false
	}
	switch unquoted(value) {
	case "", "null", "{}":
		return true
	case "0":
		return slices.Contains(strings.Split(field.Tag.Get("validate"), ","), "gt=0")
	}
	var list []any
	return field.Type.Kind() == reflect.Slice && json.Unmarshal(value, &list) == nil && isBlank(list)
}

// isBlank reports whether a decoded value holds no text, number or truth value.
func isBlank(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isBlank(item) })
	case map[string]any:
		for _, item := range value {
			if !isBlank(item) {
				return false
			}
		}
		return true
	}
	return value == nil
}

// encode leaves < and > as they are, since a raw value may be shown to a model.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was JSON a moment ago
	return bytes.TrimSpace(out.Bytes())
}

// addedByHosts are arguments that a host adds to the calls of every tool, for its own use.
var addedByHosts = []string{
	"wait_for_previous", // Gemini CLI
	"task_progress",     // Cline
}

// withoutHostArguments returns anything but an object as it is, for the decoder to refuse.
func withoutHostArguments(data json.RawMessage) json.RawMessage {
	isGiven := func(name string) bool { return bytes.Contains(data, []byte(name)) }
	if !slices.ContainsFunc(addedByHosts, isGiven) {
		return data
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return data
	}
	for _, name := range addedByHosts {
		delete(given, name)
	}
	return encode(given)
}
