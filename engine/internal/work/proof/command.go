package proof

import (
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/text/clip"
)

// command is one command's results over all the experiments.
type command struct {
	line                       string
	before                     []result
	after, oldTests, oldSource result
}

func (e Experiments) commands() []command {
	if len(e.Before) == 0 {
		return nil
	}
	// A change that is all source or all tests needs no run of its parts.
	source, tests := e.Split()
	switch {
	case e.OldTests != nil || e.After == nil:
	case len(tests) == 0:
		e.OldTests = e.After
	case len(source) == 0:
		e.OldTests, e.OldSource = e.Before[len(e.Before)-1], e.After
	}
	commands := make([]command, len(e.Before[0]))
	for i, first := range e.Before[0] {
		c := command{line: first.Command, after: e.After.result(i)}
		c.oldTests, c.oldSource = e.OldTests.result(i), e.OldSource.result(i)
		for _, run := range e.Before {
			c.before = append(c.before, run.result(i))
		}
		commands[i] = c
	}
	return commands
}

func (c command) quoted() string { return "`" + clip.Middle(c.line, maxNameBytes) + "`" }

func (c command) latest() result { return c.before[len(c.before)-1] }

// alwaysFailed reports whether a test failed in every run without the change.
func (c command) alwaysFailed(test testreport.Test) bool {
	return !slices.ContainsFunc(c.before, func(r result) bool { return !r.failed(test) })
}

// flaky reports whether the command failed without the change, but not again, or not in any same test.
func (c command) flaky() bool {
	if slices.ContainsFunc(c.before, func(r result) bool { return !r.red }) {
		return c.before[0].red
	}
	failed := c.before[0].withStatus(testreport.Failed)
	return len(failed) > 0 && len(c.before[0].Unbuilt) == 0 && !slices.ContainsFunc(failed, c.alwaysFailed)
}

// red reports whether the command failed in every run without the change, and in the same way.
func (c command) red() bool { return c.before[0].red && !c.flaky() }

// fixed returns the tests that the source changes alone mend.
func (c command) fixed() []testreport.Test {
	if !c.red() {
		return nil
	}
	// A test that takes its parameters from the source has another name once they are mended.
	renamed := map[string]bool{}
	for _, test := range c.latest().withStatus(testreport.Failed) {
		if c.oldTests.status[test.Name] == "" && c.alwaysFailed(test) {
			renamed[functionOf(test)] = true
		}
	}
	return slices.DeleteFunc(c.oldTests.passing(), func(test testreport.Test) bool {
		replacesFailed := renamed[functionOf(test)] && c.latest().status[test.Name] == ""
		return !c.alwaysFailed(test) && !replacesFailed
	})
}

// mendedByExitCode reports whether the source changes alone mend a failure that is no single test's.
func (c command) mendedByExitCode() bool {
	before, now := c.latest(), c.oldTests
	switch {
	case !c.red() || !now.green || now.foundNothing():
		return false
	case before.known:
		// Its tests passed and something beside them failed, as in `pytest && mypy`.
		return len(before.passing()) > 0 && len(before.passing()) == len(before.ran()) && len(before.Unbuilt) == 0
	default:
		return true
	}
}
