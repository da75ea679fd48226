package released

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var (
	// flagLine is a flag in a command's help: its letter, its name, and the name of its value if it takes one.
	flagLine    = regexp.MustCompile(`^ +(?:(-\w), )?(--[\w-]+)( \S+)?  `)
	flagDefault = regexp.MustCompile(`\((default [^ ]+)\)$`)
)

// hiddenFlags take a value, and are in no help.
var hiddenFlags = []string{"doctor --model"}

// printingCommands print a result with --json. RUN stands for a run's id.
var printingCommands = []string{
	"config show", "config validate", "config path", "key list", "models", "version",
	"runs list", "runs show RUN", "runs show RUN --requests", "runs show RUN --result", "runs stats --days 0", "runs prune",
}

func takeCommands(t *testing.T, binary string) string {
	site, runID := openFinished(t, binary)
	var found facts
	site.addCommand(&found, nil)
	for _, words := range hiddenFlags {
		if site.command(binary, strings.Fields(words+" 1 --help")...).Run() == nil {
			found.add("triad "+words, "takes a value")
		}
	}
	for _, host := range site.completions("install") {
		found.add("triad install", "knows "+host)
	}
	for _, words := range printingCommands {
		var result any
		must(t, json.Unmarshal([]byte(site.run("", binary, strings.Fields(strings.Replace(words, "RUN", runID, 1)+" --json")...)), &result))
		found.addFields("triad "+words+" result", result)
	}
	return found.String()
}

// addCommand adds a command and all that are under it.
func (s *site) addCommand(found *facts, words []string) {
	s.t.Helper()
	help := s.run("", s.binary, append(words, "--help")...)
	found.addHelp(strings.Join(append([]string{"triad"}, words...), " "), help)
	if strings.Contains(help, " [command]\n") {
		for _, name := range s.completions(words...) {
			s.addCommand(found, append(words[:len(words):len(words)], name))
		}
	}
}

// completions returns the words that a shell would offer next.
func (s *site) completions(words ...string) (names []string) {
	s.t.Helper()
	for line := range strings.Lines(s.run("", s.binary, append(append([]string{"__complete"}, words...), "")...)) {
		if !strings.HasPrefix(line, ":") {
			names = append(names, strings.Fields(line)[0])
		}
	}
	return names
}

func (f *facts) addHelp(command, help string) {
	f.add(command, "exists")
	if _, rest, ok := strings.Cut(help, "\nAliases:\n"); ok {
		aliases, _, _ := strings.Cut(rest, "\n")
		for alias := range strings.SplitSeq(aliases, ",") {
			f.add(command, "answers to "+strings.TrimSpace(alias))
		}
	}
	for line := range strings.SplitSeq(help, "\n") {
		parts := flagLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		letter, flag, kind := parts[1], command+" "+parts[2], "is a switch"
		if parts[3] != "" {
			kind = "takes a value"
		}
		f.add(flag, kind)
		if letter != "" {
			f.add(flag, "answers to "+letter)
		}
		if value := flagDefault.FindStringSubmatch(line); value != nil {
			f.add(flag, value[1])
		}
	}
}
