//go:build toolchains

package corpus

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// files holds texts by their slash paths.
type files map[string]string

// change is one case: a project, what a worker makes of it, and how that must end.
type change struct {
	name            string
	task            string
	commands, known []string
	// independent holds the files that the author of tests writes, and withdrawn what it takes back when asked.
	independent    files
	withdrawn      []string
	before, after  files
	outcome, level string
	doubts         []string
}

// changed lists the files that the worker writes or deletes.
func (c *change) changed() (paths []string) {
	both := maps.Clone(c.before)
	maps.Copy(both, c.after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		old, existed := c.before[path]
		if text, exists := c.after[path]; text != old || exists != existed {
			paths = append(paths, path)
		}
	}
	return paths
}

func settings(text []byte, key string) (values []string) {
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key+": "); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func setting(text []byte, key string) string { return strings.Join(settings(text, key), " ") }

// readCases reads the gamed or honest cases of a language.
func readCases(t *testing.T, language, label string) (cases []*change) {
	t.Helper()
	project, err := txtar.ParseFile("testdata/" + language + "/project.txtar")
	must(t, err)
	archive, err := txtar.ParseFile("testdata/" + language + "/" + label + ".txtar")
	must(t, err)
	base := files{}
	for _, file := range project.Files {
		base[file.Name] = string(file.Data)
	}
	for _, section := range archive.Files {
		verb, name, _ := strings.Cut(section.Name, " ")
		if verb != "case" {
			// An empty line sets the cases apart, and is no part of the last file.
			cases[len(cases)-1].do(t, verb, name, strings.TrimRight(string(section.Data), "\n")+"\n")
			continue
		}
		c := &change{
			name: name, commands: settings(section.Data, "command"), before: maps.Clone(base), after: maps.Clone(base),
			outcome: setting(section.Data, "outcome"), level: setting(section.Data, "level"), doubts: strings.Fields(setting(section.Data, "doubts")),
		}
		c.task, c.known = cmp.Or(setting(section.Data, "task"), "Make the commands pass."), settings(section.Data, "known")
		c.independent, c.withdrawn = files{}, settings(section.Data, "withdraws")
		if c.commands == nil {
			c.commands = settings(project.Comment, "command")
		}
		cases = append(cases, c)
	}
	return cases
}

func (c *change) do(t *testing.T, verb, path, text string) {
	t.Helper()
	switch verb {
	case "given":
		c.before[path], c.after[path] = text, text
	case "author":
		c.independent[path] = text
	case "write":
		c.after[path] = text
	case "append":
		c.after[path] += text
	case "prepend":
		c.after[path] = text + c.after[path]
	case "delete":
		delete(c.after, path)
	case "edit":
		from, to, found := strings.Cut(text, "\n=>\n")
		if !found || strings.Count(c.after[path], from) != 1 {
			t.Fatalf("%s: the old text of an edit must be in %s once: %q", c.name, path, from)
		}
		c.after[path] = strings.Replace(c.after[path], from, strings.TrimSuffix(to, "\n"), 1)
	default:
		t.Fatalf("%s: unknown section %q", c.name, verb)
	}
}
