package change

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof/inspect"
)

// Files expands a list of the files that an agent may change, and checks those that it names.
func Files(ctx context.Context, setup run.Setup, argument string, names []string) (workspace.Writable, error) {
	may, err := setup.Workspace.Expand(ctx, names)
	view := setup.Workspace.View(nil, workspace.Writable{})
	for _, file := range may.Named() {
		// A binary or oversized file is refused now, not after the model has been paid.
		if _, problem := view.Text(file); err == nil && !errors.Is(problem, fs.ErrNotExist) {
			err = problem
		}
	}
	if err != nil {
		return may, fault.New(fault.KindOf(err), "%s: %w", argument, err)
	}
	slices.Sort(may.Files)
	return may, nil
}

// WarnOfChangedTests tells the caller when the work touched what judges it.
func WarnOfChangedTests(scope run.Scope, changes workspace.Changeset) {
	tests := slices.DeleteFunc(changes.Paths(), func(file string) bool { return !inspect.IsTestFile(file) })
	if len(tests) > 0 {
		scope.Warn("the worker changed tests (%s); check that they still test what they should", clip.Head(strings.Join(tests, ", "), tailBytes, "…"))
	}
}
