package inspect

import (
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
)

var moduleDeclaration = re(`^(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;`)

// InlineTests returns the part of a change that is Rust's inline tests: each changed module as it was,
// but with its new tests. It is empty if no such tests changed. kinds has the kinds of the changed files.
func InlineTests(changes workspace.Changeset, kinds map[string]Kind) (tests workspace.Changeset) {
	modules := slices.DeleteFunc(slices.Clone(changes), func(e workspace.Entry) bool {
		return path.Ext(e.Path) != ".rs" || e.Deleted || kinds[e.Path] == Judge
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
		if e.New = []byte(source + newTests); newTests != "" || !e.Existed {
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
