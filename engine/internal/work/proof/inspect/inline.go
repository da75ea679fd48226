package inspect

import (
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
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
		f.markExamples(func(comment string, inside bool) (bool, bool) {
			fence := strings.HasPrefix(strings.TrimLeft(comment, "/! "), "```")
			documents := strings.HasPrefix(comment, "///") || strings.HasPrefix(comment, "//!")
			return documents && (fence || inside), documents && fence != inside
		})
	case "python":
		if s.named[name] {
			f.markBlocks(pythonTest)
		}
		if s.runsDoctests() || strings.Contains(text, "doctest.testmod") {
			f.markExamples(func(comment string, inside bool) (bool, bool) {
				comment = strings.Trim(comment, " \t\r\"'")
				example := strings.HasPrefix(comment, ">>>") || inside && comment != ""
				return example, example
			})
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
		if code := strings.TrimSpace(f.lines[above].code); !strings.HasPrefix(code, "@") && !strings.HasPrefix(code, "#[") {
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

// markExamples marks the examples in documentation that a runner executes. step is given each line's
// comment and whether an example is open, and says whether the line is in one and whether one stays open.
func (f *file) markExamples(step func(comment string, inside bool) (example, open bool)) {
	inside := false
	for i, l := range f.lines {
		var example bool
		example, inside = step(l.comment, inside)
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

var moduleDeclaration = re(`^(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;`)

// InlineTests returns the part of a change that is Rust's inline tests: each changed module as it was,
// but with its new tests. It is empty if no such tests changed. kinds has the kinds of the changed files.
func InlineTests(changes workspace.Changeset, kinds map[string]Kind) (tests workspace.Changeset) {
	modules := slices.DeleteFunc(slices.Clone(changes), func(e workspace.Entry) bool {
		return path.Ext(e.Path) != ".rs" || e.Deleted || kinds[e.Path] == TestFile
	})
	if !slices.ContainsFunc(modules, func(e workspace.Entry) bool { return kinds[e.Path] == Both }) {
		return nil
	}
	// The tests of a new module are built only if the old source gets its declaration too.
	added := map[string]bool{}
	for _, e := range modules {
		if !e.Existed {
			added[path.Base(strings.TrimSuffix(strings.TrimSuffix(e.Path, "/mod.rs"), ".rs"))] = true
		}
	}
	for _, e := range modules {
		source, _ := splitRust(e.Old, nil)
		_, newTests := splitRust(e.New, added)
		e.New = []byte(source + newTests)
		if newTests != "" || !e.Existed {
			tests = append(tests, e)
		}
	}
	return tests
}

// splitRust parts a module's outermost items into tests and the rest. The declarations of the given
// modules go with the tests.
func splitRust(text []byte, modules map[string]bool) (source, tests string) {
	f := lex(languageOf(".rs"), string(text))
	f.markRustTests()
	parts := map[bool]*strings.Builder{false: {}, true: {}}
	isTest := false
	for _, l := range f.lines {
		if l.parent < 0 && strings.TrimSpace(l.code) != "" {
			declared := moduleDeclaration().FindStringSubmatch(l.code)
			isTest = l.test && !rustFileGate.in(l.code) || declared != nil && modules[declared[1]]
		} else if l.parent < 0 && !l.test {
			isTest = false
		}
		parts[isTest].WriteString(l.raw + "\n")
	}
	return parts[false].String(), parts[true].String()
}
