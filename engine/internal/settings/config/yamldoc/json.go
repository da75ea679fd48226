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
	return strings.HasPrefix(strings.TrimSpace(d.text), "{") && json.Valid([]byte(d.text))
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
	plain(n)
	return n, nil
}

// plain drops the style and the place that a node had in its own document.
func plain(n *Node) {
	n.Style, n.Line, n.Column = 0, 0, 0
	if n.Kind == yaml.ScalarNode && n.Tag == "!!str" && needsQuotes(n.Value) {
		n.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		plain(child)
	}
}

// needsQuotes picks out the texts that the encoder's own choice of style does not keep intact.
func needsQuotes(text string) bool {
	return text == "<<" || strings.TrimLeft(text, " \t\n") != text || strings.HasSuffix(text, "\n\n") || strings.ContainsAny(text, "\u0085\u2028\u2029")
}

// appendJSON writes a node as compact JSON, in its own order.
func appendJSON(out *bytes.Buffer, n *Node) {
	if n.Kind == yaml.ScalarNode {
		if n.ShortTag() != "!!str" {
			out.WriteString(n.Value)
			return
		}
		text := json.NewEncoder(out)
		text.SetEscapeHTML(false)
		_ = text.Encode(n.Value) // a string always encodes
		return
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out.WriteByte(brackets[0])
	for i, child := range n.Content {
		if i > 0 {
			out.WriteByte(separators[i%2])
		}
		appendJSON(out, child)
	}
	out.WriteByte(brackets[1])
}
