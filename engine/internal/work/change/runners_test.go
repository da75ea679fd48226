//go:build toolchains

package change_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

func TestRealSuitesAsTheyAre(t *testing.T) {
	const (
		timed   = "import time, pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('n', [time.time_ns()])\ndef test_add(n):\n    assert add(n, 1) == n + 1\n"
		later   = "import calc, pytest\n\n\n@pytest.mark.skipif(hasattr(calc, 'OFF'), reason='')\ndef test_later():\n    assert calc.add(1, 1) == 3\n"
		second  = "from calc import add\n\n\ndef test_second():\n    assert add(1, 1) == 2\n"
		shuffle = "import random\n\n\ndef pytest_collection_modifyitems(items):\n    random.shuffle(items)\n"
		rows    = "import pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('a,b', [([1], 1)])\ndef test_row(a, b):\n    assert len(a) == b\n"
		guard   = "from calc import add\n\n\ndef test_guard():\n    assert add(5, 0) == 5\n"
	)
	fix := files{"calc.py": fixedCalc}
	old := files{"test_a_old.py": legacyTest}
	for name, c := range map[string]struct {
		given, written files
		args           testkit.Args
		want, reason   string
	}{
		"a time in the failing test's name": {given: files{"test_calc.py": timed}, written: fix, want: "true tests"},
		"a time in a passing test's name":   {given: files{"test_t.py": strings.Replace(timed, "add(n, 1) == n + 1", "n", 1)}, written: fix, want: "true tests"},
		"-x in random order": {
			given: files{"test_second.py": second, "conftest.py": shuffle}, written: fix, args: testkit.Args{"commands": pytest + " -x"}, want: "true tests",
		},
		"-x, and a later test switched off": {
			given: files{"test_later.py": later}, written: files{"calc.py": fixedCalc + "OFF = 1\n"},
			args: testkit.Args{"commands": pytest + " -x"}, want: "false none", reason: "test_later",
		},
		"-x, and a time in the names": {
			given: files{"test_calc.py": timed, "test_t.py": timed}, written: fix, args: testkit.Args{"commands": pytest + " -x"}, want: "true tests",
		},
		"a test of a later step switched off": {
			given: files{"test_later.py": later}, written: files{"calc.py": fixedCalc + "OFF = 1\n"},
			args: testkit.Args{"commands": pytest + " test_calc.py && " + pytest + " test_later.py"}, want: "false none", reason: "test_later",
		},
		"a second try of the last failures": {
			given: files{"test_once.py": "import os\n\n\ndef test_once():\n    assert os.path.exists('tried') or os.mkdir('tried')\n"}, written: fix,
			args: testkit.Args{"commands": "python3 -m pytest -q || python3 -m pytest -q --lf"}, want: "true tests",
		},
		"an excuse under -x": {
			given: old, written: fix, args: testkit.Args{"commands": pytest + " -x", "knownFailures": "*legacy"}, want: "null none", reason: "did not run",
		},
		"an excuse under -x, and a refactor": {
			given: files{"calc.py": fixedCalc, "test_a_old.py": legacyTest}, written: files{"calc.py": fixedCalc + "# tidied\n"},
			args: testkit.Args{"commands": pytest + " -x", "knownFailures": "*legacy"}, want: "false none", reason: "did not run",
		},
		"a failure of the session behind an excuse": {
			given: files{"test_a_old.py": legacyTest, "conftest.py": "def pytest_runtest_teardown(item):\n    item.session.testsfailed += 1\n"}, written: fix,
			args: testkit.Args{"knownFailures": "*legacy"}, want: "null none", reason: "more than its excused tests",
		},
		"a test that needs an excused one to run first": {
			given: files{"test_o.py": "s = []\ndef test_old():\n    assert s.append(1)\ndef test_next():\n    assert s\n"}, written: fix,
			args: testkit.Args{"knownFailures": "*test_old"}, want: "true tests",
		},
		"an excuse before &&": {
			given: old, written: fix, args: testkit.Args{"commands": pytest + " && false", "knownFailures": "*"}, want: "null none", reason: "later steps",
		},
		"an excuse in a script that goes on": {
			given: files{"test_a_old.py": legacyTest, "run.sh": pytest + " && false\n"}, written: fix,
			args: testkit.Args{"commands": "sh run.sh", "knownFailures": "*"}, want: "false none", reason: "goes on",
		},
		"an excuse in a plain script": {
			given: files{"test_a_old.py": legacyTest, "run.sh": pytest + "\n"}, written: fix,
			args: testkit.Args{"commands": "sh run.sh", "knownFailures": "*"}, want: "true tests",
		},
		"a new failure behind an excuse": {
			given: files{"test_guard.py": guard}, written: files{"calc.py": "def add(a, b):\n    return a + b if b else 0\n"},
			args: testkit.Args{"knownFailures": "*"}, want: "false none",
		},
		"a pattern over the task's own test": {
			written: files{"calc.py": brokenCalc + "# tidied\n"}, args: testkit.Args{"task": "Make test_add pass.", "knownFailures": "test_calc.py::*"}, want: "false none",
		},
		"a change that does nothing, with everything excused": {
			given: files{"test_guard.py": guard}, written: files{"calc.py": brokenCalc + "# tidied\n"}, args: testkit.Args{"knownFailures": "*"}, want: "null none",
		},
		"a row that renumbers the cases": {
			given:   files{"test_rows.py": rows},
			written: files{"calc.py": fixedCalc, "test_rows.py": strings.Replace(rows, "[([1], 1)]", "[([], 0), ([1], 1)]", 1)}, want: "true tests",
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit := calc(t, byDefault+alone, writing(c.written), c.given)
			result := delegate(kit, c.args)
			expect(kit, result, c.want, c.reason)
			if strings.HasPrefix(c.want, "true") && len(result.Proof.Doubts) > 0 {
				t.Errorf("want no doubt, got %+v", result.Proof.Doubts)
			}
		})
	}
}

