package proof

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// IndependentTests are tests that a model wrote from the task and the old code alone.
type IndependentTests struct {
	ModelID string `json:"modelId"`
	// Files lack what was withdrawn, as far as it could be cut out of them.
	Files     workspace.Changeset `json:"files,omitempty"`
	Withdrawn []Withdrawal        `json:"withdrawn,omitempty"`
	// FailedBefore says that one of the tests, withdrawn or not, has failed on the old source.
	FailedBefore bool `json:"failedBefore,omitempty"`
}

// Independent are those tests with their runs.
type Independent struct {
	IndependentTests
	// Before holds their runs on the old source, and After that on the new source.
	Before []Run
	After  Run
	// ByWorkersModel says that their author is the model that made the change.
	ByWorkersModel bool
	// UnderNewTests says that After needed the worker's test files to build, so that it proves nothing.
	UnderNewTests bool
	// Unanswered is set when a failing test went back to its author, who gave no usable answer.
	Unanswered bool
}

// own returns the results of the independent tests, whichever command ran them. A runner may run others beside them.
func (t IndependentTests) own(run Run) result {
	var found result
	var tests []testreport.Test
	seen := map[string]int{}
	for _, raw := range run {
		r := resultOf(raw)
		for _, test := range where(r.Tests, func(test testreport.Test) bool { return t.fileOf(test) != "" }) {
			if i, again := seen[test.Name]; !again {
				seen[test.Name] = len(tests)
				tests = append(tests, test)
			} else if test.Status == testreport.Failed {
				tests[i] = test
			}
		}
		for _, file := range t.Files.Paths() {
			i := slices.IndexFunc(r.Unbuilt, func(unbuilt testreport.Test) bool { return holds(unbuilt.File, file) })
			if i >= 0 {
				failure := testreport.Test{Name: file, File: file, Status: testreport.Failed}
				failure.Output = r.Unbuilt[i].Output
				found.Unbuilt = append(found.Unbuilt, failure)
			}
		}
	}
	for i, test := range tests {
		tests[i].File = t.fileOf(test)
	}
	return found.withTests(tests)
}

func (t IndependentTests) fileOf(test testreport.Test) string {
	i := slices.IndexFunc(t.Files, func(file workspace.Entry) bool { return holdsTest(file, test) })
	if i < 0 {
		return ""
	}
	return t.Files[i].Path
}

// Results returns how the independent tests ended in a run, with each file that does not build as a failed test.
func (t IndependentTests) Results(run Run) []testreport.Test {
	own := t.own(run)
	return slices.Concat(own.Unbuilt, own.Tests)
}

// Failing returns the standing tests that do not pass with the change. One that the change keeps from running
// is among them.
func (t *Independent) Failing() []testreport.Test {
	if t == nil || t.After == nil {
		return nil
	}
	before, after := t.own(t.Before[0]), t.own(t.After)
	failing := after.failures()
	running := countByGroup(after.ran())
	newlySkipped := where(after.withStatus(testreport.Skipped), func(test testreport.Test) bool {
		return !before.has(test) && before.failed(test)
	})
	for _, test := range slices.Concat(before.ran(), before.Unbuilt, newlySkipped) {
		runs := running[groupOf(test)] > 0 && after.status[test.Name] != testreport.Skipped
		if test.Name == test.File {
			runs = slices.ContainsFunc(after.ran(), func(other testreport.Test) bool { return other.File == test.File })
		}
		if !runs && !after.failed(test) {
			test.Status, test.Output = testreport.Failed, "It is skipped, or does not run, with the change."
			failing = append(failing, test)
		}
	}
	isParent := func(test testreport.Test) bool {
		return after.covered(test, func(testreport.Test) bool { return false })
	}
	standing := where(failing, func(test testreport.Test) bool { return !t.isWithdrawn(test) && !isParent(test) })
	crashed := where(after.failing(), t.isWithdrawn)
	stoppedEarly := slices.ContainsFunc(t.After, func(raw sandbox.Result) bool { return resultOf(raw).StoppedEarly })
	if stoppedEarly && len(crashed) > 0 && !slices.ContainsFunc(standing, after.failed) {
		last := crashed[len(crashed)-1]
		why := "A withdrawn case of " + functionOf(last) + " ends the process, so that later tests do not run. " +
			"Withdraw that whole function, or the file."
		return []testreport.Test{{Name: last.File, File: last.File, Status: testreport.Failed, Output: why}}
	}
	return standing
}

// counts sorts the standing tests that pass with the change by how they ended without it.
func (t *Independent) counts() *api.Independent {
	if t == nil {
		return nil
	}
	counts := &api.Independent{ModelID: t.ModelID, Withdrawn: len(t.Withdrawn)}
	var before []result
	for _, run := range t.Before {
		before = append(before, t.own(run))
	}
	for _, test := range t.own(t.After).passing() {
		switch {
		case t.isWithdrawn(test):
		case len(before) > 1 && !t.UnderNewTests && all(before, func(r result) bool { return r.failed(test) }):
			counts.Proving++
		case all(before, func(r result) bool { return r.passed(test) }):
			counts.Guarding++
		}
	}
	return counts
}

func (t *Independent) doubts() (doubts []api.Doubt) {
	if t == nil {
		return nil
	}
	for _, w := range t.Withdrawn[:min(len(t.Withdrawn), maxListed)] {
		text := listOf([]string{w.Test + ": " + w.Reason}, 1)
		doubts = append(doubts, api.Doubt{Kind: api.DoubtWithdrawnTest, Text: text})
	}
	return doubts
}
