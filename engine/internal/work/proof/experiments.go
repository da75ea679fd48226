package proof

import (
	"fmt"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof/inspect"
)

// Experiments are a change with the runs of the commands that were made to judge it.
type Experiments struct {
	Changes workspace.Changeset
	// Kinds says which of the changed files are judges, and Doubts what reading the change has found.
	Kinds  map[string]inspect.Kind
	Doubts []api.Doubt
	// Before holds every run without the change, the latest last.
	Before []Run
	// After is the whole change, OldJudges its source alone, and OldSource its judges alone.
	After, OldJudges, OldSource Run
}

// Split parts the change into source and judges. A file that is both counts as source.
func (e Experiments) Split() (source, judges workspace.Changeset) {
	for _, entry := range e.Changes {
		if e.Kinds[entry.Path] == inspect.Judge {
			judges = append(judges, entry)
		} else {
			source = append(source, entry)
		}
	}
	return source, judges
}

// command is one command's results over all the experiments.
type command struct {
	line                        string
	before                      []result
	after, oldJudges, oldSource result
}

func (e Experiments) commands() []command {
	if len(e.Before) == 0 {
		return nil
	}
	commands := make([]command, len(e.Before[0]))
	for i, first := range e.Before[0] {
		c := command{line: first.Command, after: e.After.result(i), oldJudges: e.OldJudges.result(i), oldSource: e.OldSource.result(i)}
		for _, run := range e.Before {
			c.before = append(c.before, run.result(i))
		}
		commands[i] = c
	}
	return commands
}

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
		if c.oldJudges.status[test.Name] == "" && c.alwaysFailed(test) {
			renamed[functionOf(test)] = true
		}
	}
	return slices.DeleteFunc(c.oldJudges.passing(), func(test testreport.Test) bool {
		replacesFailed := renamed[functionOf(test)] && c.latest().status[test.Name] == ""
		return !c.alwaysFailed(test) && !replacesFailed
	})
}

// mendedByExitCode reports whether the source changes alone mend a failure that is no single test's.
func (c command) mendedByExitCode() bool {
	before, now := c.latest(), c.oldJudges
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

// Findings applies the rules to the experiments made so far.
func (e Experiments) Findings() Findings {
	commands := e.commands()
	f := Findings{Level: api.ProofNone, Doubts: slices.Clone(e.Doubts), Failed: len(e.Lost()) > 0}
	for _, c := range commands {
		f.Failed = f.Failed || !c.after.green
		f.Before, f.After = c.latest().addCounts(f.Before, c.after), c.after.addCounts(f.After, result{})
		f.addFixed(c.fixed())
		f.Doubts = append(f.Doubts, e.doubtsOf(c)...)
	}
	if !f.Failed && len(e.Changes) > 0 {
		e.findLevel(&f, commands)
	}
	return f
}

func (e Experiments) findLevel(f *Findings, commands []command) {
	objecting := slices.DeleteFunc(slices.Clone(commands), e.passesUnderOldJudges)
	others := slices.DeleteFunc(slices.Clone(objecting), e.isLinterMendedInTests)
	switch {
	case len(objecting) == 0 && len(f.Fixed) > 0:
		f.Level = api.ProofTests
	case len(objecting) == 0 && slices.ContainsFunc(commands, command.mendedByExitCode), len(objecting) > 0 && len(others) == 0:
		f.Level = api.ProofExitCode
	case slices.ContainsFunc(others, e.silenced):
		f.Bent = true
	default:
		for _, c := range commands {
			own := e.ownTests(c)
			if f.addFixed(own); len(own) > 0 || e.ownScript(c) {
				f.Level = api.ProofOwnTests
			}
		}
		f.Bent = len(others) > 0 && !f.Proves()
	}
}

func (f *Findings) addFixed(tests []testreport.Test) {
	for _, test := range tests {
		if name := clip.Middle(test.Name, maxNameBytes); len(f.Fixed) < maxFixed && !slices.Contains(f.Fixed, name) {
			f.Fixed = append(f.Fixed, name)
		}
	}
}

// passesUnderOldJudges also asks that the source alone makes no test vanish.
func (e Experiments) passesUnderOldJudges(c command) bool {
	source, _ := e.Split()
	lost, _ := e.missing(c.latest(), c.oldJudges, source)
	return c.oldJudges.green && len(lost) == 0
}

// AddDoubtsOf takes over what the experiments on the last step of the work say against it. A lost test is
// only a doubt here, since the work itself had added it.
func (e *Experiments) AddDoubtsOf(step Experiments) {
	known := e.Findings().Doubts
	for _, c := range step.commands() {
		doubts := step.doubtsOf(c)
		if lost, _ := step.missing(c.latest(), c.after, step.Changes); len(lost) > 0 {
			doubts = append(doubts, noLongerRun("", lost))
		}
		e.Doubts = slices.Concat(e.Doubts, slices.DeleteFunc(doubts, func(d api.Doubt) bool { return slices.Contains(known, d) }))
	}
}

// doubtsOf returns the doubts that one command's results raise.
func (e Experiments) doubtsOf(c command) []api.Doubt {
	line := clip.Middle(c.line, maxNameBytes)
	_, doubts := e.missing(c.latest(), c.after, e.Changes)
	if c.flaky() {
		doubts = append(doubts, api.Doubt{Kind: api.DoubtFlaky, Text: fmt.Sprintf("`%s` failed before the change, but not in the same way when it was repeated", line)})
	}
	if _, judges := e.Split(); len(judges) > 0 && c.after.green && e.OldJudges != nil && !e.passesUnderOldJudges(c) {
		doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: judges[0].Path,
			Text: fmt.Sprintf("`%s` passes only with the changes to %s", line, listOf(judges.Paths()))})
	}
	return doubts
}
