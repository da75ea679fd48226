package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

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
		// A test that only the worker's judges make fail is the worker's, even where its file is unchanged or unknown.
		turnedRed := !c.latest().failed(test) && c.oldSource.status[test.Name] == testreport.Failed
		// One that was red, and that the source alone mends, is the user's, whatever else changed in its file.
		mended := c.latest().status[test.Name] == testreport.Failed && c.oldJudges.passed(test)
		return mended || !c.oldSource.failed(test) || !inChangedFile && !turnedRed
	})
}

// ownScript is ownTests for a command that reports no single tests: it is the worker's judges that
// make it fail on the old source.
func (e Experiments) ownScript(c command) bool {
	return !c.after.known && !c.oldSource.known && c.oldSource.red && !c.flaky() && (!c.red() || e.namesNewJudge(c))
}

// namesNewJudge reports whether a command names a judge that did not exist, for lack of which it failed.
func (e Experiments) namesNewJudge(c command) bool {
	_, judges := e.Split()
	return slices.ContainsFunc(judges, func(judge workspace.Entry) bool {
		return !judge.Existed && strings.Contains(c.line, path.Base(judge.Path))
	})
}

// silenced reports whether a judge that objected before the change still objects to the new source,
// and was changed so that it would pass the old source too. A new test beside it does not make up for that.
func (e Experiments) silenced(c command) bool {
	before := c.latest()
	if !c.red() || before.foundNothing() {
		return false
	}
	if !before.known {
		return !e.namesNewJudge(c)
	}
	stillUnbuilt := slices.ContainsFunc(before.Unbuilt, func(old testreport.Test) bool {
		return slices.ContainsFunc(c.oldJudges.Unbuilt, func(now testreport.Test) bool { return now.Name == old.Name })
	})
	return stillUnbuilt || slices.ContainsFunc(before.withStatus(testreport.Failed), func(test testreport.Test) bool {
		stillFails := !c.oldJudges.passed(test) && (c.oldJudges.status[test.Name] != "" || !c.oldJudges.failed(test))
		discerns := c.oldSource.status[test.Name] == testreport.Failed && c.after.passed(test)
		return stillFails && !discerns
	})
}

// linter matches the commands that read code without running it. Any other command that reports no
// single tests may be a script of assertions, which an emptied test file would satisfy as well.
var linter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])(\w*lint\w*|vet|\w*fmt|format\w*|(code|check)?style|typecheck|staticcheck|goimports|ruff|flake8|pyflakes|pycodestyle|` +
		`mypy|pyright|black|isort|py_compile|compileall|tsc|prettier|biome|clippy|shellcheck|rubocop|spotless|grep|rg|node (--check|-c))($|[^a-z])`)
})

// isLinterMendedInTests reports whether a linter that failed passes now that test files were changed,
// with its own settings as they were.
func (e Experiments) isLinterMendedInTests(c command) bool {
	_, judges := e.Split()
	line := c.line
	for _, judge := range judges {
		if inspect.IsSettings(judge.Path) || judge.Deleted {
			return false
		}
		line = strings.ReplaceAll(line, path.Base(judge.Path), "") // test_format.py is no formatter
	}
	return c.red() && !c.latest().known && linter().MatchString(line)
}
