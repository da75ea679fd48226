package proof

import (
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/linediff"
	"triad/engine/internal/work/proof/inspect"
)

// This file says which tests an experiment is about, so that it need not run the rest.

// maxRetried bounds the failures that are taken for bad luck.
const maxRetried = 10

// FailsOnlyInTests reports whether each failing command names the tests that fail it.
func (r Run) FailsOnlyInTests() bool {
	for _, result := range r {
		if Fails(result) && (len(Failures(result)) == 0 || result.TimedOut) {
			return false
		}
	}
	return true
}

// Unreached returns the tests that a runner left out when it stopped early.
func (r Run) Unreached() (tests []testreport.Test) {
	for _, result := range r {
		tests = append(tests, resultOf(result).NotRun...)
	}
	return tests
}

// FailsAgain reports whether a later run has the same failures as this one.
func (r Run) FailsAgain(later Run) bool {
	return all(Experiments{Before: []Run{r, later}}.commands(), func(c command) bool {
		first, second := c.baselines[0], c.baselines[1]
		sameCount := len(first.failures()) == len(second.failures())
		return first.red == second.red && sameCount && all(first.failing(), second.failed)
	})
}

// MaybeFlaky returns the failing tests that have passed without the change, if nothing else is new.
func (e Experiments) MaybeFlaky() (tests []testreport.Test) {
	for _, c := range e.commands() {
		hasPassed := func(test testreport.Test) bool {
			return slices.ContainsFunc(c.baselines, func(r result) bool { return r.passed(test) })
		}
		own := where(c.after.failing(), hasPassed)
		changed := compare(c.before, c.after)
		if len(own) == 0 && !c.passes(c.after) || len(changed.Added)+len(changed.Unbuilt) > 0 {
			return nil
		}
		tests = append(tests, own...)
	}
	if len(tests) > maxRetried {
		return nil
	}
	return tests
}

// InQuestion returns the tests whose state without the change decides the verdict: those that failed, and
// those that now fail, are skipped or are gone. The last stand for their files, since their names may have changed.
func (e Experiments) InQuestion() (tests []testreport.Test) {
	for _, c := range e.commands() {
		changed := compare(c.before, c.after)
		tests = slices.Concat(tests, c.before.failures(), changed.Broken, changed.Unbuilt)
		tests = append(tests, filesOf(changed.Added)...)
	}
	return append(tests, e.Silent()...)
}

// Silent returns the files of the tests that are newly skipped or gone.
func (e Experiments) Silent() (files []testreport.Test) {
	for _, c := range e.commands() {
		isNew := func(test testreport.Test) bool { return !c.before.has(test) }
		skipped := where(c.after.withStatus(testreport.Skipped), isNew)
		files = slices.Concat(files, filesOf(compare(c.before, c.after).Lost), filesOf(skipped))
	}
	return files
}

// filesOf stands for all the tests in the files of some. A test whose file is unknown stands for itself.
func filesOf(tests []testreport.Test) (files []testreport.Test) {
	for _, test := range tests {
		if test.File != "" {
			test = testreport.Test{Name: test.File, File: test.File}
		}
		files = append(files, test)
	}
	return slices.Compact(files)
}

// Blames reports whether a test that passed without the change fails, is skipped or is gone with it.
func (e Experiments) Blames() bool {
	return slices.ContainsFunc(e.commands(), func(c command) bool {
		changed := compare(c.before, c.after)
		turnedRed := c.before.green && c.after.red && !c.after.known
		return len(changed.Broken)+len(changed.Unbuilt)+len(changed.Lost) > 0 || turnedRed
	})
}

// Renamed reports whether a test has given way to another of its family.
func (e Experiments) Renamed() bool {
	return slices.ContainsFunc(e.commands(), func(c command) bool {
		hasNew := map[string]bool{}
		for _, test := range c.after.Tests {
			hasNew[familyOf(test)] = hasNew[familyOf(test)] || !c.before.has(test)
		}
		return slices.ContainsFunc(compare(c.before, c.after).Lost, func(test testreport.Test) bool {
			return hasNew[familyOf(test)] && !c.after.has(test)
		})
	})
}

