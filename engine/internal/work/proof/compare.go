package proof

import (
	"cmp"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
)

// Run is one result for each of the commands. It is nil for an experiment that was not made.
type Run []sandbox.Result

// Failures returns the tests that a command's runner reported as failed, and what it could not build.
func Failures(result sandbox.Result) []testreport.Test {
	if result.Tests == nil {
		return nil
	}
	failed := where(result.Tests.Tests, func(test testreport.Test) bool { return test.Status == testreport.Failed })
	return slices.Concat(result.Tests.Unbuilt, failed)
}

// Fails reports whether a command failed: by its exit code or, whatever that is, by its runner's report.
func Fails(result sandbox.Result) bool { return result.Exit != 0 || len(Failures(result)) > 0 }

// Comparison is how one command's tests changed from one run to another.
type Comparison struct {
	// Fixed failed and now pass, Broken passed and now fail, and Added fail and did not run before.
	Fixed, Broken, Added, StillFailing []testreport.Test
	// Lost ran before, and are now skipped or gone.
	Lost []testreport.Test
	// Unbuilt are the files or packages that no longer build.
	Unbuilt []testreport.Test
}

// Compare compares two results of a command, test by test.
func Compare(before, after sandbox.Result) Comparison {
	return compare(Run{before}.result(0), Run{after}.result(0))
}

func compare(before, after result) (c Comparison) {
	for _, test := range after.ran() {
		switch {
		case after.passed(test) && before.failed(test):
			c.Fixed = append(c.Fixed, test)
		case after.passed(test):
		case before.passed(test):
			c.Broken = append(c.Broken, test)
		case before.status[test.Name] == testreport.Failed:
			c.StillFailing = append(c.StillFailing, test)
		default:
			c.Added = append(c.Added, test)
		}
	}
	c.Lost = where(before.ran(), func(test testreport.Test) bool { return !after.passed(test) && !after.failed(test) })
	for _, unbuilt := range after.Unbuilt {
		if slices.ContainsFunc(before.Unbuilt, func(old testreport.Test) bool { return old.Name == unbuilt.Name }) {
			c.StillFailing = append(c.StillFailing, unbuilt)
		} else {
			c.Unbuilt = append(c.Unbuilt, unbuilt)
		}
	}
	return c
}

// where returns the items that keep holds for.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// result is one command's result in one experiment, with its tests by name.
type result struct {
	testreport.Report
	// red and green are both false for an experiment that was not made.
	red, green bool
	// known says that a known runner stood behind the command.
	known  bool
	status map[string]testreport.Status
}

func (r Run) result(command int) result {
	if command >= len(r) {
		return result{}
	}
	raw := r[command]
	found := result{red: Fails(raw), known: raw.Tests != nil, status: map[string]testreport.Status{}}
	found.green = !found.red && len(raw.Altered) == 0
	if found.known {
		found.Report = *raw.Tests
	}
	for _, test := range found.Tests {
		found.status[test.Name] = test.Status
	}
	return found
}

func (r result) passed(test testreport.Test) bool { return r.status[test.Name] == testreport.Passed }

// failed also holds for a test that did not run because its file or package could not be built.
func (r result) failed(test testreport.Test) bool {
	if status, ran := r.status[test.Name]; ran {
		return status == testreport.Failed
	}
	return slices.ContainsFunc(r.Unbuilt, func(unbuilt testreport.Test) bool { return holds(unbuilt.File, test.File) })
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

func (r result) passing() []testreport.Test { return r.withStatus(testreport.Passed) }
func (r result) ran() []testreport.Test     { return r.withStatus(testreport.Passed, testreport.Failed) }

// foundNothing reports whether a known runner had no test to run or to build, as when its file is missing.
func (r result) foundNothing() bool { return r.known && len(r.ran())+len(r.Unbuilt) == 0 }

func functionOf(test testreport.Test) string { return cmp.Or(test.Function, test.Name) }

// addCounts adds a result's tests to a sum, which stays nil while no runner has given any. The tests
// that could not be built are counted as failed if they are seen to pass in later.
func (r result) addCounts(sum *api.TestCounts, later result) *api.TestCounts {
	if !r.known {
		return sum
	}
	sum = cmp.Or(sum, &api.TestCounts{})
	unbuilt := 0
	for _, test := range later.passing() {
		if _, ran := r.status[test.Name]; !ran && r.failed(test) {
			unbuilt++
		}
	}
	sum.Passed += len(r.passing())
	sum.Failed += len(r.withStatus(testreport.Failed)) + cmp.Or(unbuilt, len(r.Unbuilt))
	sum.Skipped += len(r.withStatus(testreport.Skipped))
	return sum
}
