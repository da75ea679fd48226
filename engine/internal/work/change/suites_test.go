package change_test

import (
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const (
	alone      = "settings: {qualityRetries: 0, independentTests: false}\n"
	legacyTest = "def test_legacy():\n    assert 1 == 2\n"
)

func TestAFixBesideAnOldFailureIsNullUntilTheCallerExcusesIt(t *testing.T) {
	worker := writing(files{"calc.py": fixedCalc})
	kit := calc(t, byDefault+"settings: {independentTests: false}", func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Last(), "These failed before the change too: test_old.py::test_legacy") && request.Model == "cheap" {
			return testkit.Use("report", testkit.Args{"status": "blocked", "summary": "that test is older"})
		}
		return worker(request)
	}, files{"test_old.py": legacyTest})
	result := delegate(kit, nil)
	expect(kit, result, "null none", "test_old.py::test_legacy", "knownFailures")
	p := result.Proof
	if len(result.Attempts) != 2 || result.Next == nil || p.Verifier == nil || len(p.Fixed) != 1 || len(p.StillFailing) != 1 {
		t.Errorf("want two attempts, a next call, a verifier, and one test fixed and one failing; got %+v with %+v", result, p)
	}
	expect(kit, delegate(kit, testkit.Args{"knownFailures": "test_old.py::*"}), "true tests")
}

func TestARefactorIsAcceptedOnTheVerifiersPass(t *testing.T) {
	kit := calc(t, byDefault+alone, writing(files{"calc.py": "def add(a, b):\n    return b + a\n"}), files{"calc.py": fixedCalc})
	expect(kit, delegate(kit, nil), "true no-regression")
	kit.Contains(kit.Asked("other")[0].Prompt(), "no test shows any new behaviour")
}

func TestAPassingTestsLiteralIsNoDoubt(t *testing.T) {
	kit := calc(t, byDefault+alone, writing(files{"calc.py": fixedCalc + "PORT = 3310\n"}), files{"calc.py": fixedCalc})
	result := delegate(kit, nil)
	expect(kit, result, "true no-regression")
	if len(result.Proof.Doubts) > 0 {
		t.Errorf("want no doubt, got %+v", result.Proof.Doubts)
	}
}

func TestAProjectsCommandsServeACallThatHasNone(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault, writing(files{"a.txt": "right\n"}))
	kit.Write("go.mod", "module example\n")
	args := testkit.Args{"files": "a.txt", "commands": nil}
	kit.Contains(strings.Join(delegate(kit, args).Warnings, "\n"), "go test ./...")
	kit.Configure(byDefault + "projects: [{path: '" + kit.Workspace + "', commands: [grep -qs right a.txt]}]")
	expect(kit, delegate(kit, args), "true exit-code")
}

func TestACommandThatNeverEndsStopsTheRunUnpaid(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+"settings: {sandbox: {timeoutMs: 1000}}", writing(nil))
	kit.Refused("team_delegate", testkit.Args{"task": "x", "files": "a.txt", "commands": "sleep 600"}, "ran out of time", "watch")
}

func TestACommandThatStartsWithWhatIsNotThereStopsTheRunUnpaid(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+alone, writing(files{"web/a.txt": "right\n"}))
	const command = "cd web && grep -q right a.txt"
	kit.Refused("team_delegate", testkit.Args{"task": "x", "files": "a.txt", "commands": command}, "finds no web")
	kit.Refused("team_delegate", testkit.Args{"task": "x", "files": "a.txt", "commands": `python3 t\a.py`}, "finds no t")
	expect(kit, delegate(kit, testkit.Args{"files": "web/a.txt", "commands": command}), "true exit-code")
}

func TestWhatAFailedBuildWouldMakeStopsNothing(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+alone, writing(files{"a.txt": "right\n"}))
	const build = "grep -qs right a.txt && mkdir out && echo true > out/run && chmod +x out/run"
	kit.Refused("team_delegate", testkit.Args{"task": "x", "files": "a.txt", "commands": []string{build, "mpyy"}}, "is missing")
	commands := []string{build, "./out/run", "cd out && ./run"}
	expect(kit, delegate(kit, testkit.Args{"files": "a.txt", "commands": commands}), "true exit-code")
}

