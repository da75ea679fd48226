package proof

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/text/clip"
)

// maxShown keeps a list of tests short enough for a host to read.
const maxShown = 20

// Findings are what the experiments showed, before any model's opinion.
type Findings struct {
	// Level is the strongest that the experiments support. Some levels also need a verifier's pass.
	Level string `json:"level"`
	// Failed says that the work fails or loses a test, so that no opinion can make it a pass.
	Failed bool `json:"failed,omitempty"`
	// Why names the failure or, without one, the reason why the work could not be judged.
	Why string `json:"why,omitempty"`
	// OldFailures says that the change mends something and harms nothing, but leaves failures that are not excused.
	OldFailures string `json:"oldFailures,omitempty"`
	// Disputed says that it fails by independent tests alone, which their author may yet withdraw.
	Disputed bool `json:"-"`
	// ByWorkersModel says that the level rests on tests from the worker's own model.
	ByWorkersModel bool `json:"byWorkersModel,omitempty"`
	// PassesOnlyWithEditedTests says that the commands fail under the test files as they were.
	PassesOnlyWithEditedTests bool `json:"bent,omitempty"`
	// Silenced names failing tests that were edited to pass, where the task may have asked for that.
	Silenced     []string `json:"silenced,omitempty"`
	Fixed        []string `json:"fixed,omitempty"`
	StillFailing []string `json:"stillFailing,omitempty"`
	// Skipped names the tests that did not run with the change, and so show nothing.
	Skipped     []string         `json:"skipped,omitempty"`
	Independent *api.Independent `json:"independent,omitempty"`
	Before      *api.TestCounts  `json:"before,omitempty"`
	After       *api.TestCounts  `json:"after,omitempty"`
	Doubts      []api.Doubt      `json:"doubts,omitempty"`
}

// Mends reports whether something that failed without the change passes with it.
func (f Findings) Mends() bool {
	return f.Level != "" && f.Level != api.ProofNone && f.Level != api.ProofNoRegression
}

// Findings applies the rules to the experiments made so far.
func (e Experiments) Findings() Findings {
	commands := e.commands()
	remarks := e.Remarks()
	f := Findings{Level: api.ProofNone, Doubts: e.doubts(), Independent: e.Independent.counts()}
	for _, c := range commands {
		f.Before = c.before.addCounts(f.Before, c.after)
		f.After = c.after.addCounts(f.After, result{})
		f.Fixed = withNames(f.Fixed, c.fixed())
		f.StillFailing = withNames(f.StillFailing, compare(c.before, c.after).StillFailing)
		f.Skipped = withNames(f.Skipped, c.after.withStatus(testreport.Skipped))
		silenced, _ := e.silenced(c)
		f.Silenced = withNames(f.Silenced, silenced)
		switch {
		case c.after.red && !c.passes(c.after):
			f.fail(c.quoted() + " fails with the change")
		case remarks[c.line].Complaint != "":
			f.fail(c.quoted() + " does not pass: " + clip.Middle(remarks[c.line].Complaint, 2*maxNameBytes))
		default:
			f.OldFailures = cmp.Or(f.OldFailures, e.unexcused(c))
		}
	}
	if rewrote := e.After.Rewrote(); rewrote != "" {
		f.Failed, f.Why = false, rewrote
	}
	if f.Why == "" && e.After != nil && len(e.Changes) > 0 {
		e.findLevel(&f, commands)
	}
	if f.OldFailures != "" && f.Why == "" && !f.Mends() {
		why := "The commands fail as they did before, and the change mends none of their failures"
		if len(e.Excuses) > 0 {
			why += " (" + f.OldFailures + ")" // The caller needs to know why the excuses do not hold.
		}
		f.fail(why)
	}
	f.addDispute(e.Independent)
	if f.Why != "" {
		f.OldFailures = ""
	}
	return f
}

// fail keeps the first reason.
func (f *Findings) fail(why string) {
	if !f.Failed {
		f.Failed, f.Why = true, why
	}
}

func (f *Findings) addDispute(tests *Independent) {
	failing := tests.Failing()
	names := listOf(namesOf(failing), 3)
	switch {
	case len(failing) == 0 || f.Why != "":
	case tests.Unanswered:
		f.Why = "Independent tests fail with the change (" + names + "), and their author gave no usable answer " +
			"on them; read them in proof.independent.patchFile, and apply the change yourself if they are wrong"
	default:
		f.Disputed = true
		f.fail("Tests that were written from the task alone fail with the change (" + names + ")")
	}
}

func (e Experiments) findLevel(f *Findings, commands []command) {
	objecting := where(commands, e.failsUnderOldTests)
	lintOnly := len(objecting) > 0 && all(objecting, e.isLinterMendedInTests)
	objecting = slices.DeleteFunc(objecting, e.isLinterMendedInTests)
	dodged := slices.ContainsFunc(objecting, e.dodged)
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
	case !slices.ContainsFunc(objecting, e.passesOnlyThroughEdits) && f.Independent != nil && f.Independent.Proving > 0:
		f.Level = api.ProofIndependentTests
		f.ByWorkersModel = e.Independent.ByWorkersModel
	case !dodged && (len(own) > 0 || slices.ContainsFunc(commands, e.ownScript)):
		f.Level = api.ProofOwnTests
		f.Fixed = withNames(f.Fixed, own)
	case len(objecting) > 0:
		f.PassesOnlyWithEditedTests = true
	case e.showsNoRegression(commands):
		f.Level = api.ProofNoRegression
	}
}

// showsNoRegression holds for a change that breaks no test of a suite which passed without it.
func (e Experiments) showsNoRegression(commands []command) bool {
	passedBefore := func(c command) bool {
		return !c.flaky() && (c.before.green || c.after.red && !e.Excuses.coverEverything())
	}
	hasTests := func(c command) bool { return len(c.before.passing()) > 0 && len(c.after.passing()) > 0 }
	source, _ := e.Split()
	return all(commands, passedBefore) &&
		(all(source.Paths(), IsProse) || slices.ContainsFunc(commands, hasTests)) &&
		(e.Independent == nil || !e.Independent.FailedBefore)
}

// IsProse reports whether a file is documentation, which no test can be expected to run.
func IsProse(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".adoc"}, strings.ToLower(path.Ext(file)))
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

// Rechecked returns the findings on a change that was judged earlier, now that the project has moved.
// A failure that is not excused takes its proof away, and so does a test that has stopped running since.
func (e Experiments) Rechecked(earlier Findings) Findings {
	earlier.Failed, earlier.Why = false, e.After.Rewrote()
	earlier.After = nil
	for _, c := range e.commands() {
		earlier.After = c.after.addCounts(earlier.After, result{})
		lost, doubts := e.lost(c, c.after, e.Changes)
		unseen := where(doubts, func(doubt api.Doubt) bool { return !slices.Contains(earlier.Doubts, doubt) })
		switch {
		case c.after.red && (!c.passes(c.after) || e.unexcused(c) != ""):
			earlier.fail(c.quoted() + " fails with the change on the project as it is now")
		case len(lost) > 0:
			earlier.fail("On the project as it is now, " + noLongerRun("", lost).Text)
		case len(unseen) > 0:
			earlier.fail("On the project as it is now, " + unseen[0].Text)
		}
	}
	return earlier
}
