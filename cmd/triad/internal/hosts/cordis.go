package hosts

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed dsh-entry.yml
var dshEntry string

// cordisPatch is DSH's list of changes to its plugins. One `insert` among them adds triad.
type cordisPatch struct{}

func (cordisPatch) read(text string) (entry, error) {
	document, err := parsePatch(text)
	if err != nil {
		return nil, err
	}
	config := findConfig(document)
	if config == nil {
		return nil, nil
	}
	current := entry{}
	return current, config.Decode(&current)
}

func (cordisPatch) set(text string, fields []field) (string, error) {
	document, err := parsePatch(text)
	if err != nil {
		return "", err
	}
	if findConfig(document) == nil {
		if text, err = withNewEntry(text, document); err != nil {
			return "", err
		}
		if document, err = parsePatch(text); err != nil {
			return "", err
		}
	}
	config := findConfig(document)
	for _, f := range fields {
		if err := setYAML(config, f.path, f.value); err != nil {
			return "", err
		}
	}
	return rewrite(text, document, config)
}

// parsePatch returns a document that holds a list, which has no items where the file has none.
func parsePatch(text string) (*yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("it holds more than one YAML document"), err)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.SequenceNode, Column: 1}}}, nil
	}
	if top := document.Content[0]; top.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("line %d: DSH expects a list of patches, each starting with a dash", top.Line)
	}
	return &document, nil
}

// findConfig returns the settings of the inserted MCP client that serves triad, under whatever id.
func findConfig(document *yaml.Node) *yaml.Node {
	for _, patch := range document.Content[0].Content {
		inserted := child(patch, "insert")
		if inserted == nil {
			continue
		}
		for _, plugin := range inserted.Content {
			config := child(plugin, "config")
			if name := child(config, "serverName"); name != nil && name.Value == serverName {
				return config
			}
		}
	}
	return nil
}

func withNewEntry(text string, document *yaml.Node) (string, error) {
	list := document.Content[0]
	if list.Style&yaml.FlowStyle == 0 {
		return endLine(text) + indented(dshEntry, list.Column-1), nil
	}
	if len(list.Content) == 0 {
		lines := strings.SplitAfter(endLine(text), "\n")
		lines[list.Line-1] = strings.TrimLeft(strings.Replace(lines[list.Line-1], "[]", "", 1), " \n")
		return strings.Join(lines, "") + dshEntry, nil
	}
	list.Style = 0
	text, err := encodeYAML(document)
	return text + dshEntry, err
}
