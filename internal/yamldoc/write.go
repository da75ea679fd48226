package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// style is how new values are written.
type style struct {
	json bool
	// quoteLines writes a text of several lines in quotes, since a block would swallow a comment that
	// is indented below it.
	quoteLines bool
	// expand names the anchors whose aliases are written out, since their values may have changed.
	expand []string
}

// Bytes writes the document as UTF-8, with the line endings that it was read with. Only the lines of
// what has changed differ, and every comment stays. Where the text has a form that cannot be edited
// in place, all of it is written anew, and inPlace is false.
func (d *Doc) Bytes() (data []byte, inPlace bool, err error) {
	text, inPlace := d.edited()
	if !inPlace {
		text, err = d.anew()
		if err != nil {
			return nil, false, err
		}
	}
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(d.byteOrderMark + text), inPlace, nil
}

// edited tries the least intrusive style first, and takes a text only if it reads back as the tree.
func (d *Doc) edited() (text string, ok bool) {
	old, err := ParseAny([]byte(d.text))
	if err != nil {
		return "", false
	}
	lines := strings.TrimSuffix(d.text, "\n") + "\n"
	write := func(s style) string { return strings.TrimPrefix(lines, "\n") + s.encode(d.Root, false) + "\n" }
	if !old.blank {
		l, ok := layOut(lines, old.Root)
		if !ok {
			return "", false
		}
		write = func(s style) string { return strings.TrimSuffix(rewriter{l, s}.document(d.Root), lines[len(d.text):]) }
	}
	wanted, isJSON := compact(d.Root), d.isJSON()
	fits := func(s style) bool {
		text = write(s)
		again, err := ParseAny([]byte(text))
		return err == nil && compact(again.Root) == wanted && again.isJSON() == isJSON
	}
	all := slices.Compact(slices.Sorted(slices.Values(Aliases(old.Root))))
	for _, s := range []style{{json: isJSON}, {quoteLines: true}, {expand: all}, {quoteLines: true, expand: all}} {
		if !fits(s) {
			continue
		}
		if s.expand != nil {
			text = write(s.keepingAliases(fits))
		}
		return text, true
	}
	return "", false
}

// keepingAliases spares the aliases of each anchor that the edit has left alone.
func (s style) keepingAliases(fits func(style) bool) style {
	const mostTries = 32 // each reads the whole text
	for i := min(len(s.expand), mostTries) - 1; i >= 0; i-- {
		fewer := s
		fewer.expand = slices.Concat(s.expand[:i], s.expand[i+1:])
		if fits(fewer) {
			s = fewer
		}
	}
	return s
}

// Aliases returns the anchor's name for each alias in a value.
func Aliases(n *Node) (anchors []string) {
	if n.Kind == yaml.AliasNode {
		return []string{n.Value}
	}
	for _, child := range n.Content {
		anchors = append(anchors, Aliases(child)...)
	}
	return anchors
}

func (d *Doc) anew() (string, error) {
	if !d.isJSON() {
		return style{}.encode(d.Root, false) + "\n", nil
	}
	var out bytes.Buffer
	err := json.Indent(&out, []byte(compact(d.Root)+"\n"), "", "  ")
	return out.String(), err
}

// encode writes a node by itself, without comments and without a last line break.
func (s style) encode(n *Node, flow bool) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(s.bare(n, flow)) // a tree that was parsed encodes, and the caller reads the text back
	return strings.TrimSuffix(out.String(), "\n")
}

func (s style) bare(n *Node, flow bool) *Node {
	own := &Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	switch {
	case IsNull(n):
		own.Value = "null"
	case n.Kind != yaml.ScalarNode && flow:
		own.Style = yaml.FlowStyle
	case n.ShortTag() == "!!str" && (needsQuotes(n.Value) || (flow || s.quoteLines) && strings.Contains(n.Value, "\n")):
		own.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		own.Content = append(own.Content, s.bare(child, flow))
	}
	return own
}

// needsQuotes picks out the texts that the encoder's own choice of style does not keep intact.
func needsQuotes(text string) bool {
	return text == "<<" || strings.TrimLeft(text, " \t\n") != text || strings.HasSuffix(text, "\n\n") ||
		strings.ContainsAny(text, "\u0085\u2028\u2029")
}

// flowValue writes a value as it stands between brackets.
func (s style) flowValue(n *Node) string {
	if s.json {
		return compact(n)
	}
	list := s.encode(&Node{Kind: yaml.SequenceNode, Content: []*Node{n}}, true)
	return strings.TrimSuffix(strings.TrimPrefix(list, "["), "]")
}

// blockEntry writes a key with its value or, without a key, an item. Its first line is not indented.
func (s style) blockEntry(key, value *Node, indent string) string {
	if key == nil {
		return "-" + s.blockValue(false, value, indent)
	}
	return s.flowValue(key) + ":" + s.blockValue(true, value, indent)
}

// blockValue writes what follows a key's colon, or an item's dash.
func (s style) blockValue(keyed bool, value *Node, indent string) string {
	parent, head := &Node{Kind: yaml.SequenceNode, Content: []*Node{value}}, "-"
	if keyed {
		parent, head = &Node{Kind: yaml.MappingNode, Content: []*Node{newText("k"), value}}, "k:"
	}
	lines := strings.Split(strings.TrimPrefix(s.encode(parent, false), head), "\n")
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = indent + line
		}
	}
	return strings.Join(lines, "\n")
}

// Inline gives every alias a copy of its value, so that changing one value changes no other.
func (d *Doc) Inline() { *d.Root = *expanded(d.Root) }

func expanded(n *Node) *Node {
	own := &Node{Kind: resolve(n).Kind, Tag: resolve(n).Tag, Value: resolve(n).Value, Line: n.Line, Column: n.Column}
	for _, pair := range Pairs(n) {
		own.Content = append(own.Content, expanded(pair.Key), expanded(pair.Value))
	}
	for _, item := range Items(n) {
		own.Content = append(own.Content, expanded(item))
	}
	return own
}