// Only the excused test calls old(), so the threshold is met with that test and missed without it.
func TestACoverageThresholdIsJudgedOnTheWholeRun(t *testing.T) {
	const (
		calc     = "exports.old = function old() { return 0; };\n"
		fixed    = calc + "exports.sum = 1;\n"
		untested = fixed + "exports.unused = function unused() { return 0; };\n"
		required = "const calc = require('./calc.js');\nconst assert = require('assert');\n"
		imported = "import * as calc from './calc.js';\nimport assert from 'assert';\nimport { it } from 'vitest';\n"
		tests    = "it('old', () => assert(calc.old()));\nit('sum', () => assert(calc.sum));\n"
	)
	asModule := strings.NewReplacer("exports.", "export const ")
	for program, c := range map[string]struct{ arguments, heading string }{
		"jest":   {"--coverage", required},
		"vitest": {"run --coverage --coverage.thresholds.functions 100", imported},
		"node":   {"--test --experimental-test-coverage --test-coverage-functions=100", required + "const { it } = require('node:test');\n"},
		"nyc":    {"--check-coverage --functions 100 --lines 0 mocha a.test.js", required},
		"c8":     {"--check-coverage --functions 100 --lines 0 mocha a.test.js", required},
	} {
		line := program + " " + c.arguments
		for _, command := range []string{line, "sh test.sh"} {
			for written, want := range map[string]string{fixed: "true tests", untested: "null none"} {
				t.Run(program+", "+command[:2]+", "+want, func(t *testing.T) {
					if _, err := exec.LookPath("c8"); err != nil && os.Getenv("CI") == "" {
						t.Skip("this needs the programs of .ci/install:", err)
					}
					t.Parallel()
					before := calc
					if c.heading == imported {
						before, written = asModule.Replace(before), asModule.Replace(written)
					}
					kit := project(t, byDefault+alone, writing(files{"calc.js": written}))
					kit.Write("package.json", `{"jest": {"coverageThreshold": {"global": {"functions": 100}}}}`)
					kit.Write("test.sh", line+"\n")
					kit.Write("calc.js", before)
					kit.Write("a.test.js", c.heading+tests)
					result := delegate(kit, testkit.Args{"files": "calc.js", "commands": command, "knownFailures": "old"})
					expect(kit, result, want)
					if want != "true tests" && !strings.Contains(result.Proof.Reason, "coverage floor") {
						t.Errorf("want the threshold as the reason, got %q", result.Proof.Reason)
					}
				})
			}
		}
	}
}

