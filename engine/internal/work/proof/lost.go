package proof

import (
	"bytes"
	"maps"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/proof/inspect"
)

// lost compares the tests of two runs. A test that no longer runs is lost, unless changes touch the
// file that held it or only its parameters differ: then it is a doubt. A run left with no tests has lost them all.
func (e Experiments) lost(c command, now result, changes workspace.Changeset) (lost []testreport.Test, doubts []api.Doubt) {
	if !now.green {
		return nil, nil // a failing run may have stopped early
	}
	before := c.latest()
	if len(now.ran()) == 0 {
		return slices.Concat(before.ran(), before.Unbuilt), nil
	}
	running := map[string]bool{}
	for _, test := range now.ran() {
		running[functionOf(test)] = true
	}
	doubted := map[string][]testreport.Test{}
	for _, test := range compare(before, now).Lost {
		_, skipped := now.status[test.Name]
		file, changed := e.holder(test, changes)
		switch {
		case !skipped && e.MovedSince && c.before[0].status[test.Name] == "":
			// The user has added it since the commands ran on the change.
		case changed:
			doubted[file] = append(doubted[file], test)
		case !skipped && running[functionOf(test)]:
			doubted[test.File] = append(doubted[test.File], test)
		default:
			lost = append(lost, test)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(doubted)) {
		doubts = append(doubts, noLongerRun(file, doubted[file]))
	}
	return lost, doubts
}

func noLongerRun(file string, tests []testreport.Test) api.Doubt {
	return api.Doubt{Kind: api.DoubtChangesJudges, File: file, Text: "these tests no longer run: " + NamesOf(tests)}
}

// holder returns the changed file that holds a test, or held it. Where the runner does not name the
// file, that is a changed test file with the test's name in it.
func (e Experiments) holder(test testreport.Test, changes workspace.Changeset) (file string, changed bool) {
	for _, entry := range changes {
		if e.Kinds[entry.Path] == inspect.Source || !holds(test.File, entry.Path) {
			continue
		}
		name := []byte(bareName(test))
		if entry.Path == test.File || bytes.Contains(entry.Old, name) || bytes.Contains(entry.New, name) {
			return entry.Path, true
		}
	}
	return "", false
}
