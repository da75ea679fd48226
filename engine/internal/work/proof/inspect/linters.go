package inspect

import (
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
)

var (
	linter = re(`(?i)(^|[^a-z])(\w*lint\w*|vet|\w*fmt|format\w*|(code|check)?style|typecheck|staticcheck` +
		`|goimports|ruff|flake8|pyflakes|pycodestyle|mypy|pyright|black|isort|py_compile|compileall|tsc|prettier` +
		`|biome|clippy|shellcheck|rubocop|spotless|grep|rg|node (--check|-c))($|[^a-z])`)
	// onlyTests matches a command that starts a test runner, or leads to a script that is followed.
	onlyTests = re(
		`^(\S*python\S* -m )?(\S*/)?(pytest|unittest|jest|vitest|mocha|(go|cargo) test|node --test|cd)( |$)`,
		`^(npm|yarn|pnpm) (run )?test$`,
	)
)

// NamesLinter reports whether a text names a program that reads code without running it.
func NamesLinter(text string) bool { return linter.in(text) }

// mayLint reports whether a linter, a compiler's warning or a coverage floor may decide a command. If none does,
// their settings and the comments that quieten them cannot move a verdict.
func (s *survey) mayLint(failing []testreport.Test) bool {
	isCheck := func(command string) bool { return !onlyTests.in(command) || strings.Contains(command, "cov") }
	// A file that did not build has no name of its own, and a linter may run as a test.
	isComplaint := func(test testreport.Test) bool {
		return test.Name == test.File || NamesLinter(strings.TrimPrefix(test.Name, test.File))
	}
	failsBesideTests := !s.project.Green && len(failing) == 0
	return len(s.commands) == 0 || slices.ContainsFunc(s.commands, isCheck) ||
		failsBesideTests || slices.ContainsFunc(failing, isComplaint)
}