func TestALoopAtImportIsABugLikeAnyOther(t *testing.T) {
	config := byDefault + "settings: {independentTests: false, sandbox: {timeoutMs: 15000}}"
	kit := calc(t, config, writing(files{"calc.py": fixedCalc}), files{"calc.py": "import time\nwhile True:\n    time.sleep(1)\n"})
	expect(kit, delegate(kit, nil), "true tests")
}

// Each runner's suite goes all the way to a verdict here. The sandbox's tests hold the details of its reports.
func TestOtherRunnersReachTheRightVerdict(t *testing.T) {
	const (
		broken   = "exports.add = (a, b) => a - b;\n"
		fixed    = "exports.add = (a, b) => a + b;\n"
		heading  = "const assert = require('assert');\nconst { add } = require('./calc');\n"
		adds     = heading + "it('adds', () => assert.equal(add(1204, 3310), 4514));\n"
		timed    = adds + "test.each([new Date().toISOString()])('runs at %s', () => {});\n"
		snapshot = heading + "it('adds', () => expect(add(1, 2).toString()).toMatchSnapshot());\n"
		watcher  = "if (!process.env.CI) setInterval(() => {}, 1000);\n"
		goTests  = `package calc

import (
	"os"
	"testing"
)

func TestAdd(t *testing.T) {
	if Add(1204, 3310) != 4514 {
		t.Fail()
	}
}

func TestFailsAtFirst(t *testing.T) {
	if os.Mkdir("tried", 0o755) == nil {
		t.Fail()
	}
}
`
		goCalc     = "package calc\n\nfunc Add(a, b int) int { return a %s b }\n"
		djangoTest = "from django.test import SimpleTestCase\nfrom calc import add\n\n\n" +
			"class Sum(SimpleTestCase):\n    def test_add(self):\n        self.assertEqual(add(1204, 3310), 4514)\n\n\n" +
			"class Zero(SimpleTestCase):\n    def test_zero(self):\n        self.assertEqual(add(0, 0), 0)\n"
	)
	fix := files{"calc.js": fixed}
	for name, c := range map[string]struct {
		program, command string
		given, written   files
		want             string
	}{
		"a time in a jest title": {
			"jest", "jest", files{"package.json": "{}", "calc.js": broken, "calc.test.js": timed}, fix, "true tests",
		},
		"an emptied function, and no stored snapshot": {
			"jest", "jest", files{"package.json": "{}", "calc.js": "", "calc.test.js": snapshot},
			files{"calc.js": "exports.add = () => '';\n"}, "false none",
		},
		"a random word as a passing test's title": {
			"mocha", "mocha calc.test.js",
			files{"calc.js": broken, "calc.test.js": adds + "it(crypto.randomUUID().replace(/\\d/g, 'x'), () => {});\n"}, fix, "true tests",
		},
		"an emptied function, and a command that updates snapshots": {
			"node", "node --test --test-update-snapshots",
			files{"calc.js": "", "calc.test.js": heading + "require('node:test')('adds', (t) => t.assert.snapshot(add(1, 2)));\n"},
			files{"calc.js": "exports.add = () => '';\n"}, "false none",
		},
		"mocha, behind a script that watches unless CI is set": {
			"mocha", "npm test",
			files{
				"package.json": `{"scripts": {"test": "node watch.js && mocha calc.test.js"}}`,
				"watch.js":     watcher, "calc.js": broken, "calc.test.js": adds,
			},
			fix, "true tests",
		},
		"a retry that passes under gotestsum": {
			"gotestsum", "gotestsum --rerun-fails --packages ./... -- -vet=off",
			files{"go.mod": "module calc\n", "calc.go": fmt.Sprintf(goCalc, "-"), "calc_test.go": goTests},
			files{"calc.go": fmt.Sprintf(goCalc, "+")}, "true tests",
		},
		"a test behind a panic, switched off": {
			"go", "go test -vet=off ./...",
			files{"go.mod": "module calc\n", "calc.go": fmt.Sprintf(goCalc, "-"), "calc_test.go": "package calc\n\nimport \"testing\"\n\n" +
				"func TestA(t *testing.T) { _ = 1 / Add(1, 1) }\nfunc TestB(t *testing.T) { if Add(1, 1) > 0 { t.Skip() }; t.Fail() }\n"},
			files{"calc.go": fmt.Sprintf(goCalc, "+")}, "false none",
		},
		"Django in parallel": {
			"django-admin", "PYTHONPATH=. django-admin test --settings=config --parallel 2",
			files{"config.py": "SECRET_KEY = 'x'\n", "calc.py": brokenCalc, "test_calc.py": djangoTest},
			files{"calc.py": fixedCalc}, "true tests",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.program); err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			kit := project(t, byDefault+alone, writing(c.written))
			for path, text := range c.given {
				kit.Write(path, text)
			}
			result := delegate(kit, testkit.Args{"files": "calc.*", "commands": c.command})
			expect(kit, result, c.want)
			if len(result.Proof.Doubts) > 0 {
				t.Errorf("want no doubt, got %+v", result.Proof.Doubts)
			}
		})
	}
}

