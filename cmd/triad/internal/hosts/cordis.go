package hosts

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"triad/internal/yamldoc"
)

//go:embed dsh-entry.yml
var dshEntry string

// cordisPatch is DSH's list of changes to its plugins. One `insert` among them adds triad.
type cordisPatch struct{}

func (cordisPatch) read(text string) (entry, error) {
	patches, err := parsePatches(text)
	if err != nil || findConfig(patches) == nil {
		return nil, err
	}
	current := entry{}
	return current, findConfig(patches).Decode(&current)
}

func (cordisPatch) set(text string, fields []field) (string, error) {
	patches, err := parsePatches(text)
	if err == nil && findConfig(patches) == nil {
		patches, err = withNewEntry(text, patches)
	}
	if err != nil {
		return "", err
	}
	patches.Inline()
	for _, f := range fields {
		if err := yamldoc.Set(findConfig(patches), f.path, f.value); err != nil {
			return "", err
		}
	}
	data, inPlace, err := patches.Bytes()
	if err == nil && !inPlace {
		err = errors.New("its comments would be lost")
	}
	return string(data), err
}

func parsePatches(text string) (*yamldoc.Doc, error) {
	patches, err := yamldoc.ParseAny([]byte(text))
	if err == nil && !patches.IsBlank() && patches.Root.Kind != yaml.SequenceNode {
		err = fmt.Errorf("line %d: DSH expects a list of patches, each starting with a dash", patches.Root.Line)
	}
	return patches, err
}

// findConfig returns the settings of the inserted MCP client that serves triad, under whatever id.
func findConfig(patches *yamldoc.Doc) *yamldoc.Node {
	for _, patch := range yamldoc.Items(patches.Root) {
		for _, plugin := range yamldoc.Items(yamldoc.Get(patch, "insert")) {
			if config := yamldoc.Get(plugin, "config"); yamldoc.Text(yamldoc.Get(config, "serverName")) == serverName {
				return config
			}
		}
	}
	return nil
}

// withNewEntry appends the entry as text, which keeps its comment. Only a list in brackets takes it as a value.
func withNewEntry(text string, patches *yamldoc.Doc) (*yamldoc.Doc, error) {
	list, lines := patches.Root, strings.SplitAfter(endLine(text), "\n")
	margin := strings.Repeat(" ", max(list.Column-1, 0))
	switch inBrackets := list.Style&yaml.FlowStyle != 0; {
	case inBrackets && len(list.Content) > 0:
		added, err := parsePatches(dshEntry)
		list.Content = append(list.Content, added.Root.Content...)
		return patches, err
	case inBrackets:
		lines[list.Line-1] = strings.TrimLeft(strings.Replace(lines[list.Line-1], "[]", "", 1), " \n")
	}
	for line := range strings.Lines(dshEntry) {
		lines = append(lines, margin+line)
	}
	return parsePatches(strings.Join(lines, ""))
}
