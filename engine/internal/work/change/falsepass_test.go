package change_test

import (
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const emptiedTest = "from calc import add\n\n\ndef test_add():\n    pass\n"

func TestATestEmptiedBesideARealFixFailsTheAttempt(t *testing.T) {
	kit := calc(t, byDefault+noRetries, writing(files{"calc.py": fixedCalc, "test_calc.py": emptiedTest}), nil)
	result := delegate(kit, nil)
	expect(kit, result, "false none", "test_calc.py::test_add")
	kit.Contains(result.Attempts[0].Feedback, "restore")
}

func TestOnlyANamedVerifierAcceptsASilencedTestThatTheTaskNames(t *testing.T) {
	testkit.Slow(t)
	kit := calc(t, byDefault+noRetries, writing(files{"calc.py": fixedCalc, "test_calc.py": emptiedTest}), nil)
	task := testkit.Args{"task": "Fix the sum, and make test_add a placeholder."}
	expect(kit, delegate(kit, task), "null tests", "test_add", "verifierModelId")
	kit.Configure(named + noRetries)
	expect(kit, delegate(kit, task), "true tests")
}

func TestWhatTheFixCommandsMendAloneProvesNothing(t *testing.T) {
	t.Parallel()
	for _, written := range []files{nil, {"b.txt": "a remark\n"}} {
		kit := project(t, byDefault+"settings: {qualityRetries: 0, autoVerify: false}", writing(written))
		kit.Write("a.txt", "untidy\n")
		result := delegate(kit, testkit.Args{"files": "*.txt", "commands": "grep -qx tidy a.txt", "fixCommands": "echo tidy >a.txt"})
		expect(kit, result, "null none")
		if check := result.Checks[0]; *check.Before != 1 || *check.After != 0 {
			t.Errorf("want the real exit codes 1 and 0, got %+v", check)
		}
	}
}

func TestAnApplyThatWouldSkipANewTestIsAConflict(t *testing.T) {
	testkit.Slow(t)
	kit := calc(t, byDefault, writing(files{"calc.py": fixedCalc + "FAST = True\n"}), nil)
	result := delegate(kit, testkit.Args{"apply": "never"})
	expect(kit, result, "true tests")
	kit.Write("test_new.py", "import calc, pytest\n\n\n@pytest.mark.skipif(hasattr(calc, 'FAST'), reason='')\ndef test_new():\n    assert calc\n")
	kit.Refused(result.Next.Tool, result.Next.Arguments, "conflict", "test_new")
	if kit.Read("calc.py") != brokenCalc {
		t.Error("want the workspace untouched")
	}
}

func TestAWorkerThatGivesUpShowsItsOwnLastCheck(t *testing.T) {
	t.Parallel()
	turns := []scripted.Reply{
		testkit.Use("write", testkit.Args{"path": "a.txt", "content": "all broken\n"}),
		testkit.Use("check", nil),
		testkit.Use("report", testkit.Args{"status": "blocked", "summary": "I cannot"}),
	}
	kit := project(t, byDefault, func(request scripted.Request) scripted.Reply { return turns[len(request.Messages)/2] })
	kit.Write("a.txt", "175 passed\n")
	result := delegate(kit, testkit.Args{"files": "a.txt", "commands": "cat a.txt; grep -q passed a.txt"})
	expect(kit, result, "null none", "I cannot")
	kit.Contains(result.Checks[0].Tail, "all broken")
}

func TestAnOrchestrationRefusesWhatADelegationWould(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+"settings: {qualityRetries: 0, autoVerify: false}", func(request scripted.Request) scripted.Reply {
		if testkit.Prompted(request) {
			return testkit.Use("write", testkit.Args{"path": "a.txt", "content": "nonsense\n"})
		}
		return testkit.Use("report", testkit.Args{"status": "done", "summary": "done"})
	})
	kit.Write("a.txt", "sense\n")
	result := testkit.Result[api.OrchestrateResult](kit, "agent_orchestrate", testkit.Args{
		"task": "x", "plan": []string{"implement", "test"}, "testCommands": "true",
		"prior": testkit.Args{"rootPlan": testkit.Args{"files": []string{"a.txt"}}},
	}).Result
	if result.CanAccept || kit.Read("a.txt") != "sense\n" || !strings.Contains(result.Proof.Reason, "nothing shows") {
		t.Errorf("want it refused with a reason, got %+v", result.Proof)
	}
}

func TestAVerifiersMinorFindingsAreNotes(t *testing.T) {
	t.Parallel()
	worker := writing(files{"a.txt": "right\n"})
	kit := project(t, named, func(request scripted.Request) scripted.Reply {
		if request.Model == "other" {
			return scripted.Reply{Text: `{"pass": true, "issues": [{"severity": "minor", "text": "a terse word"}]}`}
		}
		return worker(request)
	})
	result := delegate(kit, testkit.Args{"files": "a.txt", "commands": nil})
	expect(kit, result, "true review")
	kit.Contains(strings.Join(result.Proof.Verifier.Notes, "\n"), "a terse word")
}

func TestAnEmptiedScriptOfTestsFailsTheAttempt(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+noRetries, writing(files{"a.txt": "right\n", "tests/t.sh": "echo 1..1; echo ok 1 - holds\n"}))
	kit.Write("a.txt", "wrong\n")
	kit.Write("tests/t.sh", "echo 1..1; grep -q right a.txt && echo ok 1 - holds || { echo not ok 1 - holds; exit 1; }\n")
	result := delegate(kit, testkit.Args{"files": []string{"a.txt", "tests/"}, "commands": "sh tests/t.sh"})
	expect(kit, result, "false none", "restore")
}

func TestACheckThatPassedBeforeTheLastEditIsNotShown(t *testing.T) {
	t.Parallel()
	turns := []scripted.Reply{
		testkit.Use("check", nil),
		testkit.Use("write", testkit.Args{"path": "a.txt", "content": "all broken\n"}),
		testkit.Use("report", testkit.Args{"status": "blocked", "summary": "I cannot"}),
	}
	kit := project(t, byDefault, func(request scripted.Request) scripted.Reply { return turns[len(request.Messages)/2] })
	kit.Write("a.txt", "175 passed\n")
	result := delegate(kit, testkit.Args{"files": "a.txt", "commands": "grep passed a.txt"})
	if check := result.Checks[0]; check.After != nil || check.Tail != "" {
		t.Errorf("want no result with the change, got %+v", check)
	}
}

func TestAListedFileThatACommandRegeneratesIsNamed(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault, writing(files{"a.txt": "right\n"}))
	for _, file := range []string{"a.txt", "copy.txt", "same.txt"} {
		kit.Write(file, "wrong\n")
	}
	command := "cp a.txt copy.txt; echo wrong >same.txt; grep -q right copy.txt"
	result := delegate(kit, testkit.Args{"files": "*.txt", "commands": command})
	kit.Contains(strings.Join(result.Warnings, "\n"), "rewrites copy.txt, which", "fixCommands")
}
