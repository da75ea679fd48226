package inspect

import (
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
)

// Halves is the change to a module that holds its own tests, as if those stood in a file of their own.
type Halves struct {
	// Source is the new source with the old tests. It is empty if only the tests have changed.
	// Tests is the old source with those of the new tests that can stand without the new source.
	Source, Tests workspace.Changeset
}

// Halve parts each module whose inline tests have changed. kinds has the kinds of the changed files.
func Halve(changes workspace.Changeset, kinds map[string]Kind) map[string]Halves {
	modules := slices.DeleteFunc(slices.Clone(changes), func(e workspace.Entry) bool {
		return !canBeHalved(e) || kinds[e.Path] == TestFile
	})
	if !slices.ContainsFunc(modules, func(e workspace.Entry) bool { return kinds[e.Path] == Both }) {
		return nil
	}
	// The tests of a new Rust module are built only if the old source gets its declaration too.
	added := map[string]bool{}
	for _, e := range modules {
		if !e.Existed && path.Ext(e.Path) == ".rs" {
			added[path.Base(strings.TrimSuffix(strings.TrimSuffix(e.Path, "/mod.rs"), ".rs"))] = true
		}
	}
	halves := map[string]Halves{}
	for _, e := range modules {
		withText := func(text string) workspace.Changeset {
			half := e
			half.New = []byte(text)
			return workspace.Changeset{half}
		}
		oldSource, oldTests := splitItems(e.Path, string(e.Old), nil)
		source, _ := splitItems(e.Path, string(e.New), nil)
		_, tests := splitItems(e.Path, string(e.New), added)
		bare := withoutNewExamples(e.Path, oldSource, source)
		isDeclared := !e.Existed && path.Ext(e.Path) == ".rs"
		switch {
		case tests == oldTests && !isDeclared && (bare == source || kinds[e.Path] != Both):
		case e.Existed && strings.TrimSpace(source) == strings.TrimSpace(oldSource):
			halves[e.Path] = Halves{Tests: workspace.Changeset{e}}
		default:
			halves[e.Path] = Halves{Source: withText(bare + oldTests), Tests: withText(oldSource + tests)}
		}
	}
	return halves
}

func canBeHalved(entry workspace.Entry) bool {
	return !entry.Deleted && slices.Contains([]string{".rs", ".py"}, path.Ext(entry.Path))
}

// halvesShowItsTests reports whether a module is Both only through tests that its halves part from it, so that
// experiments judge them. That leaves out an edited example in documentation, and test code inside an item.
func (s *survey) halvesShowItsTests(entry workspace.Entry) bool {
	name := entry.Path
	if !canBeHalved(entry) || s.scripts[name] || s.isShipped(name) {
		return false
	}
	old, _ := splitItems(name, string(entry.Old), nil)
	now, _ := splitItems(name, string(entry.New), nil)
	return s.parse(name, old).inlineTests() == s.parse(name, withoutNewExamples(name, old, now)).inlineTests()
}

// withoutNewExamples takes the examples that the old text lacks out of the new text's documentation.
// If an old example was edited or removed, the new ones may be its successors, and all stay.
func withoutNewExamples(name, old, now string) string {
	had := map[string]int{}
	for _, example := range lex(languageOf(name), old).examples() {
		had[example.text]++
	}
	lines := strings.SplitAfter(now, "\n")
	for _, example := range lex(languageOf(name), now).examples() {
		had[example.text]--
		endsAString := strings.Contains(example.text, `"""`) || strings.Contains(example.text, "'''")
		if had[example.text] < 0 && !endsAString {
			clear(lines[example.start:example.end])
		}
	}
	for _, missing := range had {
		if missing > 0 {
			return now
		}
	}
	return strings.Join(lines, "")
}

// documentedExample is a run of lines in documentation that a runner can execute.
type documentedExample struct {
	start, end int
	text       string
}

func (f *file) examples() (found []documentedExample) {
	f.markExamples()
	for i, l := range f.lines {
		if !l.test {
			continue
		}
		if i == 0 || !f.lines[i-1].test {
			found = append(found, documentedExample{start: i})
		}
		last := &found[len(found)-1]
		last.end, last.text = i+1, last.text+strings.TrimSpace(l.raw)+"\n"
	}
	return found
}

var moduleDeclaration = re(`^(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;`)

// splitItems parts a Rust module's outermost items into tests and the rest. The declarations of the given
// modules go with the tests. In another language, all is source.
func splitItems(name, text string, modules map[string]bool) (source, tests string) {
	if path.Ext(name) != ".rs" {
		return text, ""
	}
	f := lex(languageOf(name), text)
	f.markRustTests()
	parts := map[bool]*strings.Builder{false: {}, true: {}}
	isTest, documentation := false, ""
	for _, l := range f.lines {
		switch {
		case l.parent >= 0:
		case strings.TrimSpace(l.code) != "":
			declared := moduleDeclaration().FindStringSubmatch(l.code)
			isTest = l.test && !rustFileGate.in(l.code) || declared != nil && modules[declared[1]]
		case strings.HasPrefix(l.comment, "///"):
			documentation += l.raw + "\n" // It does not build without the item that follows.
			continue
		case !l.test:
			isTest = false
		}
		parts[isTest].WriteString(documentation + l.raw + "\n")
		documentation = ""
	}
	return parts[false].String(), parts[true].String()
}
