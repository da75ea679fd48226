package proof

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof/inspect"
)

const (
	maxNameBytes = 200
	maxListed    = 10
)

// Lost says, for each command that passes, which tests ran before the change and are skipped or gone
// with it. Any such test fails the attempt.
func (e Experiments) Lost() map[string]string {
	lost := map[string]string{}
	for _, c := range e.commands() {
		if names, _ := e.missing(c.latest(), c.after, e.Changes); len(names) > 0 && c.after.green {
			lost[c.line] = listOf(names)
		}
	}
	return lost
}

// missing compares the tests of two runs. A test that no longer runs is lost, unless changes touch the
// file that held it or only its parameters differ: then it is a doubt. A run left with no tests has lost them all.
func (e Experiments) missing(before, now result, changes workspace.Changeset) (lost []string, doubts []api.Doubt) {
	if !now.green {
		return nil, nil // a failing run may have stopped early
	}
	if len(now.ran()) == 0 {
		for _, test := range slices.Concat(before.ran(), before.Unbuilt) {
			lost = append(lost, test.Name)
		}
		return lost, nil
	}
	running := map[string]bool{}
	for _, test := range now.ran() {
		running[functionOf(test)] = true
	}
	excused := map[string][]string{}
	for _, test := range before.ran() {
		if now.passed(test) {
			continue
		}
		_, skipped := now.status[test.Name]
		if file, changed := e.holder(test, changes); changed {
			excused[file] = append(excused[file], test.Name)
		} else if !skipped && running[functionOf(test)] {
			excused[test.File] = append(excused[test.File], test.Name)
		} else {
			lost = append(lost, test.Name)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(excused)) {
		doubts = append(doubts, noLongerRun(file, excused[file]))
	}
	return lost, doubts
}

func noLongerRun(file string, names []string) api.Doubt {
	return api.Doubt{Kind: api.DoubtChangesJudges, File: file, Text: "these tests no longer run: " + listOf(names)}
}

// holder returns the changed file that holds a test, or held it. Where the runner does not name the
// file, that is a changed judge with the test's name in it.
func (e Experiments) holder(test testreport.Test, changes workspace.Changeset) (file string, changed bool) {
	for _, entry := range changes {
		if e.Kinds[entry.Path] == inspect.Source || !holds(test.File, entry.Path) {
			continue
		}
		if name := bareName(test); entry.Path == test.File || strings.Contains(string(entry.Old), name) || strings.Contains(string(entry.New), name) {
			return entry.Path, true
		}
	}
	return "", false
}

// bareName is a test's name as its source spells it, without its file, class or suite.
func bareName(test testreport.Test) string {
	name := functionOf(test)
	for _, separator := range []string{"::", " > ", "#", "."} {
		if i := strings.LastIndex(name, separator); i >= 0 && i+len(separator) < len(name) {
			name = name[i+len(separator):]
		}
	}
	return name
}

// NamesOf lists tests for a reader, with a count in place of the rest of a long list.
func NamesOf(tests []testreport.Test) string {
	names := make([]string, len(tests))
	for i, test := range tests {
		names[i] = test.Name
	}
	return listOf(names)
}

func listOf(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxListed)] {
		shown = append(shown, clip.Middle(name, maxNameBytes))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
