package change_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/testkit"
)

const (
	halfFix   = "def add(a, b):\n    return a + b if a > 1000 else a - b  # WORKERS-MARK\n"
	smallSums = "from calc import add\n\n\ndef test_small():\n    assert add(2, 3) == 5\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
	wrongSum  = "\n\ndef test_wrong():\n    assert add(1, 1) == 3\n"
)

// authoring is an author that writes one file and answers a dispute, beside a worker and a passing verifier.
func authoring(content string, dispute scripted.Reply, worker func(scripted.Request) scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		switch {
		case !testkit.Authoring(request):
			return worker(request)
		case testkit.FirstTurn(request):
			return testkit.Use("write_test", testkit.Args{"path": "test_independent.py", "content": content})
		case testkit.Prompted(request):
			return dispute
		}
		return scripted.Reply{Text: "That is all."}
	}
}

// expectBlind asserts that no request in which the author may still write has shown it the change.
func expectBlind(kit *testkit.Kit) {
	kit.Helper()
	for _, request := range kit.Provider.Requests() {
		whole := request.Prompt()
		if testkit.Authoring(request) && strings.Contains(whole, "WORKERS-MARK") && !strings.Contains(whole, "Your tests are now fixed") {
			kit.Errorf("want the author blind to the change, but it was sent:\n%s", whole)
		}
	}
}

func TestAHalfFixIsCaughtByIndependentTestsAndMended(t *testing.T) {
	var attempts atomic.Int32
	kit := calc(t, byDefault, authoring(smallSums, scripted.Reply{Text: "They stand."}, func(request scripted.Request) scripted.Reply {
		if request.Model != "cheap" || !testkit.Prompted(request) {
			return writing(nil)(request)
		}
		// The worker also tries to put a file of its own in the place of the author's.
		fix := map[bool]string{true: halfFix, false: fixedCalc}[attempts.Add(1) == 1]
		return writing(files{"calc.py": fix, "test_independent.py": "def test_small():\n    assert True\n"})(request)
	}), nil)
	result := delegate(kit, nil)
	expect(kit, result, "true tests")
	kit.Contains(result.Attempts[0].Feedback, "test_independent.py::test_small", "-1 == 5")
	if counts := result.Proof.Independent; counts.ModelID != "other" || counts.Proving != 1 || counts.Guarding != 1 {
		t.Fatalf("want one proving and one guarding test of other, got %+v", counts)
	}
	patch, err := os.ReadFile(result.Proof.Independent.PatchFile)
	kit.Must(err)
	kit.Contains(string(patch), "test_independent_2.py", "+def test_zero")
	expectBlind(kit)
}

func TestAWithdrawnTestCountsForNothingAndLeavesADoubt(t *testing.T) {
	testkit.Slow(t)
	withdraws := testkit.Use("withdraw", testkit.Args{"test": "test_independent.py::test_wrong", "reason": "my mistake"})
	green := files{"test_calc.py": "from calc import add\n\n\ndef test_nothing():\n    assert add(5, 0) == 5\n"}
	kit := calc(t, byDefault+noRetries, authoring(smallSums+wrongSum, withdraws, writing(files{"calc.py": fixedCalc})), green)
	result := delegate(kit, nil)
	expect(kit, result, "true independent-tests")
	if p := result.Proof; p.Independent.Withdrawn != 1 || len(p.Doubts) != 1 || p.Doubts[0].Kind != "withdrawn-test" {
		t.Errorf("want one withdrawn test with its doubt, got %+v", p)
	}
	patch, err := os.ReadFile(result.Proof.Independent.PatchFile)
	kit.Must(err)
	if !strings.Contains(string(patch), "test_small") || strings.Contains(string(patch), "test_wrong") {
		t.Errorf("want only the standing tests, got:\n%s", patch)
	}
	if _, err := os.Stat(kit.Workspace + "/test_independent.py"); err == nil {
		t.Error("want no independent test in the workspace")
	}
}

func TestAnAuthorWithNoUsableAnswerGivesNull(t *testing.T) {
	testkit.Slow(t)
	refuses := scripted.Reply{Status: 400, Body: `{"error":{"message":"no"}}`}
	kit := calc(t, byDefault+noRetries, authoring(smallSums, refuses, writing(files{"calc.py": halfFix})), nil)
	expect(kit, delegate(kit, nil), "null none", "test_small", "no usable answer")
}

func TestTheAuthorStaysBlindAfterAResumeAndInAFollowUp(t *testing.T) {
	testkit.Slow(t)
	var outage atomic.Bool
	var written atomic.Int32
	outage.Store(true)
	worker := writing(files{"calc.py": fixedCalc + "# WORKERS-MARK\n"})
	kit := calc(t, byDefault+noRetries, func(request scripted.Request) scripted.Reply {
		switch {
		case !testkit.Authoring(request):
			return worker(request)
		case outage.Load():
			return scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}
		case testkit.FirstTurn(request):
			reply := testkit.Use("read", testkit.Args{"path": "calc.py"})
			path := "test_independent" + strings.Repeat("_more", int(written.Add(1))) + ".py"
			reply.ToolCalls = append(reply.ToolCalls, testkit.Use("grep", testkit.Args{"pattern": "MARK"}).ToolCalls[0],
				testkit.Use("write_test", testkit.Args{"path": path, "content": smallSums}).ToolCalls[0])
			return reply
		}
		return scripted.Reply{Text: "That is all."}
	}, nil)
	stopped := delegate(kit, nil)
	if stopped.Status == "done" || kit.Read("calc.py") != brokenCalc {
		t.Fatalf("want the author's outage to stop the run, got %+v", stopped)
	}
	outage.Store(false)
	kit.Call("tri_job", testkit.Args{"action": "resume", "runId": stopped.RunID})
	result := delegate(kit, testkit.Args{"prior": stopped.RunID, "task": "Check it again."})
	expect(kit, result, "true tests")
	if counts := result.Proof.Independent; counts.Proving != 2 {
		t.Errorf("want the standing test and the new one, got %+v", counts)
	}
	expectBlind(kit)
}