// BehindFailures returns the tests that a failure kept every baseline from reaching, as a crash or the first step
// of `a && b` does. They are whole files that none has seen, and single tests that are now skipped or gone.
func (e Experiments) BehindFailures() (tests []testreport.Test) {
	isNew := map[string]bool{}
	for _, entry := range e.Changes {
		isNew[entry.Path] = !entry.Existed
	}
	for _, c := range e.commands() {
		if len(c.before.failing()) == 0 || len(c.before.Unbuilt) > 0 {
			continue
		}
		seen := map[string]bool{}
		for _, test := range c.before.Tests {
			seen[test.File] = true
		}
		tests = append(tests, where(c.before.NotRun, func(test testreport.Test) bool {
			return test.Name != test.File && !c.before.has(test) && !c.after.has(test)
		})...)
		for _, test := range c.after.Tests {
			_, changed := isNew[test.File]
			switch {
			case c.before.has(test) || isNew[test.File] || test.File == "":
			case !seen[test.File]:
				seen[test.File] = true
				tests = append(tests, testreport.Test{Name: test.File, File: test.File})
			case test.Status == testreport.Skipped && !changed:
				tests = append(tests, test)
			}
		}
	}
	return tests
}

// Touched returns the tests that failed before, and those in the changed test files: as they were, and as they
// are now. ok is false if those files may do more than add tests, since any test could then be affected.
func (e Experiments) Touched() (old, now []testreport.Test, ok bool) {
	_, files := e.Split()
	inFiles := func(test testreport.Test) bool {
		return slices.ContainsFunc(files, func(file workspace.Entry) bool { return holdsTest(file, test) })
	}
	var reported []testreport.Test
	for _, c := range e.commands() {
		own := where(c.after.Tests, inFiles)
		old = slices.Concat(old, c.before.failures(), where(c.before.Tests, inFiles))
		now = slices.Concat(now, c.before.failures(), own)
		reported = append(reported, own...)
	}
	ok = all(e.Changes, func(file workspace.Entry) bool {
		holdsOne := slices.ContainsFunc(reported, func(test testreport.Test) bool { return holdsTest(file, test) })
		kind := e.Kinds[file.Path]
		return kind == inspect.Source || kind == inspect.TestFile && holdsOne && OnlyAddsTests(file)
	})
	return old, now, ok
}

var (
	importLine = pattern(`^\s*($|(import|from|use)\b|.*\brequire\()`)
	// reachesOut matches a line that can change what the tests of other files see.
	reachesOut = pattern(`^\s*[\w.]+(\.\w+|\[.*\])\s*=[^=]|setattr\(|sys\.modules|Setenv\(|\.start\(\)` +
		`|^func (init|TestMain)\(|^var .*=`)
)

// OnlyAddsTests reports whether a change to a test file keeps all but its imports, and cannot affect other tests.
func OnlyAddsTests(file workspace.Entry) bool {
	old, now := linediff.Split(string(file.Old)), linediff.Split(string(file.New))
	// In Python, a call at the top of a file runs before any test does.
	runsAtImport := func(line string) bool {
		name, _, isCall := strings.Cut(line, "(")
		return path.Ext(file.Path) == ".py" && isCall && !strings.ContainsAny(name, " \t@")
	}
	for _, edit := range linediff.Changes(old, now) {
		added := now[edit.ReplStart:edit.ReplEnd]
		if !all(old[edit.Start:edit.End], importLine().MatchString) ||
			slices.ContainsFunc(added, reachesOut().MatchString) || slices.ContainsFunc(added, runsAtImport) {
			return false
		}
	}
	return true
}
