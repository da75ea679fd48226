package change

import (
	"slices"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

var (
	edited   = workspace.Changeset{{Path: "a.go", New: []byte("x")}}
	draft    = Draft{Changes: edited, ModelID: "cheap"}
	finished = agent.Work{Result: agent.Result{StopReason: agent.Completed}}
)

func runOf(results ...sandbox.Result) *CommandRun { return &CommandRun{Results: results} }

func TestARunsVerdictAndComplaint(t *testing.T) {
	failed := &testreport.Report{Tests: []testreport.Test{{Name: "TestAdd", Status: testreport.Failed, Output: "got 3"}, {Name: "TestSub", Status: testreport.Passed}}}
	for name, c := range map[string]struct {
		ran  *CommandRun
		want handoff.Outcome
		says string
	}{
		"no run":             {nil, handoff.Unreviewed, ""},
		"a pass":             {runOf(sandbox.Result{}), handoff.Pass, ""},
		"a later failure":    {runOf(sandbox.Result{}, sandbox.Result{Command: "b", Exit: 2, Output: "boom"}), handoff.Fail, "`b` exited 2\nboom"},
		"a time-out":         {runOf(sandbox.Result{Exit: 124, TimedOut: true}), handoff.Fail, "ran out of time"},
		"a hidden failure":   {runOf(sandbox.Result{Tests: failed, Output: "noise"}), handoff.Fail, "as failed: TestAdd\n--- TestAdd\ngot 3"},
		"a lost test":        {&CommandRun{Results: []sandbox.Result{{Command: "a"}}, Remarks: map[string]proof.Remark{"a": {Complaint: "TestAdd is gone"}}}, handoff.Fail, "but TestAdd is gone"},
		"a rewritten change": {runOf(sandbox.Result{Altered: []string{"a.go"}}), handoff.Inconclusive, "rewrote a.go"},
	} {
		if verdict := c.ran.Verdict(); verdict.Outcome != c.want || !strings.Contains(Complaint(verdict), c.says) {
			t.Errorf("%s: got %s, %q; want %s, %q", name, verdict.Outcome, Complaint(verdict), c.want, c.says)
		}
	}
}

func TestATailIsTheFailureOrTheLastTwoLines(t *testing.T) {
	noise := strings.Repeat("ok  \tsome/package\n", 1000)
	checks := Checks(runOf(sandbox.Result{Exit: 1}, sandbox.Result{}), runOf(
		sandbox.Result{Output: noise + "all\n\x1b[32mpassed\x1b[0m\n"}, sandbox.Result{Exit: 1, Output: "FAIL: TestAdd\n" + noise}))
	if c := checks[0]; c.Tail != "all\npassed\n" || *c.Before != 1 || *c.After != 0 {
		t.Errorf("got %+v", c)
	}
	if tail := checks[1].Tail; !strings.HasPrefix(tail, "FAIL: TestAdd") || len(tail) > tailBytes {
		t.Errorf("got %q", tail)
	}
}

func TestOnlyWhatNoChangeCouldMendIsASetupError(t *testing.T) {
	session := Session{Spec: Spec{May: workspace.Writable{Files: []string{"bin/new.sh"}}}}
	for result, stops := range map[*sandbox.Result]bool{
		{Command: "nope", Exit: 127}:                                          true,
		{Command: "./new.sh", Exit: 127}:                                      false,
		{Command: "npm run x", Exit: 1, Output: "npm error Missing script"}:   true,
		{Exit: 1, Hindrance: "network"}:                                       true,
		{Exit: 124, TimedOut: true}:                                           true,
		{Exit: 124, TimedOut: true, Tests: &testreport.Report{Running: true}}: false,
		{Exit: 1, Hint: "perhaps the network"}:                                false,
		{Exit: 4, Missing: "tests/a.py"}:                                      true,
		{Exit: 1, Missing: "bin.py"}:                                          false,
		{Exit: 4, Missing: "bin/new.sh"}:                                      false,
	} {
		if err := session.setupError(t.TempDir(), runOf(*result)); (err != nil) != stops {
			t.Errorf("%+v: got %v, want an error: %t", result, err, stops)
		}
	}
}

func TestCandidatesAreRankedByHowNearTheyAreToAcceptance(t *testing.T) {
	passing, failing, doubt := runOf(sandbox.Result{}), runOf(sandbox.Result{Exit: 1}), []api.Doubt{{Kind: api.DoubtExits}}
	found := func(draft Draft, ran *CommandRun, findings proof.Findings) Attempt {
		return Attempt{Checked: Checked{Draft: draft, Run: ran, Evidence: proof.Evidence{Findings: findings}}}
	}
	ranked := []Attempt{
		found(draft, passing, proof.Findings{Level: api.ProofTests}),
		found(draft, passing, proof.Findings{Level: api.ProofTests, Doubts: doubt}),
		found(draft, failing, proof.Findings{Level: api.ProofTests, OldFailures: "some"}),
		found(draft, passing, proof.Findings{Level: api.ProofNoRegression}),
		found(draft, passing, proof.Findings{Failed: true, Disputed: true}),
		found(Draft{}, passing, proof.Findings{}),
		found(draft, passing, proof.Findings{Doubts: doubt}),
		{Workers: []agent.Work{{Result: agent.Result{Report: &handoff.Report{Status: agent.Blocked}}}}},
		found(draft, passing, proof.Findings{PassesOnlyWithEditedTests: true, Doubts: doubt}),
		found(draft, failing, proof.Findings{Failed: true}),
		found(Draft{}, failing, proof.Findings{Failed: true}),
		{},
	}
	last := -1
	for i, attempt := range ranked {
		distance := ladder{Session: &Session{}}.distance(attempt)
		if distance <= last || (distance == 0) != (i == 0) {
			t.Errorf("candidate %d is at %d, want it further than %d", i, distance, last)
		}
		last = distance
	}
}

func TestAReworkSparesTheWorkersThatItDoesNotConcern(t *testing.T) {
	l := ladder{Work: Work{Jobs: []agent.Job{{May: workspace.Writable{Files: []string{"src/a.py"}}}, {May: workspace.Writable{Files: []string{"b.py", "test_b.py"}}}}}}
	both := []agent.Work{finished, finished}
	failing := func(outputs ...string) Attempt {
		report := &testreport.Report{}
		for _, output := range outputs {
			report.Tests = append(report.Tests, testreport.Test{Status: testreport.Failed, Output: output})
		}
		return Attempt{Workers: both, Checked: Checked{Run: runOf(sandbox.Result{Tests: report})}}
	}
	for name, c := range map[string]struct {
		last    Attempt
		issues  []handoff.Issue
		skipped []bool
	}{
		"a finding's file":        {Attempt{Workers: both}, []handoff.Issue{{File: "b.py", Text: "unlike a.py"}}, []bool{true, false}},
		"a minor finding":         {Attempt{Workers: both}, []handoff.Issue{{File: "b.py"}, {File: "src/a.py", Severity: handoff.Minor}}, []bool{true, false}},
		"a traceback":             {Attempt{Workers: both}, []handoff.Issue{{Quote: "test_b.py:3\nsrc/a.py:7: boom"}}, []bool{false, true}},
		"a test's own file":       {failing("test_b.py:3: assert 1 == 2"), nil, nil},
		"each failure's file":     {failing("a.py:1", "a.py:2"), nil, []bool{false, true}},
		"one failure of two":      {failing("a.py:1", "assert 1 == 2"), nil, nil},
		"nobody's file":           {Attempt{Workers: both}, []handoff.Issue{{File: "b.py"}, {Text: "it is slow"}}, nil},
		"a guess that has failed": {Attempt{Workers: both, skippedWorkers: []bool{false, true}}, []handoff.Issue{{Quote: "a.py"}}, nil},
		"an unfinished worker":    {Attempt{Workers: []agent.Work{{}, finished}}, nil, []bool{false, true}},
	} {
		if got := l.unconcerned(Round{Work: c.last, Verdict: handoff.Verdict{Issues: c.issues}}); !slices.Equal(got, c.skipped) {
			t.Errorf("%s: got %v, want %v", name, got, c.skipped)
		}
	}
}

func TestEvidenceHoldsOnlyForTheVeryChangeThatItIsAbout(t *testing.T) {
	saved := SavedChange{Changes: edited, Run: &CommandRun{Results: []sandbox.Result{{}}, Subject: edited.Hash()}}
	saved.Proof = &proof.Evidence{Subject: edited.Hash()}
	if _, known := saved.Evidence(); !known || saved.Tested() != handoff.Pass {
		t.Error("want the evidence and the pass of this very change")
	}
	saved.Changes = workspace.Changeset{{Path: "a.go", New: []byte("y")}}
	if _, known := saved.Evidence(); known || saved.Tested() != handoff.Unreviewed {
		t.Error("an edited change kept its evidence")
	}
}

func TestARepeatedFailureStartsAfreshOnlyOnTheSameModel(t *testing.T) {
	round := Round{Work: Attempt{Checked: Checked{Draft: draft}}}
	for _, c := range []struct {
		model  string
		failed []Round
		goesOn bool
	}{{"cheap", []Round{round}, true}, {"cheap", []Round{round, round}, false}, {"strong", []Round{round, round}, true}} {
		next := ladder{&Session{}, Work{Jobs: []agent.Job{{}}}}.start(newScope(t), c.model, c.failed)
		if (len(next.base) > 0) != c.goesOn || (next.followUp != "") != c.goesOn {
			t.Errorf("%s after %d failures: got %+v", c.model, len(c.failed), next)
		}
	}
}

func TestARetryIsShownNoKeyThatStandsNearTheChange(t *testing.T) {
	const key = "sk-made-up-0123456789"
	scope := newScope(t)
	scope.Keys.Remember(key)
	scope.Secrets = scope.Keys.Redactor(nil)
	changes := workspace.Changeset{{Path: "a.go", Existed: true, Old: []byte(key + "\nold\n"), New: []byte(key + "\nnew\n")}}
	next := ladder{&Session{}, Work{Jobs: []agent.Job{{}}}}.start(scope, "strong", []Round{{Work: Attempt{Checked: Checked{Draft: Draft{Changes: changes}}}}})
	if strings.Contains(next.feedback, key) || !strings.Contains(next.feedback, "+new") {
		t.Errorf("got %s", next.feedback)
	}
}

func newScope(t *testing.T) run.Scope {
	return run.Scope{Run: &run.Run{Setup: run.Setup{Dispatcher: &dispatch.Dispatcher{Keys: secret.NewKeys(t.TempDir())}}}}
}
