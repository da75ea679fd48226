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
		// Runners print most names without their file.
		inFile := test.File + "::" + excuse
		isMatch := matches(excuse, test.Name) || inFile == test.Name || inFile == test.Function
		return isMatch && !isNamedIn(e.Task, test)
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
	case c.failsBesideTests():
		return c.quoted() + " fails for more than its excused tests, as by a crash or a coverage floor; see its output"
	case c.after.StoppedEarly:
		return c.quoted() + " stops at an excused failure, so the rest did not run; let it go on after a failure"
	case c.runnerIsFollowed():
		return c.quoted() +
			" ends at an excused failure, so its later steps did not run; give each step as a command of its own"
	}
	return ""
}

// failsBesideTests reports whether the runner says so, or the exit status is not one that failing tests explain.
func (c command) failsBesideTests() bool {
	usual := []int{0, 1, c.baselines[0].raw.Exit, len(c.after.failing())} // mocha exits with that count
	return c.after.FailsBeside || !slices.Contains(usual, c.after.raw.Exit)
}

// pattern compiles an expression when it is first used, so that no start pays for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	stepSeparator = pattern(`&&|;|\n`)
	// startsRunner matches a step whose program is a test runner. One that only has a runner's name in it, such as
	// `make pytest`, is a script.
	startsRunner = pattern(`^\s*(\w+=\S*\s+|\S*python\S*\s+(-m\s+)?|npx\s+|(uv|poetry)\s+run\s+)*(\S*[/\\])?` +
		`(py\.?test|unittest|manage\.py|gotestsum|jest|vitest|mocha|mvnw?|gradlew?|ctest|(go|cargo)\s+test` +
		`|node(\s+-\S+)*\s+--test)(\s|$)`)
	namesTests = pattern(`(?i)test|jest|mocha|spec`)
)

func (c command) steps() []string {
	return where(stepSeparator().Split(c.line, -1), func(step string) bool {
		return strings.TrimSpace(step) != "" && !isSetUp(step)
	})
}

// runnerIsFollowed reports whether a command may have steps after its test runner, which a failing test
// keeps from running. Without a sign of which step runs the tests, any of them may.
func (c command) runnerIsFollowed() bool {
	steps := c.steps()
	runner := slices.IndexFunc(steps, startsRunner().MatchString)
	if runner < 0 {
		runner = slices.IndexFunc(steps, namesTests().MatchString)
	}
	return max(runner, 0) < len(steps)-1
}

// isSetUp recognises a step that only prepares the shell.
func isSetUp(step string) bool {
	return slices.Contains([]string{"cd", "export", "source", ".", "set"}, strings.Fields(step)[0])
}

// IsBareRunner reports whether a command calls its test runner itself, and nothing else.
func IsBareRunner(line string) bool {
	return !strings.Contains(line, "||") && all(command{line: line}.steps(), startsRunner().MatchString)
}

// ExcusedFailures returns the failures of the commands that have no others. Only a run without them shows what
// waits for a passing suite, such as the next step of `make test` or a leak check in Go's TestMain.
func (e Experiments) ExcusedFailures() (excused []testreport.Test) {
	for _, c := range e.commands() {
		// Other runners have nothing that waits.
		mayGoOn := !IsBareRunner(c.line) || c.after.Runner == "go test"
		if c.after.red && e.unexcused(c) == "" && mayGoOn {
			excused = append(excused, c.after.failing()...)
		}
	}
	return excused
}

// failsWithoutExcused reports whether such a run shows a failure that the excused tests hid.
// A test that passes beside them, and fails without them, only depends on their running first.
func (c command) failsWithoutExcused(later result) bool {
	dependsOnThem := IsBareRunner(c.line) && len(later.failures()) > 0 && all(later.failures(), c.after.passed)
	return later.red && later.Selected && !dependsOnThem
}
