package yamldoc

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

type slip struct {
	line   *regexp.Regexp
	advice string
}

// slips are the mistakes of typing and pasting that the parser's own words hide.
var slips = sync.OnceValue(func() []slip {
	return []slip{
		{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it and the closing one"},
		{regexp.MustCompile(`^\s*(//|/\*)`), "this line is no YAML comment; start it with # or remove it"},
		{regexp.MustCompile(`^ *\t`), "a tab indents this line; YAML needs spaces"},
		{regexp.MustCompile(`^[ -]*(\w+:)?[\x{a0}\x{3000}]`), "this line has a no-break or full-width space; retype it as a plain one"},
		{regexp.MustCompile(`^[ -]*\w+：`), "this line has a full-width colon; retype it as an ASCII colon and a space"},
		{regexp.MustCompile(`^[ -]*(\w+: *)?\{\w[^"']*， *\w+:`), "this line has a full-width comma; retype it as an ASCII one"},
		{regexp.MustCompile(`^[ -]*“\w+”`), "this line has typographic quotes; retype them as plain ones"},
	}
})

// syntaxProblem words the parser's error for a person.
func (d *Doc) syntaxProblem(err error) error {
	p := &Problem{Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(p.Message, "line %d:", &p.Line); err == nil {
		_, p.Message, _ = strings.Cut(p.Message, ": ")
	}
	if found := d.slipNear(p.Line); found != nil {
		return found
	}
	p.Message += "; check the indentation, quotes and brackets from here on"
	return p
}

// slipNear looks a few lines either way, since the parser blames the place where it lost its way.
func (d *Doc) slipNear(blamed int) *Problem {
	const reach = 3
	lines := strings.Split(d.text, "\n")
	for i := max(blamed-1-reach, 0); i < min(blamed+reach, len(lines)); i++ {
		for _, s := range slips() {
			if s.line.MatchString(lines[i]) {
				return &Problem{Line: i + 1, Message: s.advice}
			}
		}
	}
	return nil
}
