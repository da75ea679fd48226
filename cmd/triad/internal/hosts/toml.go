package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFile is Codex's config. The library cannot write a file back as it was, so edits replace or
// add whole statements.
type tomlFile struct{}

const tomlSection = "mcp_servers"

func (tomlFile) read(text string) (entry, error) {
	var settings entry
	err := toml.Unmarshal([]byte(text), &settings)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	current, _ := valueAt(settings, tomlSection, serverName).(entry)
	return current, err
}

func (tomlFile) set(text string, fields []field) (string, error) {
	for _, f := range fields {
		text = setTOML(endLine(text), slices.Concat([]string{tomlSection, serverName}, f.path), f.value)
	}
	return text, nil
}

func setTOML(text string, path []string, value any) string {
	table, key := path[:len(path)-1], path[len(path)-1]
	assignment := key + " = " + inline(value) + "\n"
	statements := splitTOML(text)
	inside, last := false, -1
	for i, s := range statements {
		if s.header {
			inside = slices.Equal(s.path, table)
		}
		if !inside || len(s.path) == 0 {
			continue
		}
		last = i
		if !s.header && s.path[0] == key {
			return text[:s.start] + commentsIn(text[s.start:s.end]) + assignment + text[s.end:]
		}
	}
	if last >= 0 {
		return text[:statements[last].end] + assignment + text[statements[last].end:]
	}
	if text != "" {
		text += "\n"
	}
	return text + "[" + strings.Join(table, ".") + "]\n" + assignment
}

// commentsIn gives each comment of a statement a line of its own.
func commentsIn(statement string) string {
	var comments strings.Builder
	var collect func(*unstable.Node)
	collect = func(node *unstable.Node) {
		for ; node != nil; node = node.Next() {
			if node.Kind == unstable.Comment {
				comments.WriteString(endLine(string(node.Data)))
			}
			collect(node.Child())
		}
	}
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(statement))
	for parser.NextExpression() {
		collect(parser.Expression())
	}
	return comments.String()
}

// statement is a table's header, an assignment, or with no path a comment or a blank line.
type statement struct {
	start, end int
	header     bool
	path       []string
}

// splitTOML takes each shortest run of lines that is TOML by itself.
func splitTOML(text string) (statements []statement) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		var decoded entry
		if err := toml.Unmarshal([]byte(text[start:end]), &decoded); err != nil {
			continue
		}
		s := statement{start: start, end: end, header: strings.HasPrefix(strings.TrimSpace(text[start:end]), "[")}
		for len(decoded) == 1 {
			for key, value := range decoded {
				s.path = append(s.path, key)
				decoded, _ = value.(entry)
			}
		}
		statements = append(statements, s)
		start = end
	}
	return statements
}