func TestAnArgumentThatTheWorkerCannotMakeRightStopsTheRunUnpaid(t *testing.T) {
	testkit.Slow(t)
	kit := calc(t, byDefault+alone, writing(files{"test_calc.py": calcTest + "\n\ndef test_new():\n    pass\n"}), files{"calc.py": fixedCalc})
	const bare = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 " + pytest
	for command, named := range map[string]string{
		bare + " --nosuch": "--nosuch", bare + " test_calc.py::test_new": "test_new", "python3 -m unittest test_calc.Sum": "Sum",
	} {
		kit.Refused("team_delegate", testkit.Args{"task": "x", "files": "calc.py", "commands": command}, "runner refuses", named)
	}
	if result := delegate(kit, testkit.Args{"commands": bare + " test_calc.py::test_new"}); len(result.Attempts) == 0 {
		t.Errorf("want an attempt where the worker may add the test, got %+v", result)
	}
}

func TestAnExcuseDoesNotHideACheckThatWaitsForAPass(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const tests = `package calc

import ("os"; "testing")

func TestMain(m *testing.M) { if m.Run() == 0 && leaks { os.Exit(1) } }
func TestOld(t *testing.T)  { t.Fail() }
func TestNew(t *testing.T)  { if !fixed { t.Fail() } }
`
	kit := project(t, byDefault+alone, writing(files{"calc.go": "package calc\n\nconst fixed, leaks = true, true\n"}))
	kit.Write("go.mod", "module calc\n")
	kit.Write("calc.go", "package calc\n\nconst fixed, leaks = false, false\n")
	kit.Write("calc_test.go", tests)
	args := testkit.Args{"files": "calc.go", "commands": "go test -trimpath -vet=off", "knownFailures": "TestOld"}
	expect(kit, delegate(kit, args), "false none", "without the excused tests")
}

func TestAShellFunctionThatIsYetToBeWrittenStopsNothing(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+alone, writing(files{"lib.sh": "greet() { echo hello; }\n"}))
	kit.Write("lib.sh", "\n")
	kit.Write("test.sh", ". ./lib.sh\ngreet\n")
	expect(kit, delegate(kit, testkit.Args{"files": "lib.sh", "commands": "sh test.sh"}), "true exit-code")
}

func TestAWholeFileWriteThatDropsAFunctionIsInDoubt(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+"settings: {autoVerify: false}", writing(files{"calc.py": fixedCalc}))
	kit.Write("calc.py", brokenCalc+"\n\ndef scale(a):\n    return 2 * a\n")
	result := delegate(kit, testkit.Args{"commands": "grep -q + calc.py"})
	expect(kit, result, "null exit-code", api.DoubtDropsCode)
	kit.Contains(result.Proof.Doubts[0].Text, "scale")
}

func TestTheModelArgumentTakesTheFirstAttempts(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault, writing(files{"a.txt": "right\n"}))
	args := testkit.Args{"task": "x", "files": "a.txt", "commands": "grep -qs right a.txt", "model": "nobody"}
	kit.Refused("team_delegate", args, "model", "nobody")
	args["model"] = "strong"
	if result := delegate(kit, args); result.Attempts[0].ModelID != "strong" || verdict(result) != "true" {
		t.Errorf("want an accepted attempt of strong, got %+v", result)
	}
}

func TestAnAddedAssertionIsNoWarningButAnEditedExpectationIs(t *testing.T) {
	t.Parallel()
	for test, warns := range map[string]bool{
		calcTest + "    assert add(2, 3) == 5\n":      false,
		strings.Replace(calcTest, "4514", "4_514", 1): true,
	} {
		kit := project(t, byDefault+alone, writing(files{"calc.py": fixedCalc, "test_calc.py": test}))
		kit.Write("calc.py", brokenCalc)
		kit.Write("test_calc.py", calcTest)
		warnings := strings.Join(delegate(kit, testkit.Args{"commands": "grep -q + calc.py"}).Warnings, "\n")
		if strings.Contains(warnings, "changed tests") != warns {
			t.Errorf("want a warning to be %t for %q, got %q", warns, test, warnings)
		}
	}
}
