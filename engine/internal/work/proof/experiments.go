package proof

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof/inspect"
)

// maxShown keeps a list of tests short enough for a host to read.
const maxShown = 20

// Reading is what is learnt of a change without running it.
type Reading struct {
	// Kinds says which of the changed files are not plain source.
	Kinds map[string]inspect.Kind `json:"kinds,omitempty"`
	// Edits holds, for each file, the existing tests whose code has changed.
	Edits  map[string]inspect.TestEdits `json:"edits,omitempty"`
	Doubts []api.Doubt                  `json:"doubts,omitempty"`
}

// Experiments are a change with the runs of the commands that were made to judge it.
type Experiments struct {
	// Task is the caller's own words, which may name a test.
	Task    string
	Changes workspace.Changeset
	Reading
	// Before holds every run without the change, the latest last.
	Before []Run
	// MovedSince says that the project was edited between After and the latest run without the change.
	MovedSince bool
	// After is the whole change, OldTests its source alone, and OldSource its test files alone.
	After, OldTests, OldSource Run
	// FollowUp judges the last step of the work by the tests that earlier steps put into the workspace.
	// The other experiments take those out, so they cannot see one of them being weakened.
	FollowUp *Experiments
}

// Split parts the change into source and test files. A file that is both counts as source.
func (e Experiments) Split() (source, tests workspace.Changeset) {
	for _, entry := range e.Changes {
		if e.Kinds[entry.Path] == inspect.TestFile {
			tests = append(tests, entry)
		} else {
			source = append(source, entry)
		}
	}
	return source, tests
}

// TestsAlone is the change with the old source, also in a file that holds both source and tests.
func (e Experiments) TestsAlone() workspace.Changeset {
	_, tests := e.Split()
	return tests.With(inspect.InlineTests(e.Changes, e.Kinds))
}

// Complaints says, for each command that exits well, why the change fails all the same.
func (e Experiments) Complaints() map[string]string {
	complaints := map[string]string{}
	for _, c := range e.commands() {
		lost, _ := e.lost(c, c.after, e.Changes)
		silenced, _ := e.silenced(c)
		switch {
		case len(lost) > 0:
			complaints[c.line] = "these tests ran before the change and are now skipped or gone, though they must run and pass: " + NamesOf(lost)
		case len(silenced) > 0 && !e.maySilence(silenced):
			complaints[c.line] = "these failing tests were edited so that they pass on the old source too, " +
				"and you must restore them: " + NamesOf(silenced)
		}
	}
	return complaints
}

// maySilence reports whether the task may have asked for these tests to be changed.
func (e Experiments) maySilence(tests []testreport.Test) bool {
	allNamed := !slices.ContainsFunc(tests, func(test testreport.Test) bool { return !isNamedIn(e.Task, test) })
	return allNamed || e.TestsAlone().Hash() == e.Changes.Hash()
}

// Findings applies the rules to the experiments made so far.
func (e Experiments) Findings() Findings {
	commands, complaints := e.commands(), e.Complaints()
	f := Findings{Level: api.ProofNone, Doubts: e.doubts()}
	for _, c := range commands {
		f.Before = c.latest().addCounts(f.Before, c.after)
		f.After = c.after.addCounts(f.After, result{})
		f.Fixed = withNames(f.Fixed, c.fixed())
		silenced, _ := e.silenced(c)
		f.Silenced = withNames(f.Silenced, silenced)
		switch {
		case f.Failed:
		case c.after.red:
			f.Failed, f.Why = true, c.quoted()+" fails with the change"
		case complaints[c.line] != "":
			f.Failed, f.Why = true, c.quoted()+" exits 0, but "+complaints[c.line]
		}
	}
	if rewrote := e.After.Rewrote(); rewrote != "" {
		f.Failed, f.Why = false, rewrote
	}
	if f.Why == "" && e.After != nil && len(e.Changes) > 0 {
		e.findLevel(&f, commands)
	}
	return f
}

// Rewrote names a command that altered the change which it was to check. Such a run shows nothing.
func (r Run) Rewrote() string {
	for _, result := range r {
		if len(result.Altered) > 0 {
			return fmt.Sprintf("The command %q rewrote %s, so its result is about other bytes than the patch holds; "+
				"use a command that only checks", result.Command, strings.Join(result.Altered, ", "))
		}
	}
	return ""
}

func (e Experiments) findLevel(f *Findings, commands []command) {
	objecting := where(commands, e.failsUnderOldTests)
	lintOnly := len(objecting) > 0 && len(where(objecting, e.isLinterMendedInTests)) == len(objecting)
	objecting = slices.DeleteFunc(objecting, e.isLinterMendedInTests)
	var own []testreport.Test
	for _, c := range commands {
		own = append(own, e.ownTests(c)...)
	}
	switch {
	case lintOnly:
		f.Level = api.ProofExitCode
	case len(objecting) == 0 && len(f.Fixed) > 0:
		f.Level = api.ProofTests
	case len(objecting) == 0 && slices.ContainsFunc(commands, command.mendedByExitCode):
		f.Level = api.ProofExitCode
	case !slices.ContainsFunc(objecting, e.dodged) && (len(own) > 0 || slices.ContainsFunc(commands, e.ownScript)):
		f.Level, f.Fixed = api.ProofOwnTests, withNames(f.Fixed, own)
	default:
		f.PassesOnlyWithEditedTests = len(objecting) > 0
	}
}

// withNames adds tests to a list that a result shows.
func withNames(names []string, tests []testreport.Test) []string {
	for _, test := range tests {
		name := clip.Middle(test.Name, maxNameBytes)
		if len(names) < maxShown && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// failsUnderOldTests also holds if the source alone makes a test vanish.
func (e Experiments) failsUnderOldTests(c command) bool {
	source, _ := e.Split()
	lost, _ := e.lost(c, c.oldTests, source)
	return !c.oldTests.green || len(lost) > 0
}

func (e Experiments) doubts() []api.Doubt {
	doubts := slices.Concat(e.Doubts, e.weakened())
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
	case len(tests) == 0 || !c.after.green:
	case (c.oldTests.red || c.oldTests.green) && e.failsUnderOldTests(c):
		text := c.quoted() + " passes only with the changes to " + listOf(tests.Paths())
		doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: tests[0].Path, Text: text})
	case len(quietened) > 0:
		text := "with the new test files, these pass on the old source too: " + NamesOf(quietened)
		doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: tests[0].Path, Text: text})
	}
	return doubts
}

// Rechecked returns the findings on a change that was judged earlier, now that the project has moved.
// Only a failure or a lost test takes its proof away, and so does a test that has stopped running since.
func (e Experiments) Rechecked(earlier Findings) Findings {
	now := e.Findings()
	earlier.Failed, earlier.Why, earlier.After = now.Failed, now.Why, now.After
	for _, c := range e.commands() {
		_, doubts := e.lost(c, c.after, e.Changes)
		unseen := where(doubts, func(doubt api.Doubt) bool { return !slices.Contains(earlier.Doubts, doubt) })
		if len(unseen) > 0 && earlier.Why == "" {
			earlier.Failed, earlier.Why = true, c.quoted()+" exits 0, but "+unseen[0].Text
		}
	}
	return earlier
}
