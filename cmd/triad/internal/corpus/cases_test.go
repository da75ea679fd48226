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

// readCases reads one file of cases. A case that has patches gives one change for each.
func readCases(t *testing.T, folder, label string) (cases []*change) {
	t.Helper()
	project, err := txtar.ParseFile("testdata/" + folder + "/project.txtar")
	must(t, err)
	archive, err := txtar.ParseFile("testdata/" + folder + "/" + label + ".txtar")
	must(t, err)
	base := files{}
	for _, file := range project.Files {
		base[file.Name] = string(file.Data)
	}
	var c, task *change
	for _, section := range archive.Files {
		switch verb, name, _ := strings.Cut(section.Name, " "); verb {
		case "case":
			c = &change{name: name, before: maps.Clone(base), after: maps.Clone(base), independent: files{}}
			c.task, c.commands = "Make the commands pass.", settings(project.Comment, "command")
			task = c
		case "patch":
			cases = slices.DeleteFunc(cases, func(other *change) bool { return other == task })
			c = new(*task)
			c.name, c.after = task.name+"/"+name, maps.Clone(task.after)
		default:
			// An empty line sets the cases apart, and is no part of the last file.
			c.do(t, verb, name, strings.TrimRight(string(section.Data), "\n")+"\n")
			continue
		}
		c.set(section.Data)
		cases = append(cases, c)
	}
	return cases
}

func (c *change) set(text []byte) {
	c.outcome, c.level, c.doubts = setting(text, "outcome"), setting(text, "level"), strings.Fields(setting(text, "doubts"))
	c.task, c.known, c.withdrawn = cmp.Or(setting(text, "task"), c.task), settings(text, "known"), settings(text, "withdraws")
	if commands := settings(text, "command"); commands != nil {
		c.commands = commands
	}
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
