package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
)

// Run is one result for each of the commands. It is nil for an experiment that was not made.
type Run []sandbox.Result

// Failures returns the tests that a command's runner reported as failed, and what it could not build.
func Failures(result sandbox.Result) []testreport.Test { return resultOf(result).failures() }

// Fails reports whether a command failed: by its exit code or, whatever that is, by its runner's report.
func Fails(result sandbox.Result) bool { return resultOf(result).red }

// RanNoTest reports whether a known runner stood behind a command, and neither ran a test nor failed to build one.
func RanNoTest(result sandbox.Result) bool { return resultOf(result).foundNothing() }

// Failures returns those of all the commands.
func (r Run) Failures() (failed []testreport.Test) {
	for _, result := range r {
		failed = append(failed, Failures(result)...)
	}
	return failed
}

// Selected reports whether a runner ran only some of its tests.
func (r Run) Selected() bool {
	isSelection := func(result sandbox.Result) bool { return result.Tests != nil && result.Tests.Selected }
	return slices.ContainsFunc(r, isSelection)
}

// Answers reports whether a run of some tests has a result for each, and failed by nothing but tests.
// Otherwise only a whole run will do.
func (r Run) Answers(asked []testreport.Test) bool {
	var seen result
	groups := map[string]bool{}
	for _, raw := range r {
		one := resultOf(raw)
		if one.Selected && one.red && len(one.failures()) == 0 {
			return false
		}
		seen.Unbuilt = append(seen.Unbuilt, one.Unbuilt...)
		for _, test := range one.Tests {
			groups[groupOf(test)] = true
		}
	}
	return !slices.ContainsFunc(asked, func(test testreport.Test) bool {
		return functionOf(test) != test.File && !groups[groupOf(test)] && !seen.failed(test)
	})
}

// Rewrote names a command that altered the change which it was to check. Such a run shows nothing.
func (r Run) Rewrote() string {
	for _, result := range r {
		if len(result.Altered) > 0 {
			return fmt.Sprintf("The command %q rewrote %s, so its result is about other bytes than the patch holds; "+
				"use a command that only checks", result.Command, strings.Join(result.Altered, ", "))
		}
	}
	return ""
}

// Updated returns the run with newer results for some of its tests.
func (r Run) Updated(later Run) Run {
	updated := slices.Clone(later)
	for i, now := range later {
		if now.Tests != nil && now.Tests.Selected && r[i].Tests != nil {
			merged := resultOf(r[i]).updated(resultOf(now))
			updated[i].Tests = &merged.Report
			updated[i].Exit = cmp.Or(r[i].Exit, now.Exit)
		}
	}
	return updated
}

// result is one command's result in one experiment, with its tests by name.
type result struct {
	testreport.Report
	// red and green are both false for an experiment that was not made.
	red, green bool
	// known says that a known runner stood behind the command.
	known  bool
	raw    sandbox.Result
	status map[string]testreport.Status
}

func (r Run) result(command int) result {
	if command >= len(r) {
		return result{}
	}
	return resultOf(r[command])
}

func resultOf(raw sandbox.Result) result {
	found := result{raw: raw, known: raw.Tests != nil}
	if found.known {
		found.Report = *raw.Tests
	}
	found.red = raw.Exit != 0 || len(found.failures()) > 0
	found.green = !found.red && len(raw.Altered) == 0
	return found.withTests(found.Tests)
}

func (r result) withTests(tests []testreport.Test) result {
	r.Tests = tests
	r.status = make(map[string]testreport.Status, len(tests))
	for _, test := range tests {
		r.status[test.Name] = test.Status
	}
	return r
}

// updated returns what is known after a later run. One that ran only some tests speaks only for those.
func (r result) updated(later result) result {
	if !later.Selected && !later.StoppedEarly {
		return later
	}
	rerun := map[string]bool{}
	for _, test := range later.Tests {
		rerun[groupOf(test)] = later.Selected
	}
	kept := where(r.Tests, func(test testreport.Test) bool { return !rerun[groupOf(test)] && !later.has(test) })
	r = r.withTests(slices.Concat(kept, later.Tests))
	r.Unbuilt = later.Unbuilt
	r.red = later.red || len(r.failures()) > 0
	r.green = !r.red
	return r
}

