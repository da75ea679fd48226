package proof

import (
	"path"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/proof/inspect"
)

// ownTests returns the tests that the worker wrote or changed, and that fail on the old source and pass on the new.
func (e Experiments) ownTests(c command) []testreport.Test {
	if c.flaky() {
		return nil
	}
	return slices.DeleteFunc(c.after.passing(), func(test testreport.Test) bool {
		_, inChangedFile := e.holder(test, e.Changes)
		// A test that only the worker's test files make fail is the worker's,
		// even where its file is unchanged or unknown.
		turnedRed := !c.before.failed(test) && c.oldSource.status[test.Name] == testreport.Failed
		// One that was red, and that the source alone mends, is the user's, whatever else changed in its file.
		mended := c.before.status[test.Name] == testreport.Failed && c.oldTests.passed(test)
		return mended || !c.oldSource.failed(test) || !inChangedFile && !turnedRed
	})
}

// ownScript is ownTests for a command that reports no single tests: it is the worker's test files that
// make it fail on the old source.
func (e Experiments) ownScript(c command) bool {
	return !c.after.known && !c.oldSource.known && c.oldSource.red && !c.flaky() && (!c.red() || e.namesNewTestFile(c))
}

// namesNewTestFile reports whether a command names a test file that did not exist, for lack of which it failed.
func (e Experiments) namesNewTestFile(c command) bool {
	_, tests := e.Split()
	return slices.ContainsFunc(tests, func(file workspace.Entry) bool {
		return !file.Existed && strings.Contains(c.line, path.Base(file.Path))
	})
}

// silenced returns the tests that failed before, and that pass on the old source under the new test
// files: those that the worker edited, and those that a helper or a setting must have quietened.
func (e Experiments) silenced(c command) (edited, indirectly []testreport.Test) {
	// A new row may renumber the cases, so one is silenced only if fewer of them fail.
	failed, fail := countByGroup(c.before.failing()), countByGroup(c.oldSource.failing())
	for _, test := range c.before.failing() {
		if !c.alwaysFailed(test) || !c.oldSource.passed(test) || fail[groupOf(test)] >= failed[groupOf(test)] {
			continue
		}
		file, _ := e.holder(test, e.Changes)
		_, isEdited := e.Edits[file].Of(test)
		isItsScript := func(entry workspace.Entry) bool {
			return entry.Path == file && len(entry.Old) > 0 && !inspect.DeclaresTests(entry)
		}
		if isEdited || slices.ContainsFunc(e.Changes, isItsScript) {
			edited = append(edited, test)
		} else {
			indirectly = append(indirectly, test)
		}
	}
	return edited, indirectly
}

// weakened has a doubt for each existing test that has lost assertions.
func (e Experiments) weakened() (doubts []api.Doubt) {
	for _, file := range e.Changes.Paths() {
		for _, edit := range e.Edits[file] {
			if edit.LostAssertions && len(doubts) < maxListed {
				text := listOf([]string{edit.Name}, 1) + " has lost assertions"
				doubt := api.Doubt{Kind: api.DoubtChangesJudges, File: file, Line: edit.Line, Text: text}
				doubts = append(doubts, doubt)
			}
		}
	}
	return doubts
}

// passesOnlyThroughEdits reports whether something that failed before the change needs the new test files to pass.
func (e Experiments) passesOnlyThroughEdits(c command) bool {
	needsEdits := func(test testreport.Test) bool { return !c.oldTests.passed(test) && !c.after.failed(test) }
	return e.dodged(c) || slices.ContainsFunc(c.before.failing(), needsEdits)
}

// dodged reports whether a test that failed before the change still fails in its old form, and its new
// form cannot tell the old source from the new. A new test beside it does not make up for that.
func (e Experiments) dodged(c command) bool {
	before := c.before
	if !c.red() || before.foundNothing() {
		return false
	}
	if !before.known {
		return !e.namesNewTestFile(c)
	}
	stillUnbuilt := len(compare(before, c.oldTests).Unbuilt) < len(c.oldTests.Unbuilt)
	return stillUnbuilt || slices.ContainsFunc(before.failing(), func(test testreport.Test) bool {
		stillFails := !c.oldTests.passed(test) && (c.oldTests.status[test.Name] != "" || !c.oldTests.failed(test))
		discerns := c.oldSource.status[test.Name] == testreport.Failed && c.after.passed(test)
		return stillFails && !discerns && !c.after.failed(test)
	})
}

// isLinterMendedInTests reports whether a linter that failed passes now that test files were changed,
// with its own settings as they were. Any other command that reports no single tests may be a script of
// assertions, which an emptied test file would satisfy as well.
func (e Experiments) isLinterMendedInTests(c command) bool {
	_, tests := e.Split()
	line := c.line
	for _, file := range tests {
		if inspect.IsSettings(file.Path) || file.Deleted {
			return false
		}
		line = strings.ReplaceAll(line, path.Base(file.Path), "") // test_format.py is no formatter
	}
	return c.red() && !c.before.known && inspect.NamesLinter(line)
}
