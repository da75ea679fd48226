package inspect

import (
	"slices"
	"strings"
)

var (
	rustTest         = re(`^\s*#\[(cfg\((all\()?test\b|(\w+::)?test\b|rstest\b)`)
	rustAttribute    = re(`^\s*(#\[.*\])?\s*$`)
	rustFileGate     = re(`^\s*#!\[cfg\(`)
	pythonTest       = re(`^(async\s+)?def\s+test`, `^class\s+(Test\w*|\w+\(.*TestCase\))`)
	pythonDefinition = re(`^(async\s+)?(def|class)\s`)
	vitestBlock      = re(`^\s*if\s*\(\s*import\.meta\.vitest`)
)

// parse reads a file in a known language, and marks the tests that stand among its source.
func (s *survey) parse(name, text string) *file {
	f := lex(languageOf(name), text)
	switch f.language.name {
	case "rust":
		f.markRustTests()
		f.markExamples()
	case "python":
		if s.named[name] {
			f.markBlocks(pythonTest)
		}
		if s.runsDoctests() || strings.Contains(text, "doctest.testmod") {
			f.markExamples()
		}
	case "js":
		f.markBlocks(vitestBlock)
	}
	return f
}

func (f *file) markTests(start, end int) {
	for i := start; i < end; i++ {
		f.lines[i].test = true
	}
}

func (f *file) markBlocks(opens pattern) {
	for i, l := range f.lines {
		if !l.test && opens.in(l.code) {
			f.markTests(f.headingOf(i), l.end)
		}
	}
}

// headingOf returns the first of the decorators or attributes above a line, or else that line.
func (f *file) headingOf(i int) int {
	parent := f.lines[i].parent
	for i > 0 {
		above := i - 1
		for f.lines[above].parent > parent {
			above = f.lines[above].parent
		}
		code := strings.TrimSpace(f.lines[above].code)
		if !strings.HasPrefix(code, "@") && !strings.HasPrefix(code, "#[") {
			break
		}
		i = above
	}
	return i
}

// markRustTests marks each item under a test attribute, with all of its attributes.
func (f *file) markRustTests() {
	for i, l := range f.lines {
		if l.test || !strings.Contains(l.code, "#") {
			continue
		}
		if rustFileGate.in(l.code) {
			f.markTests(i, i+1)
		}
		if rustTest.in(l.code) {
			item := i
			for item < len(f.lines)-1 && rustAttribute.in(f.lines[item].code) {
				item++
			}
			f.markTests(f.headingOf(i), f.lines[item].end)
		}
	}
}

// markExamples marks the examples in documentation that a runner can execute.
func (f *file) markExamples() {
	inside := false
	for i, l := range f.lines {
		var example bool
		switch f.language.name {
		case "rust":
			fence := strings.HasPrefix(strings.TrimLeft(l.comment, "/! "), "```")
			documents := strings.HasPrefix(l.comment, "///") || strings.HasPrefix(l.comment, "//!")
			example = documents && (fence || inside)
			inside = documents && fence != inside
		case "python":
			text := strings.Trim(l.comment, " \t\r\"'")
			example = strings.HasPrefix(text, ">>>") || inside && text != ""
			inside = example
		}
		if example && strings.TrimSpace(l.code) == "" {
			f.lines[i].test = true
		}
	}
}

// testText returns what a runner executes of a line in a test: its code, or the example in its comment.
func (l line) testText() string {
	if strings.TrimSpace(l.plain) != "" || !l.test {
		return l.plain
	}
	if strings.HasPrefix(l.comment, "///") || strings.HasPrefix(l.comment, "//!") {
		return l.comment[3:]
	}
	if strings.HasPrefix(l.comment, "//") || strings.HasPrefix(l.comment, "#") {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSpace(l.comment), `"""`)
}

// inlineTests returns the tests among a file's source, without their layout.
func (f *file) inlineTests() string {
	var parts []string
	for _, l := range f.lines {
		if l.test {
			parts = slices.AppendSeq(parts, strings.FieldsSeq(l.testText()))
		}
	}
	return strings.Join(parts, "")
}
