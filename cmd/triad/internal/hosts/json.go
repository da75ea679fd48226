package hosts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFile is JSON that may hold comments and trailing commas, with its servers under one key.
type jsonFile struct{ section string }

func (j jsonFile) read(text string) (entry, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	var settings any
	if err := json.Unmarshal(root.Pack(), &settings); err != nil {
		return nil, err
	}
	current, _ := valueAt(settings, j.section, serverName).(entry)
	return current, nil
}

func (j jsonFile) set(text string, fields []field) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	step := "  "
	if top, ok := root.Value.(*hujson.Object); ok {
		step = memberIndent(top, step)
	}
	for _, f := range fields {
		path := slices.Concat([]string{j.section, serverName}, f.path)
		if err := setJSON(&root, path, f.value, "", step); err != nil {
			return "", err
		}
	}
	return root.String(), nil
}

// parseJSON takes a file of nothing but space and comments for an empty object.
func parseJSON(text string) (hujson.Value, error) {
	if empty, err := hujson.Parse([]byte(endLine(text) + "{}\n")); err == nil {
		return empty, nil
	}
	return hujson.Parse([]byte(endLine(text)))
}

// setJSON makes the objects on the way to path. indent is that of the line where at starts.
func setJSON(at *hujson.Value, path []string, value any, indent, step string) error {
	if len(path) == 0 {
		literal, err := hujson.Parse([]byte(inline(value)))
		keepComments(at.Value, literal.Value)
		at.Value = literal.Value
		return err
	}
	if at.Value.Kind() == 'n' {
		at.Value = &hujson.Object{}
	}
	object, ok := at.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%q belongs in an object, and something else is there", path[0])
	}
	inner := memberIndent(object, indent+step)
	return setJSON(member(object, path[0], indent, inner), path[1:], value, inner, step)
}

// keepComments moves the comments and line breaks of a list to the one that replaces it.
func keepComments(from, to hujson.ValueTrimmed) {
	old, wasList := from.(*hujson.Array)
	list, isList := to.(*hujson.Array)
	if !wasList || !isList {
		return
	}
	for i, item := range old.Elements[:min(len(old.Elements), len(list.Elements))] {
		list.Elements[i].BeforeExtra, list.Elements[i].AfterExtra = item.BeforeExtra, item.AfterExtra
	}
	list.AfterExtra = old.AfterExtra
}

// member finds the last member of a name, which is the one that counts, or appends it as null.
func member(object *hujson.Object, name, indent, inner string) *hujson.Value {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return &object.Members[i].Value
		}
	}
	// Comments before the closing brace stay with the member that they follow.
	comments := string(bytes.TrimRight(object.AfterExtra, " \t\r\n"))
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(comments + "\n" + inner), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // a trailing comma, as the file has them
	}
	object.Members = append(object.Members, added)
	object.AfterExtra = hujson.Extra("\n" + indent)
	return &object.Members[len(object.Members)-1].Value
}

func memberIndent(object *hujson.Object, otherwise string) string {
	if len(object.Members) == 0 {
		return otherwise
	}
	before := string(object.Members[0].Name.BeforeExtra)
	start := strings.LastIndexByte(before, '\n') + 1
	if start == 0 || strings.TrimSpace(before[start:]) != "" {
		return otherwise
	}
	return before[start:]
}

// inline writes a field's value on one line, in a form that JSON and TOML share.
func inline(value any) string {
	words, isList := value.([]string)
	if !isList {
		return string(hujson.String(fmt.Sprint(value)))
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = inline(word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
