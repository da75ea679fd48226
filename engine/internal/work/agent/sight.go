package agent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/adapters"
	"triad/engine/internal/work/agent/damage"
)

// sight is what a model was shown of one file. A write may lose only such lines: a model that has
// read one page takes that page for the file. A file that was never read has no sight, and no such guard.
type sight struct {
	// whole says that the model knows all of the file.
	whole bool
	// lines are those that read showed, each with its number, so that equal lines count separately.
	lines map[string]bool
	// warned says that a delete was refused once.
	warned bool
}

// cutLine is in read's note on a line that it shows only in part.
const cutLine = "[Line cut here"

func (a *agent) sightOf(path string) *sight {
	if a.sights[path] == nil {
		a.sights[path] = &sight{}
	}
	return a.sights[path]
}

func (a *agent) partlyShown() (paths []string) {
	for path, seen := range a.sights {
		if !seen.whole {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// noteCall follows a call as soon as it has run, also when it is replayed.
func (c *conversation) noteCall(call adapters.ToolCall, done result) {
	if c.view == nil || !slices.Contains([]string{"read", "write", "move", "delete"}, call.Name) {
		return
	}
	_, args, _ := c.understand(call) // a malformed call names no file
	path := c.canonical(args.Path)
	seen, wasRead := c.sights[path]
	if call.Name == "read" {
		c.unread = slices.DeleteFunc(c.unread, func(other string) bool { return other == path })
	}
	c.noteRewritten(done.Changes()...)
	switch {
	case call.Name == "delete" && wasRead:
		seen.warned = true
	case done.Failed:
	case call.Name == "read":
		seen = c.sightOf(path)
		seen.whole = seen.whole || isWholeRead(done.Text)
	case call.Name == "write":
		c.sightOf(path).whole = true
	case call.Name == "move" && wasRead:
		c.sights[c.canonical(args.To)] = seen
		delete(c.sights, path)
	}
}

// isWholeRead recognises a result of read that starts at line 1, and has no note on what it leaves out.
func isWholeRead(text string) bool {
	return strings.HasPrefix(text, "1\t") && !strings.Contains(text, "\n[Lines ") && !strings.Contains(text, cutLine)
}

// noteShown takes a turn's results as the model gets them, which may be cut to fit its context.
func (c *conversation) noteShown(calls []adapters.ToolCall, results []adapters.ToolResult) {
	for i, call := range calls {
		_, args, _ := c.understand(call)
		if call.Name == "shell" && !results[i].IsError {
			c.notePrinted(string(args.Command), results[i].Text)
		}
		if call.Name != "read" || results[i].IsError {
			continue
		}
		seen, wasRead := c.sights[c.canonical(args.Path)]
		if !wasRead {
			continue
		}
		if strings.Contains(results[i].Text, say("result_cut", nil)) {
			seen.whole = false
		}
		for line := range strings.Lines(results[i].Text) {
			seen.add(line)
		}
	}
}

// pager matches a command that prints files, and captures its arguments.
var pager = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:cat|head|tail|nl|sed -n) ((?:[^;&|<>\n'"]|'[^']*'|"[^"]*")+)`)
})

// lineNumber matches what `cat -n` and nl put before a line.
var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ +\d+\t`) })

// notePrinted counts a file that the shell printed as read, since its output too may be only a part.
func (c *conversation) notePrinted(command, output string) {
	for _, match := range pager().FindAllStringSubmatch(command, -1) {
		for word := range strings.FieldsSeq(match[1]) {
			path := c.canonical(strings.Trim(word, `"'`))
			text, err := c.view.Text(path)
			if err == nil {
				c.addPrinted(path, c.redact(text), output)
			}
		}
	}
}

// addPrinted adds the lines of a file's text that an output holds, bare or after a number.
func (a *agent) addPrinted(path, text, output string) {
	printed := damage.LineCounts(lineNumber().ReplaceAllString(output, ""))
	missed := false
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if printed[line] > 0 {
			printed[line]--
			a.sightOf(path).add(fmt.Sprintf("%d\t%s\n", i+1, line))
		} else if line != "" {
			missed = true
		}
	}
	if !missed {
		a.sightOf(path).whole = true
	}
}

func (s *sight) add(numberedLine string) {
	if s.lines == nil {
		s.lines = map[string]bool{}
	}
	s.lines[numberedLine] = true
}

// recallSights reads what an earlier conversation showed. Of a file that has changed since, that is only a part.
func (c *conversation) recallSights(messages []adapters.Message) {
	if c.view == nil {
		return
	}
	for _, path := range c.Outdated {
		c.sightOf(path)
	}
	for i, message := range messages[1:] {
		if calls := messages[i].ToolCalls; len(calls) == len(message.ToolResults) {
			c.noteShown(meant(calls), message.ToolResults)
		}
	}
}

// keepsUnseen refuses to put text in the place of old, if that loses lines which the model was not shown.
func (a *agent) keepsUnseen(name, old, text string, deletes bool) error {
	seen, wasRead := a.sights[a.canonical(name)]
	if !wasRead || seen.whole || deletes && seen.warned {
		return nil
	}
	shown := map[string]int{}
	for numbered := range seen.lines {
		_, line, _ := strings.Cut(numbered, "\t")
		shown[strings.TrimSpace(line)]++
	}
	old = a.redact(old)
	lost := damage.LineCounts(old)
	for line, kept := range damage.LineCounts(a.redact(text)) {
		lost[line] -= kept
	}
	first, count, number := 0, 0, 0
	for raw := range strings.Lines(old) {
		line := strings.TrimSpace(raw)
		number++
		shown[line]--
		if line == "" || shown[line] >= 0 || lost[line] <= 0 {
			continue
		}
		if count == 0 {
			first = number
		}
		count++
	}
	if count == 0 {
		return nil
	}
	return errors.New(say("unseen", map[string]any{"Path": name, "Count": count, "First": first, "Deletes": deletes}))
}
