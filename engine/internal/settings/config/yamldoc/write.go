package yamldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bytes writes the document as UTF-8 in the format, and with the line endings, that it was read in.
func (d *Doc) Bytes() ([]byte, error) {
	var out bytes.Buffer
	if d.isJSON() {
		if err := json.Indent(&out, []byte(compact(d.Root)+"\n"), "", "  "); err != nil {
			return nil, err
		}
	} else {
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err := encoder.Encode(&d.document); err != nil {
			return nil, err
		}
	}
	text := d.spaced(out.String())
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text), nil
}

func compact(n *Node) string {
	var out bytes.Buffer
	appendJSON(&out, n)
	return out.String()
}

// spaced puts back the blank lines that the encoder drops, unless that would change a value.
func (d *Doc) spaced(encoded string) string {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	afterBlank := map[string]bool{}
	previous := "start"
	for line := range strings.Lines(d.text) {
		line = squeeze(line)
		always, seen := afterBlank[line]
		afterBlank[line] = previous == "" && (always || !seen)
		previous = line
	}
	var out strings.Builder
	previous = ""
	for line := range strings.Lines(encoded) {
		key := squeeze(line)
		if afterBlank[key] && previous != "" && key != "" {
			out.WriteString("\n")
		}
		out.WriteString(line)
		previous = key
	}
	plain, plainErr := Parse([]byte(encoded))
	roomy, roomyErr := Parse([]byte(out.String()))
	if plainErr != nil || roomyErr != nil || compact(plain.Root) != compact(roomy.Root) {
		return encoded
	}
	return out.String()
}

// Inline writes every alias out, so that changing one value changes no other. It reports whether
// there was any.
func (d *Doc) Inline() (had bool) {
	var expand func(n *Node) *Node
	expand = func(n *Node) *Node {
		had = had || n.Kind == yaml.AliasNode
		own := *resolve(n)
		own.Anchor, own.HeadComment, own.LineComment, own.FootComment = "", n.HeadComment, n.LineComment, n.FootComment
		children := own.Content
		if own.Kind == yaml.MappingNode {
			children = nil
			for _, child := range own.Content {
				had = had || child.Kind == yaml.AliasNode
			}
			for _, pair := range Pairs(n) {
				children = append(children, pair.Key, pair.Value)
			}
		}
		own.Content = nil
		for _, child := range children {
			own.Content = append(own.Content, expand(child))
		}
		return &own
	}
	*d.Root = *expand(d.Root)
	return had
}