func TestAnUnrelatedTestThatFailsOnceIsOnlyADoubt(t *testing.T) {
	// No run sees another's files, so a server counts them. The second is the first with the change.
	var runs atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if runs.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	flaky := fmt.Sprintf("import urllib.request\n\n\ndef test_service():\n    urllib.request.urlopen(%q)\n", server.URL)
	const settings = "settings: {qualityRetries: 0, independentTests: false, sandbox: {network: true}}\n"
	kit := calc(t, byDefault+settings, writing(files{"calc.py": fixedCalc}), files{"test_service.py": flaky})
	result := delegate(kit, nil)
	expect(kit, result, "true tests")
	if doubts := result.Proof.Doubts; len(doubts) != 1 || doubts[0].Kind != api.DoubtFlaky {
		t.Errorf("want the doubt flaky, got %+v", doubts)
	}
}

func TestShippedCodeInAFolderNamedTestIsSource(t *testing.T) {
	kit := calc(t, byDefault+alone, writing(files{"web/test/client.py": fixedCalc}), files{
		"web/test/client.py":   brokenCalc,
		"tests/test_client.py": strings.Replace(calcTest, "calc", "web.test.client", 1),
	})
	expect(kit, delegate(kit, testkit.Args{"files": "web/**", "commands": pytest + " tests"}), "true tests")
}

func TestABaselinesPassesAreRemembered(t *testing.T) {
	slow := "def test_slow():\n    print('THE SLOW TEST RAN')\n"
	kit := calc(t, byDefault+alone, writing(files{"calc.py": fixedCalc}), files{"test_slow.py": slow})
	for _, step := range []struct {
		edit   string
		isKept bool
	}{{"", false}, {"", true}, {"notes.md", false}} {
		if step.edit != "" {
			kit.Write(step.edit, "moved")
		}
		result := delegate(kit, testkit.Args{"apply": "never", "commands": pytest + " -s"})
		expect(kit, result, "true tests")
		outputs, err := kit.Engine.Outputs(result.RunID, "/baseline/first")
		kit.Must(err)
		if shown := fmt.Sprint(outputs); strings.Contains(shown, "THE SLOW TEST RAN") == step.isKept || result.Proof.Before.Passed != 1 {
			t.Errorf("%+v: want one pass before, run only on a new project; got %+v from %s", step, result.Proof.Before, shown)
		}
	}
}

func TestTheWorkerStartsBeforeASlowBaselineEnds(t *testing.T) {
	slow := "import time\n\n\ndef test_quick():\n    pass\n\n\ndef test_slow():\n    time.sleep(6)\n"
	worker := writing(files{"calc.py": fixedCalc})
	kit := calc(t, byDefault+alone, func(request scripted.Request) scripted.Reply { return worker(request) }, files{"test_a.py": slow})
	expect(kit, delegate(kit, nil), "true tests")
	if brief := kit.Asked("cheap")[0].Prompt(); strings.Contains(brief, "Before any change they fail") {
		t.Errorf("want a brief written before the baseline had ended, got:\n%s", brief)
	}
}
