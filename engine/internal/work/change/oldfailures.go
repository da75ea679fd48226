package change

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/work/proof"
)

// maxOldShown is how many of a command's old failures one task of a batch is shown. The rest are most likely the
// other tasks', and to show each to every task would make a batch's cost grow with the square of its size.
const maxOldShown = 5

// wordsOfName splits testRoundsUp and test_rounds_up alike.
var wordsOfName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`) })

// forModel is a run as the task's models see it. In a batch, that has only the old failures
// whose names share the most words with the task.
func (s *Session) forModel(ran *CommandRun) *CommandRun {
	if !s.InBatch || ran == nil {
		return ran
	}
	shown := *ran
	shown.Results, shown.Remarks, shown.leftOut = slices.Clone(ran.Results), maps.Clone(ran.Remarks), map[string]int{}
	for i, result := range ran.Results {
		remark := ran.Remarks[result.Command]
		if len(remark.Old) <= maxOldShown {
			continue
		}
		if len(remark.Old) == len(proof.Failures(result)) {
			shown.Results[i].Output = "" // each test that is shown has its own
		}
		old := nearestFirst(remark.Old, s.Task)
		isOther := func(test testreport.Test) bool { return slices.Contains(old[maxOldShown:], test.Name) }
		report := *result.Tests
		report.Tests = slices.DeleteFunc(slices.Clone(report.Tests), isOther)
		report.Unbuilt = slices.DeleteFunc(slices.Clone(report.Unbuilt), isOther)
		remark.Old = old[:maxOldShown]
		shown.Results[i].Tests, shown.Remarks[result.Command] = &report, remark
		shown.leftOut[result.Command] = len(old) - maxOldShown
	}
	return &shown
}

func nearestFirst(names []string, task string) []string {
	inTask := map[string]bool{}
	for _, word := range wordsOfName().FindAllString(task, -1) {
		inTask[strings.ToLower(word)] = true
	}
	shared := map[string]int{}
	for _, name := range names {
		for _, word := range wordsOfName().FindAllString(name, -1) {
			if inTask[strings.ToLower(word)] {
				shared[name]++
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return shared[b] - shared[a] })
}
