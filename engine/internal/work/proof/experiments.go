package proof

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof/inspect"
)

// Reading is what is learnt of a change without running it.
type Reading struct {
	// Kinds says which of the changed files are not plain source.
	Kinds map[string]inspect.Kind `json:"kinds,omitempty"`
	// Edits holds, for each file, the existing tests whose code has changed.
	Edits  map[string]inspect.TestEdits `json:"edits,omitempty"`
	Doubts []api.Doubt                  `json:"doubts,omitempty"`
	// Halves parts the files that hold both source and its tests.
	Halves map[string]inspect.Halves `json:"-"`
}

// Experiments are a change with the runs of the commands that were made to judge it. Any run but the
// first of Before and After may hold only some of the tests.
type Experiments struct {
	// Task is the caller's own words, which may name a test.
	Task    string
	Excuses Excuses
	Changes workspace.Changeset
	Reading
	// Before holds every run without the change, the latest last.
	Before []Run
	// MovedSince says that the project was edited between After and the latest run without the change.
	MovedSince bool
	// After is the whole change, OldTests its source alone, and OldSource its test files alone.
	After, OldTests, OldSource Run
	// Retried are the tests that failed in a first run of the whole change, and passed alone.
	Retried []testreport.Test
	// LaterSteps is the whole change without its excused tests, so that what waits for a pass runs too.
	LaterSteps  Run
	Independent *Independent
	// FollowUp judges the last step of the work by the tests that earlier steps put into the workspace.
	// The other experiments take those out, so they cannot see one of them being weakened.
	FollowUp *Experiments
}

// Split parts the change into its source and its tests. A file that is both, and has no halves, counts as source.
func (e Experiments) Split() (source, tests workspace.Changeset) {
	for _, entry := range e.Changes {
		halves, isParted := e.Halves[entry.Path]
		switch {
		case isParted:
			source = append(source, halves.Source...)
			tests = append(tests, halves.Tests...)
		case e.Kinds[entry.Path] == inspect.TestFile:
			tests = append(tests, entry)
		default:
			source = append(source, entry)
		}
	}
	return source, tests
}

// Remark is what a command's result does not show by itself.
type Remark struct {
	// Complaint says why the change fails, though no test does.
	Complaint string `json:"complaint,omitempty"`
	// Old names the failures that were there without the change, and Excused says that they are all excused.
	Old     []string `json:"old,omitempty"`
	Excused bool     `json:"excused,omitempty"`
}

// Remarks has an entry for each command that needs one.
func (e Experiments) Remarks() map[string]Remark {
	remarks := map[string]Remark{}
	for i, c := range e.commands() {
		remark := Remark{Complaint: e.complaint(c), Old: namesOf(compare(c.before, c.after).StillFailing)}
		later := e.LaterSteps.result(i)
		if c.failsWithoutExcused(later) && remark.Complaint == "" {
			output := clip.Tail(later.raw.Output, 1000)
			remark.Complaint = "without the excused tests it goes on, and then fails: " + output
		}
		remark.Excused = c.after.red && c.passes(c.after) && e.unexcused(c) == ""
		if remark.Complaint != "" || len(remark.Old) > 0 {
			remarks[c.line] = remark
		}
	}
	return remarks
}

func (e Experiments) complaint(c command) string {
	lost, _ := e.lost(c, c.after, e.Changes)
	silenced, _ := e.silenced(c)
	// The task may ask for a test to be changed, by naming it or by being about nothing else.
	source, _ := e.Split()
	mayBeAsked := func(test testreport.Test) bool { return isNamedIn(e.Task, test) || len(source) == 0 }
	switch {
	case len(lost) > 0:
		return "these tests ran before the change and are now skipped or gone, though they must run and pass: " +
			NamesOf(lost)
	case !all(silenced, mayBeAsked):
		return "these failing tests were edited so that they pass on the old source too, and you must restore them: " +
			NamesOf(silenced)
	}
	return ""
}

// Harmless reports whether the whole change leaves no failure but those that were there without it.
func (e Experiments) Harmless() bool {
	return e.After != nil && all(e.commands(), func(c command) bool { return c.passes(c.after) })
}

// IsHarmless is Harmless for another run.
func (e Experiments) IsHarmless(run Run) bool {
	e.After = run
	return e.Harmless()
}

// OldTestsDoNotBuild reports whether the new source needs the new test files before any test can run beside them.
func (e Experiments) OldTestsDoNotBuild() bool {
	isUnbuilt := func(c command) bool { return len(compare(c.before, c.oldTests).Unbuilt) > 0 }
	return slices.ContainsFunc(e.commands(), isUnbuilt)
}

// failsUnderOldTests also holds if the source alone makes a test vanish,
// or leaves one failing that the whole change does not.
func (e Experiments) failsUnderOldTests(c command) bool {
	source, _ := e.Split()
	lost, _ := e.lost(c, c.oldTests, source)
	failsAnyway := c.after.red && all(c.oldTests.failures(), c.after.failed)
	return !c.passes(c.oldTests) || c.oldTests.red && !failsAnyway || len(lost) > 0
}

func (e Experiments) doubts() []api.Doubt {
	doubts := slices.Concat(e.Doubts, e.weakened(), e.Independent.doubts())
	if len(e.Retried) > 0 {
		text := "these failed with the change, and passed when they ran again: " + NamesOf(e.Retried)
		doubts = append(doubts, api.Doubt{Kind: api.DoubtFlaky, Text: text})
	}
	for _, c := range e.commands() {
		doubts = append(doubts, e.doubtsOf(c)...)
	}
	if e.FollowUp == nil {
		return doubts
	}
	later := e.FollowUp.doubts()
	for _, c := range e.FollowUp.commands() {
		// A lost test is only a doubt here, since the work itself had added it.
		if lost, _ := e.FollowUp.lost(c, c.after, e.FollowUp.Changes); len(lost) > 0 {
			later = append(later, noLongerRun("", lost))
		}
	}
	return append(doubts, where(later, func(doubt api.Doubt) bool { return !slices.Contains(doubts, doubt) })...)
}

// doubtsOf returns the doubts that one command's results raise.
func (e Experiments) doubtsOf(c command) []api.Doubt {
	_, doubts := e.lost(c, c.after, e.Changes)
	if c.flaky() {
		text := c.quoted() + " failed before the change, but not in the same way when it was repeated"
		doubts = append(doubts, api.Doubt{Kind: api.DoubtFlaky, Text: text})
	}
	_, tests := e.Split()
	_, quietened := e.silenced(c)
	switch {
	case len(tests) == 0 || !c.passes(c.after):
	case (c.oldTests.red || c.oldTests.green) && e.failsUnderOldTests(c):
		text := c.quoted() + " passes only with the changes to " + listOf(tests.Paths(), maxListed)
		doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: tests[0].Path, Text: text})
	case len(quietened) > 0:
		text := "with the new test files, these pass on the old source too: " + NamesOf(quietened)
		doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: tests[0].Path, Text: text})
	}
	return doubts
}
