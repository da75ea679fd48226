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

// lost returns the tests that ran without the change, and no longer do. A test that the change may have removed
// on purpose is a doubt instead, and so is a case that has given way to others. A run that is left with no tests
// has lost them all.
func (e Experiments) lost(
	c command, now result, changes workspace.Changeset,
) (lost []testreport.Test, doubts []api.Doubt) {
	if !c.passes(now) {
		return nil, nil // it fails anyway, and may have stopped early
	}
	if len(now.ran())+len(now.Unbuilt) == 0 && !now.Selected {
		return slices.Concat(c.before.ran(), c.before.Unbuilt), nil
	}
	ranBefore, runNow := countByGroup(c.before.ran()), countByGroup(now.ran())
	doubted := map[string][]testreport.Test{}
	for _, test := range compare(c.before, now).Lost {
		file, changed := e.holder(test, changes)
		gone := !now.has(test)
		group := groupOf(test)
		hasSuccessors := runNow[group] >= ranBefore[group] || runNow[group] > 0 && test.Function != ""
		switch {
		case gone && e.MovedSince && !c.baselines[0].has(test):
			// The user has added it since the commands ran on the change.
		case gone && changed && runNow[group] > ranBefore[group]:
			// A new row has renumbered the cases. The old ones ran under the old tests.
		case changed:
			doubted[file] = append(doubted[file], test)
		case gone && !isNumbered(test) && hasSuccessors:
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

// holder returns the changed file that holds a test, or held it.
func (e Experiments) holder(test testreport.Test, changes workspace.Changeset) (file string, changed bool) {
	for _, entry := range changes {
		if e.Kinds[entry.Path] != inspect.Source && holdsTest(entry, test) {
			return entry.Path, true
		}
	}
	return "", false
}

// holdsTest looks for the test's name in the file where the runner does not say which file it is in.
func holdsTest(file workspace.Entry, test testreport.Test) bool {
	if file.Path == test.File || !holds(test.File, file.Path) {
		return file.Path == test.File
	}
	name := []byte(bareName(test))
	return bytes.Contains(file.Old, name) || bytes.Contains(file.New, name)
}
