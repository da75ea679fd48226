package proof

import (
	"slices"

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

// Compare compares two results of a command, test by test. With one run of each, a name that changes by itself cannot
// be learnt, so a failing case that takes the place of another of the same test is still failing.
func Compare(before, after sandbox.Result) Comparison {
	earlier, later := resultOf(before), resultOf(after)
	c := compare(earlier, later)
	gone := countByGroup(where(earlier.failing(), func(test testreport.Test) bool { return !later.has(test) }))
	added := countByGroup(c.Added)
	isSuccessor := func(test testreport.Test) bool { return added[groupOf(test)] <= gone[groupOf(test)] }
	c.StillFailing = append(c.StillFailing, where(c.Added, isSuccessor)...)
	c.Added = slices.DeleteFunc(c.Added, isSuccessor)
	return c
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
