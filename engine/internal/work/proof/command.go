package proof

import (
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/text/clip"
)

// command is one command's results over all the experiments.
type command struct {
	line string
	// baselines are the runs without the change, and before is what they add up to.
	baselines                          []result
	before, after, oldTests, oldSource result
}

func (e Experiments) commands() []command {
	if len(e.Before) == 0 {
		return nil
	}
	source, tests := e.Split()
	commands := make([]command, len(e.Before[0]))
	for i, first := range e.Before[0] {
		c := command{line: first.Command}
		for _, run := range e.Before {
			c.baselines = append(c.baselines, run.result(i))
		}
		names := changingNamesIn(c.baselines)
		for j, baseline := range c.baselines {
			c.baselines[j] = names.numbered(baseline)
		}
		c.before = c.baselines[0]
		for _, later := range c.baselines[1:] {
			c.before = c.before.updated(later)
		}
		c.after = names.numbered(e.After.result(i))
		c.oldTests = names.numbered(e.OldTests.result(i))
		c.oldSource = names.numbered(e.OldSource.result(i))
		// A change that is all source or all tests needs no run of its parts.
		switch {
		case e.OldTests != nil || e.After == nil:
		case len(tests) == 0:
			c.oldTests = c.after
		case len(source) == 0:
			c.oldTests, c.oldSource = c.before, c.after
		}
		commands[i] = c
	}
	return commands
}

func (c command) quoted() string { return "`" + clip.Middle(c.line, maxNameBytes) + "`" }

// alwaysFailed reports whether a test failed without the change, in every run that reached it.
func (c command) alwaysFailed(test testreport.Test) bool {
	return c.before.failed(test) && all(c.baselines, func(r result) bool { return r.failed(test) || r.leftOut(test) })
}

// flaky reports whether the command failed without the change, but not again, or not in any same test.
func (c command) flaky() bool {
	first := c.baselines[0]
	if !first.red {
		return false
	}
	if len(first.failing()) > 0 && len(first.Unbuilt) == 0 {
		return !slices.ContainsFunc(first.failing(), c.alwaysFailed)
	}
	return !all(c.baselines, func(r result) bool { return r.red })
}

// red reports whether the command failed in every run without the change, and in the same way.
func (c command) red() bool { return c.baselines[0].red && !c.flaky() }

// passes reports whether a run of the command is green, or fails only as it did without the change.
// Whether those old failures are excused is another matter.
func (c command) passes(r result) bool {
	if !r.red || r.raw.TimedOut || len(r.raw.Altered) > 0 {
		return r.green
	}
	if len(r.failures()) > 0 {
		return len(compare(c.before, r).StillFailing) == len(r.failures())
	}
	// A linter has no single tests, so only its words can show that nothing is new.
	return c.red() && !r.known && !c.before.known && shapeOf(r.raw.Output) == shapeOf(c.before.raw.Output)
}

// fixed returns the tests that the source changes alone mend.
func (c command) fixed() []testreport.Test {
	if !c.red() {
		return nil
	}
	// A test that takes its parameters from the source has another name once they are mended.
	replaced := countByGroup(where(c.before.failing(), func(test testreport.Test) bool {
		return !c.oldTests.has(test) && c.alwaysFailed(test) && !isNumbered(test)
	}))
	return where(c.oldTests.passing(), func(test testreport.Test) bool {
		return c.alwaysFailed(test) || replaced[groupOf(test)] > 0 && !c.before.has(test)
	})
}

// mendedByExitCode reports whether the source changes alone mend a failure that is no single test's.
func (c command) mendedByExitCode() bool {
	if !c.red() || !c.oldTests.green || c.oldTests.foundNothing() {
		return false
	}
	// With a known runner, its tests passed and something beside them failed, as in `pytest && mypy`.
	return !c.before.known || len(c.before.passing()) > 0 && len(c.before.failures()) == 0
}
