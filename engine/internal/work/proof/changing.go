package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
)

// changingNames knows the tests whose names hold a time or a random value. A name is only taken to change
// by itself once it has done so without the change, since a worker could otherwise swap a failing case for an easy one.
type changingNames struct {
	// stems holds, by family, how such names begin.
	stems map[string][]string
	// steady are the names that came again.
	steady map[string]bool
}

// familyOf names where a test stays when its name changes: its function or, if the runner names none, its file.
func familyOf(test testreport.Test) string { return cmp.Or(test.Function, test.File) }

func changingNamesIn(baselines []result) changingNames {
	names := changingNames{stems: map[string][]string{}, steady: map[string]bool{}}
	for i, later := range baselines {
		for _, earlier := range baselines[:i] {
			names.learn(earlier, later)
		}
	}
	return names
}

// learn looks for the families in which one name has given way to another.
func (n changingNames) learn(earlier, later result) {
	known, gone := map[string]bool{}, map[string][]string{}
	for _, test := range slices.Concat(earlier.Tests, earlier.NotRun) {
		known[test.Name] = true
	}
	for _, test := range earlier.Tests {
		if !later.has(test) {
			gone[familyOf(test)] = append(gone[familyOf(test)], test.Name)
		}
	}
	for _, test := range later.Tests {
		family := familyOf(test)
		switch {
		case known[test.Name]:
			n.steady[test.Name] = true
		case len(gone[family]) == 0 || later.StoppedEarly:
		case test.Function != "":
			n.stems[family] = []string{test.Function}
		case earlier.askedForAllOf(test.File) && later.askedForAllOf(test.File):
			if stem := sharedWords(test.Name, gone[family]); !slices.Contains(n.stems[family], stem) {
				n.stems[family] = append(n.stems[family], stem)
			}
		}
	}
}

// askedForAllOf reports whether no selection left out a test of a file.
func (r result) askedForAllOf(file string) bool {
	return !r.Selected || slices.Contains(r.WholeFiles, file)
}

// sharedWords returns the longest beginning, in whole words, that a name shares with one of the others.
func sharedWords(name string, others []string) string {
	for end := len(name); end > 0; end-- {
		start := name[:end]
		endsWord := strings.HasSuffix(start, " ") || strings.HasSuffix(start, "::")
		if endsWord && slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, start) }) {
			return start
		}
	}
	return ""
}

// stemOf returns the part that stays of a name that changes.
func (n changingNames) stemOf(test testreport.Test) (stem string, changes bool) {
	for _, candidate := range n.stems[familyOf(test)] {
		// The shortest holds best, since two random words may be alike by chance.
		if strings.HasPrefix(test.Name, candidate) && (!changes || len(candidate) < len(stem)) {
			stem, changes = candidate, true
		}
	}
	return stem, changes && !n.steady[test.Name]
}

// changingMark stands in a test's name for the part that changes.
const changingMark = "[changing "

// numbered calls such tests by their stem and a number, the failing ones first. So they match from run to
// run, and one that is dropped is still missed. To select one is to select its family.
func (n changingNames) numbered(r result) result {
	if len(n.stems) == 0 {
		return r
	}
	tests := slices.Concat(r.failing(), r.passing(), r.withStatus(testreport.Skipped))
	counts := map[string]int{}
	for i, test := range tests {
		if stem, changes := n.stemOf(test); changes {
			counts[stem]++
			tests[i].Function = familyOf(test)
			tests[i].Name = fmt.Sprintf("%s%s%d]", stem, changingMark, counts[stem])
		}
	}
	return r.withTests(tests)
}

func isNumbered(test testreport.Test) bool { return strings.Contains(test.Name, changingMark) }
