package change

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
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

// WarnOfChangedTests tells the caller when the work has altered tests that were there. Adding some is no news.
func WarnOfChangedTests(scope run.Scope, changes workspace.Changeset) {
	var altered []string
	for _, entry := range changes {
		if inspect.IsTestFile(entry.Path) && !onlyAdds(entry) {
			altered = append(altered, entry.Path)
		}
	}
	if len(altered) > 0 {
		names := clip.Head(strings.Join(altered, ", "), tailBytes, "…")
		scope.Warn("the worker changed tests (%s); check that they still test what they should", names)
	}
}

// onlyAdds reports whether a test file has only gained tests or assertions.
func onlyAdds(entry workspace.Entry) bool {
	_, removed := workspace.Changeset{entry}.LineCounts()
	isOtherEdit := func(edit inspect.TestEdit) bool { return !edit.GainedAssertions }
	if inspect.IsSettings(entry.Path) || slices.ContainsFunc(inspect.EditedTests(entry), isOtherEdit) {
		return false
	}
	return removed == 0 || proof.OnlyAddsTests(entry)
}

// WarnOfLimits says what limits the proof of a change.
func WarnOfLimits(scope run.Scope, shown *api.Proof) {
	if shown.Level == api.ProofExitCode && shown.After == nil {
		scope.Warn("no known test runner reported single tests, so only the exit code shows the fix")
	}
}

// warn is for the attempt that a run ends with.
func (a Attempt) warn(scope run.Scope) {
	a.fixes.warn(scope)
	if a.Run == nil {
		return
	}
	findings := a.Evidence.Findings
	// Beside a mended test, those that always skip are no news, unless the sandbox may be why they do.
	if skipped := findings.Skipped; len(skipped) > 0 && (findings.Level != api.ProofTests || !a.Run.Sandbox.Loopback) {
		names := clip.Head(strings.Join(skipped, ", "), 2*maxSentenceBytes, "…")
		scope.Warn("these tests were skipped, and show nothing: %s", names)
	}
	for _, result := range a.Run.Results {
		if len(result.Regenerated) > 0 {
			scope.Warn("the command %q rewrites %s, which the patch leaves as it is; to keep that, "+
				"put the generator in fixCommands", result.Command,
				clip.Head(strings.Join(result.Regenerated, ", "), 2*maxSentenceBytes, "…"))
		}
		if hint := cmp.Or(result.Hindrance, result.Hint); hint != "" && a.Run.fails(result) {
			scope.Warn("the sandbox may be why %q fails: %s", result.Command, hint)
		}
	}
}