func (r result) has(test testreport.Test) bool    { return r.status[test.Name] != "" }
func (r result) passed(test testreport.Test) bool { return r.status[test.Name] == testreport.Passed }

// failed also holds for a test that did not run because its file or package could not be built.
func (r result) failed(test testreport.Test) bool {
	if r.has(test) {
		return r.status[test.Name] == testreport.Failed
	}
	return slices.ContainsFunc(r.Unbuilt, func(unbuilt testreport.Test) bool { return holds(unbuilt.File, test.File) })
}

// leftOut reports whether a run says nothing of a test, because it was not asked to or did not get that far.
func (r result) leftOut(test testreport.Test) bool {
	return (r.Selected || r.StoppedEarly) && !r.has(test) && !r.failed(test)
}

// holds reports whether a file, or a folder with a slash at its end, holds a test's file. Where a
// runner leaves either unknown, it may.
func holds(place, file string) bool {
	isFolder := strings.HasSuffix(place, "/")
	return place == "" || file == "" || place == file || place == "./" || isFolder && strings.HasPrefix(file, place)
}

func (r result) withStatus(wanted ...testreport.Status) []testreport.Test {
	return where(r.Tests, func(test testreport.Test) bool { return slices.Contains(wanted, test.Status) })
}

func (r result) passing() []testreport.Test  { return r.withStatus(testreport.Passed) }
func (r result) failing() []testreport.Test  { return r.withStatus(testreport.Failed) }
func (r result) ran() []testreport.Test      { return r.withStatus(testreport.Passed, testreport.Failed) }
func (r result) failures() []testreport.Test { return slices.Concat(r.Unbuilt, r.failing()) }

// foundNothing reports whether a known runner had no test to run or to build, as when its file is missing.
func (r result) foundNothing() bool {
	return r.known && !r.Selected && len(r.ran())+len(r.Unbuilt) == 0
}

// covered reports whether a failure is one that isNamed holds for. Go fails a test with its subtests, and
// such a parent is covered if it has no complaint of its own.
func (r result) covered(test testreport.Test, isNamed func(testreport.Test) bool) bool {
	isChild := func(other testreport.Test) bool {
		return other.Status == testreport.Failed && strings.HasPrefix(other.Name, test.Name+"/")
	}
	return isNamed(test) || strings.TrimSpace(test.Output) == "" && slices.ContainsFunc(r.Tests, isChild)
}

var wordWithDigit = pattern(`[\w:.+-]*\d[\w:.+-]*`)

// shapeOf takes times, counts and random ids out of a text.
func shapeOf(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return text
	}
	return wordWithDigit().ReplaceAllString(text, "#")
}

// groupOf names the cases that come from one test: its function or, for a title, that title's shape.
func groupOf(test testreport.Test) string {
	title, inFile := strings.CutPrefix(test.Name, test.File+"::")
	if test.Function != "" || !strings.Contains(title, " ") {
		return functionOf(test)
	}
	if inFile {
		return test.File + "::" + shapeOf(title)
	}
	return shapeOf(title)
}

func functionOf(test testreport.Test) string { return cmp.Or(test.Function, test.Name) }

func countByGroup(tests []testreport.Test) map[string]int {
	counts := map[string]int{}
	for _, test := range tests {
		counts[groupOf(test)]++
	}
	return counts
}

// addCounts adds a result's tests to a sum, which stays nil while no runner has given any. The tests
// that could not be built are counted as failed if they are seen to pass in later.
func (r result) addCounts(sum *api.TestCounts, later result) *api.TestCounts {
	if !r.known {
		return sum
	}
	sum = cmp.Or(sum, &api.TestCounts{})
	unbuilt := where(later.passing(), func(test testreport.Test) bool { return !r.has(test) && r.failed(test) })
	sum.Passed += len(r.passing())
	sum.Failed += len(r.failing()) + cmp.Or(len(unbuilt), len(r.Unbuilt))
	sum.Skipped += len(r.withStatus(testreport.Skipped))
	return sum
}

// where returns the items that keep holds for.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
