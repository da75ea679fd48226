package hosts

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func child(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func setYAML(at *yaml.Node, path []string, value any) error {
	if len(path) == 0 {
		return assign(at, value)
	}
	if at.Tag == "!!null" {
		*at = yaml.Node{Kind: yaml.MappingNode}
	}
	if at.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: %s belongs in a mapping, and something else is there", at.Line, path[0])
	}
	if child(at, path[0]) == nil {
		at.Content = append(at.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, &yaml.Node{Tag: "!!null"})
	}
	return setYAML(child(at, path[0]), path[1:], value)
}

// assign keeps a node's comment, and the items that a list already starts with: they may be
// expressions, or have comments of their own.
func assign(at *yaml.Node, value any) error {
	old := *at
	if err := at.Encode(value); err != nil {
		return err
	}
	at.LineComment, at.Anchor = old.LineComment, old.Anchor
	if at.Kind != yaml.SequenceNode {
		return nil
	}
	at.Style = yaml.FlowStyle
	if old.Kind == yaml.SequenceNode && len(old.Content) > 0 {
		at.Style = old.Style
	}
	for i, item := range old.Content {
		if i < len(at.Content) && item.Value == at.Content[i].Value {
			at.Content[i] = item
		}
	}
	return nil
}

// rewrite returns the text of a document in which one mapping has changed. The library keeps
// comments and tags but not spacing, so only that mapping's lines are replaced, where that comes
// to the same document.
func rewrite(text string, document, changed *yaml.Node) (string, error) {
	whole, err := encodeYAML(document)
	if err != nil {
		return "", err
	}
	part, err := encodeYAML(changed)
	if err != nil {
		return "", err
	}
	lines := strings.SplitAfter(text, "\n")
	first, margin := changed.Line-1, changed.Column-1
	for first > 0 && first <= len(lines) && isComment(lines[first-1]) && depth(lines[first-1]) >= margin {
		first--
	}
	if first >= len(lines) {
		return whole, nil
	}
	end := first
	for i := first; i < len(lines) && (strings.TrimSpace(lines[i]) == "" || isComment(lines[i]) || depth(lines[i]) >= margin); i++ {
		if strings.TrimSpace(lines[i]) != "" && depth(lines[i]) >= margin {
			end = i + 1
		}
	}
	spliced := strings.Join(slices.Replace(lines, first, end, indented(part, margin)), "")
	if sameDocument(spliced, whole) {
		return spliced, nil
	}
	return whole, nil
}

// sameDocument compares all but spacing.
func sameDocument(text, encoded string) bool {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return false
	}
	again, err := encodeYAML(&document)
	return err == nil && slices.Equal(strings.Fields(again), strings.Fields(encoded))
}

func encodeYAML(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(node)
	return text.String(), err
}

func depth(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

func indented(text string, margin int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", margin))
		}
		out.WriteString(line)
	}
	return out.String()
}
