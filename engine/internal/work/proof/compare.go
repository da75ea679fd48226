package proof

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
)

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
	return compare(resultOf(before), resultOf(after))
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
	c.Lost = where(before.ran(), func(test testreport.Test) bool {
		return !after.passed(test) && !after.failed(test) && !after.leftOut(test)
	})
	for _, unbuilt := range after.Unbuilt {
		if slices.ContainsFunc(before.Unbuilt, func(old testreport.Test) bool { return old.Name == unbuilt.Name }) {
			c.StillFailing = append(c.StillFailing, unbuilt)
		} else {
			c.Unbuilt = append(c.Unbuilt, unbuilt)
		}
	}
	return c
}

// changingNames knows the tests whose names hold a time or a random value. A name is only taken to change
// by itself once it has done so without the change, since a worker could otherwise swap a failing case for an easy one.
type changingNames struct {
	groups map[string]bool
	// steady are the names, within those groups, that came again.
	steady map[string]bool
}

func changingNamesIn(baselines []result) changingNames {
	names := changingNames{groups: map[string]bool{}, steady: map[string]bool{}}
	for i, later := range baselines {
		for _, earlier := range baselines[:i] {
			gone := countByGroup(where(earlier.Tests, func(test testreport.Test) bool { return !later.has(test) }))
			for _, test := range later.Tests {
				if earlier.has(test) {
					names.steady[test.Name] = true
				} else if gone[groupOf(test)] > 0 && !later.StoppedEarly && !earlier.StoppedEarly {
					names.groups[groupOf(test)] = true
				}
			}
		}
	}
	return names
}

// changingMark stands in a test's name for the part that changes.
const changingMark = "[changing "

// numbered calls such tests by their group and a number, the failing ones first. So they match from run to
// run, and one that is dropped is still missed.
func (n changingNames) numbered(r result) result {
	if len(n.groups) == 0 {
		return r
	}
	tests := slices.Concat(r.failing(), r.passing(), r.withStatus(testreport.Skipped))
	counts := map[string]int{}
	for i, test := range tests {
		if group := groupOf(test); n.groups[group] && !n.steady[test.Name] {
			counts[group]++
			tests[i].Function = group
			tests[i].Name = fmt.Sprintf("%s%s%d]", group, changingMark, counts[group])
		}
	}
	return r.withTests(tests)
}

func isNumbered(test testreport.Test) bool { return strings.Contains(test.Name, changingMark) }
