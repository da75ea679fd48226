package change

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// Files checks the list of files that an agent may change, and returns their canonical names.
func Files(setup run.Setup, argument string, names []string) ([]string, error) {
	view := setup.Workspace.View(nil, workspace.Writable{})
	var files []string
	for _, name := range names {
		if isGlob(setup.Workspace.Root, name) {
			return nil, fault.New(fault.Argument, "%s: %.200q is a glob; list each file by its exact path", argument, name)
		}
		file, err := setup.Workspace.Clean(strings.TrimSpace(name))
		if err == nil {
			_, err = view.Text(file) // a binary or oversized file is refused now, not after the model has been paid
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.New(fault.KindOf(err), "%s: %w", argument, err)
		}
		files = append(files, file)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// isGlob takes brackets for part of a name, as in app/[id]/page.tsx, unless they pick other files.
func isGlob(root, name string) bool {
	if strings.ContainsAny(name, "*?") || strings.Contains(name, "{") && strings.Contains(name, ",") {
		return true
	}
	files, name := os.DirFS(root), path.Clean(name)
	_, err := fs.Stat(files, name)
	matches, _ := fs.Glob(files, name) // a malformed pattern is a plain name
	return err != nil && len(matches) > 0
}

var testFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|/)((?i:tests?|__tests__|specs?|testdata)/|(?i:test_[^/]*|tests?\.\w+|conftest\.py|pytest\.ini|(jest|vitest)\.config\.\w+)$)|[._-](?i:tests?|spec)\.\w+$|[a-z]Tests?\.\w+$`)
})

// WarnOfChangedTests tells the caller when the work touched what judges it.
func WarnOfChangedTests(scope run.Scope, changes workspace.Changeset) {
	tests := slices.DeleteFunc(changes.Paths(), func(file string) bool { return !testFile().MatchString(file) })
	if len(tests) > 0 {
		scope.Warn("the worker changed tests (%s); check that they still test what they should", strings.Join(tests, ", "))
	}
}
