package proof

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/testreport"
)

// Excuses are the caller's `knownFailures`: names of tests, or patterns with *.
type Excuses []string

// excuses reports whether the caller has excused a test. One that the task names takes its full name.
func (e Experiments) excuses(test testreport.Test) bool {
	return slices.ContainsFunc(e.Excuses, func(excuse string) bool {
		if excuse == test.Name || excuse == test.Function {
			return true
		}
		return matches(excuse, test.Name) && !isNamedIn(e.Task, test)
	})
}

// matches lets * stand for any text. Brackets are part of a test's name, so no glob library will do.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 || !ok {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, ok = strings.Cut(rest, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

func (x Excuses) coverEverything() bool {
	return slices.ContainsFunc(x, func(excuse string) bool { return strings.Trim(excuse, "*") == "" })
}

// unexcused says why a command that leaves only old failures does not count as passing. It is empty if it does.
func (e Experiments) unexcused(c command) string {
	isExcused := func(test testreport.Test) bool { return c.alwaysFailed(test) && c.after.covered(test, e.excuses) }
	left := where(c.after.failing(), func(test testreport.Test) bool { return !isExcused(test) })
	switch {
	case !c.after.red:
		return ""
	case len(c.after.failures()) == 0:
		return c.quoted() + " fails as it did before the change; mend that first, or leave the command out"
	case len(c.after.Unbuilt) > 0:
		return NamesOf(c.after.Unbuilt) +
			" did not build before the change either; mend that first, or narrow the command"
	case len(left) > 0:
		return "Tests that failed before the change still fail (" + listOf(namesOf(left), 3) + "); " +
			"if they are outside the task, name them in knownFailures"
	case c.after.StoppedEarly:
		return c.quoted() + " stops at an excused failure, so the rest did not run; let it go on after a failure"
	case c.runnerIsFollowed():
		return c.quoted() +
			" ends at an excused failure, so its later steps did not run; give each step as a command of its own"
	}
	return ""
}

// pattern compiles an expression when it is first used, so that no start pays for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	stepSeparator = pattern(`&&|;|\n`)
	runnerName    = pattern(`\b(py\.?test|unittest|manage\.py|go test|gotestsum|jest|vitest|mocha|node|cargo` +
		`|mvnw?|gradlew?|ctest)\b`)
)

// runnerIsFollowed reports whether a command may have steps after its test runner, which a failing test
// keeps from running.
func (c command) runnerIsFollowed() bool {
	steps := where(stepSeparator().Split(c.line, -1), func(step string) bool { return strings.TrimSpace(step) != "" })
	return slices.ContainsFunc(steps[:max(len(steps)-1, 0)], func(step string) bool {
		return runnerName().MatchString(step) || !runnerName().MatchString(steps[len(steps)-1]) && !isSetUp(step)
	})
}

// isSetUp recognises a step that only prepares the shell.
func isSetUp(step string) bool {
	return slices.Contains([]string{"cd", "export", "source", ".", "set"}, strings.Fields(step)[0])
}

// HiddenSteps returns the excused failures of commands such as `make test`, whose scripts may go on after the
// runner. Only a run without those tests shows what follows them.
func (e Experiments) HiddenSteps() (excused []testreport.Test) {
	for _, c := range e.commands() {
		if c.after.red && e.unexcused(c) == "" && !runnerName().MatchString(c.line) {
			excused = append(excused, c.after.failing()...)
		}
	}
	return excused
}
