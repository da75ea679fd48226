package yamldoc

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

func (d *Doc) isJSON() bool {
	return strings.ContainsAny(d.text, "{[") && json.Valid([]byte(d.text))
}

// source is the text as YAML. JSON differs in its tabs and surrogate pairs; lines stay as they are.
func (d *Doc) source() string {
	if !d.isJSON() {
		return d.text
	}
	return jsonString().ReplaceAllStringFunc(strings.ReplaceAll(d.text, "\t", " "), func(literal string) string {
		var text string
		_ = json.Unmarshal([]byte(literal), &text) // the whole document is valid
		return strconv.Quote(text)
	})
}

// FromValue turns anything that encodes as JSON into a node, keeping the order of struct fields.
func FromValue(value any) (*Node, error) {
	data, err := json.Marshal(map[string]any{"value": value})
	if err != nil {
		return nil, &Problem{Message: "a value is not valid JSON; NaN and infinity are not numbers here"}
	}
	d, err := Parse(data)
	if err != nil {
		return nil, err
	}
	n := d.Root.Content[1]
	unplace(n)
	return n, nil
}

// unplace drops the place that a node had in its own document.
func unplace(n *Node) {
	n.Line, n.Column = 0, 0
	for _, child := range n.Content {
		unplace(child)
	}
}

// compact writes a node as JSON, in its own order and with its aliases written out.
func compact(n *Node) string {
	var out bytes.Buffer
	appendJSON(&out, n)
	return out.String()
}

func appendJSON(out *bytes.Buffer, n *Node) {
	n = resolve(n)
	switch {
	case IsNull(n):
		out.WriteString("null")
	case n.ShortTag() == "!!str":
		text := json.NewEncoder(out)
		text.SetEscapeHTML(false)
		_ = text.Encode(n.Value) // a string always encodes
		out.Truncate(out.Len() - len("\n"))
	case n.Kind == yaml.ScalarNode:
		out.WriteString(n.Value)
	case n.Kind == yaml.MappingNode:
		appendAll(out, "{}", Pairs(n), func(pair Pair) {
			appendJSON(out, pair.Key)
			out.WriteString(": ")
			appendJSON(out, pair.Value)
		})
	default:
		appendAll(out, "[]", n.Content, func(item *Node) { appendJSON(out, item) })
	}
}

func appendAll[T any](out *bytes.Buffer, brackets string, all []T, appendOne func(T)) {
	out.WriteByte(brackets[0])
	for i, one := range all {
		if i > 0 {
			out.WriteString(", ")
		}
		appendOne(one)
	}
	out.WriteByte(brackets[1])
}
