//go:build toolchains

package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/project/testreport"
)

// only selects tests by their reported names, and whole files.
func only(names ...string) *testreport.Selection {
	var selection testreport.Selection
	for _, name := range names {
		if file, _, isTest := strings.Cut(name, "::"); isTest {
			selection.Tests = append(selection.Tests, testreport.Test{Name: name, File: file})
		} else {
			selection.Files = append(selection.Files, name)
		}
	}
	return &selection
}

// suite is a project whose file has the tests "one" and "two", which fail, and "three", which passes.
// The command names only that file, and stops at the first failure. The file added has "four", which passes.
type suite struct {
	runner, command string
	project         files
	file, added     string
	prefix          string // of each test's name
	stopped         string // the notes on the command as it is
	extra           []runnerCase
}

func (s suite) try(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, s.project)
	one, two, four := s.file+"::"+s.prefix+"one", s.file+"::"+s.prefix+"two", s.added+"::"+s.prefix+"four"
	if s.stopped != "" {
		b.reports(runnerCase{name: "as it is", command: s.command, want: s.runner + ": -" + one, notes: s.stopped})
	}
	b.reports(
		runnerCase{name: "two tests", command: s.command, only: only(one, two), want: s.runner + ": -" + one + " -" + two, notes: "failed, selected"},
		runnerCase{name: "another file", command: s.command, only: only(s.added), want: s.runner + ": +" + four, notes: "passed, selected"},
		runnerCase{name: "another command's test", command: s.command, only: only(four), want: s.runner + ":", notes: "passed, selected"},
		runnerCase{name: "none", command: s.command, only: only("absent.py", "README::a"), want: s.runner + ":", notes: "passed, selected"},
	)
	b.reports(s.extra...)
	b.Only = &testreport.Selection{Except: only(one, two).Tests}
	result := b.run(nil, s.command)[0]
	if got := summary(result.Tests); result.Tests == nil || !result.Tests.Selected || strings.Contains(got, one) || strings.Contains(got, two) {
		t.Errorf("want all but two tests, got %s\n%.3000s", got, result.Output)
	} else if result.Exit != 0 || !strings.Contains(got, "+") {
		t.Errorf("want the rest to pass, whatever they cover, got status %d and %s\n%.3000s", result.Exit, got, result.Output)
	}
}

func TestSelectPytest(t *testing.T) {
	need(t, "pytest", "pytest-with-plugins")
	const flaky = "import os\ndef test_a():\n    assert os.path.exists('tried') or os.mkdir('tried')\n"
	parameters := testreport.Test{Name: "test_p.py::test_p[1]", Function: "test_p.py::test_p", File: "test_p.py"}
	suite{
		runner: "pytest", command: "pytest -x tests/test_a.py -k 'not four' --cov --cov-fail-under=100", file: "tests/test_a.py", added: "tests/test_b.py", prefix: "test_",
		project: files{"tests/test_a.py": "def test_one(): assert 0\ndef test_two(): assert 0\ndef test_three(): pass\ndef unused():\n    pass\n", "tests/test_b.py": "def test_four(): pass\n"},
		stopped: "failed, stopped, not run tests/test_a.py::test_two, not run tests/test_a.py::test_three",
		extra: []runnerCase{
			{
				name: "parameters", changed: files{"test_p.py": "import pytest\n@pytest.mark.parametrize('n', [2, 3])\ndef test_p(n): pass\n", "test_broken.py": "def"},
				command: "pytest-with-plugins -n 2", only: &testreport.Selection{Tests: []testreport.Test{parameters}}, want: "pytest: +test_p.py::test_p[2] +test_p.py::test_p[3]", notes: "passed, selected",
			},
			{name: "a test and a file", command: "pytest", only: only("tests/test_a.py::test_three", "tests/test_b.py"), want: "pytest: +tests/test_a.py::test_three +tests/test_b.py::test_four"},
			{name: "a broken file", changed: files{"tests/test_b.py": "def"}, command: "pytest", only: only("tests/test_b.py"), want: "pytest: !tests/test_b.py"},
			{name: "beside TAP", command: `pytest; printf '1..1\nok 1 c\n'`, only: only("tests/test_b.py"), want: "pytest+tap: +c +tests/test_b.py::test_four", notes: "passed"},
			{name: "retry", changed: files{"test_f.py": flaky}, command: "pytest-with-plugins test_f.py --reruns 1", want: "pytest: +test_f.py::test_a", notes: "passed, retried test_f.py::test_a"},
			{name: "workers", command: "pytest-with-plugins -n 2 tests/test_b.py", want: "pytest: +tests/test_b.py::test_four", notes: "passed"},
			{name: "missing", command: `pytest tests\test_a.py::test_one`, want: "pytest:", notes: "failed, missing teststest_a.py"},
		},
	}.try(t)
}

const unittestCases = "class T(TestCase):\n    def test_one(self): self.fail()\n    def test_two(self): self.fail()\n    def test_zero(self): pass\n"

func TestSelectUnittest(t *testing.T) {
	need(t, "python3")
	const heading = "from unittest import TestCase\n"
	suite{
		runner: "unittest", command: "python3 -m unittest -f tests.test_a", file: "tests/test_a.py", added: "tests/test_b.py", prefix: "T.test_",
		project: files{"tests/__init__.py": "", "tests/test_a.py": heading + unittestCases, "tests/test_b.py": heading + "class T(TestCase):\n    def test_four(self): pass\n"},
		stopped: "failed, stopped, not run tests/test_a.py::T.test_two, not run tests/test_a.py::T.test_zero",
		extra: []runnerCase{
			{name: "a broken file", changed: files{"tests/test_b.py": "def"}, command: "python3 -m unittest", only: only("tests/test_b.py"), want: "unittest: !tests/test_b.py", says: "SyntaxError"},
			{name: "missing", command: "python3 -m unittest tests.test_c", want: "unittest:", notes: "failed, missing tests/test_c.py"},
		},
	}.try(t)
}

func TestSelectDjango(t *testing.T) {
	need(t, "django-admin")
	const heading, run = "from django.test import TestCase\n", "PYTHONPATH=. django-admin test --settings=config "
	const all = "unittest: -app/test_a.py::T.test_one -app/test_a.py::T.test_two +app/test_a.py::T.test_zero +app/test_b.py::T.test_four"
	suite{
		runner: "unittest", command: run + "--failfast --parallel 2 app.test_a", file: "app/test_a.py", added: "app/test_b.py", prefix: "T.test_",
		project: files{
			"config.py": "SECRET_KEY = 'x'\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n", "app/__init__.py": "",
			"app/test_a.py": heading + unittestCases, "app/test_b.py": heading + "class T(TestCase):\n    def test_four(self): pass\n",
		},
		extra: []runnerCase{
			{name: "parallel", command: run + "--parallel 2", want: all, says: "AssertionError"},
			{name: "parallel, without tblib", changed: files{"tblib.py": "raise ImportError"}, command: run + "--parallel 2", want: all, says: "AssertionError"},
		},
	}.try(t)
}

func TestSelectGo(t *testing.T) {
	need(t, "go", "gotestsum")
	source := func(text string) string { return "package p\nimport \"testing\"\n" + text }
	const flaky = "import \"os\"\nfunc Test_four(t *testing.T) { t.Run(\"a\", func(t *testing.T) { if os.Mkdir(\"tried\", 0o755) == nil { t.Fail() } }) }\n"
	suite{
		runner: "go test", command: "go test -vet=off -count 1 ./a -failfast -run 'one|two|three'", file: "a/a_test.go", added: "b/b_test.go", prefix: "Test_",
		project: files{
			"go.mod": "module calc\n\ngo 1.24\n", "b/b_test.go": source("func Test_four(t *testing.T) {}\n"), "b/c_test.go": source("func Test_five(t *testing.T) {}\n"),
			"a/a_test.go": source("func Test_one(t *testing.T) { t.Fail() }\nfunc Test_two(t *testing.T) { t.Fail() }\nfunc Test_three(t *testing.T) {}\n"),
		},
		stopped: "failed, stopped, not run a/a_test.go::Test_two, not run a/a_test.go::Test_three",
		extra: []runnerCase{
			{name: "a broken file", changed: files{"b/b_test.go": source("var x = y")}, command: "go test -C a", only: only("b/b_test.go"), want: "go test: !b/", says: "undefined: y"},
			{
				name: "a package", command: "go test -vet=off ./...", only: &testreport.Selection{Tests: []testreport.Test{{Name: "b/", File: "b/"}}},
				want: "go test: +b/b_test.go::Test_four +b/c_test.go::Test_five",
			},
			{
				name: "retry", changed: files{"b/b_test.go": source(flaky)}, command: "gotestsum --rerun-fails --packages ./b -- -vet=off",
				want:  "go test: +b/b_test.go::Test_four +b/b_test.go::Test_four/a +b/c_test.go::Test_five",
				notes: "passed, retried b/b_test.go::Test_four, retried b/b_test.go::Test_four/a",
			},
			{name: "missing", command: "go test ./absent", want: "go test:", notes: "failed, missing absent"},
		},
	}.try(t)
}

func scriptSuite(runner, command, heading string, extra ...runnerCase) suite {
	return suite{
		runner: runner, command: command, file: "a.test.js", added: "b.test.js", extra: extra,
		project: files{
			"package.json": "{}", "unused.js": "exports.a = 1", "b.test.js": heading + `it("four", () => {})`,
			"a.test.js": heading + `it("one", () => { throw Error("boom") }); it("two", () => { throw Error() }); it("three", () => {})`,
		},
	}
}

const flakyScript = `let tries = 0; it("a", () => { if (tries++ === 0) throw Error() })`

func TestSelectNode(t *testing.T) {
	need(t, "node")
	for _, dir := range []string{filepath.Dir(must(exec.LookPath("node"))), "/usr/bin"} {
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
		scriptSuite("node --test", "node --test a.test.js", "const { it } = require('node:test');\n",
			runnerCase{name: "a filter", command: "node --test --test-name-pattern one", only: only("b.test.js"), want: "node --test: +b.test.js::four"},
			runnerCase{name: "a script", command: "node a.test.js", only: only("b.test.js"), want: "node --test: +b.test.js::four", notes: "passed, selected"},
			runnerCase{name: "missing", command: "node --test absent.js", want: "node --test:", notes: "failed, missing absent.js"},
		).try(t)
	}
}

func TestSelectJest(t *testing.T) {
	need(t, "jest")
	scriptSuite("jest", `jest --bail a.test.js -t 'one|two|three' --coverage --collectCoverageFrom unused.js --coverageThreshold '{"global": {"lines": 100}}'`, "",
		runnerCase{
			name: "bail", changed: files{"a.test.js": `it("one", () => { throw Error("the larger file runs first") })`}, command: "jest --bail -i",
			want: "jest: -a.test.js::one", notes: "failed, running, stopped, not run b.test.js",
		},
		runnerCase{name: "retry", changed: files{"b.test.js": "jest.retryTimes(1);" + flakyScript}, command: "jest b.test", want: "jest: +b.test.js::a", notes: "passed, retried b.test.js::a"},
		runnerCase{name: "no snapshot", changed: files{"b.test.js": `it("a", () => expect(1).toMatchSnapshot())`}, command: "jest -u b.test", want: "jest: -b.test.js::a"},
		runnerCase{name: "missing", command: "jest absent.js", want: "jest:", notes: "failed, missing absent.js"},
	).try(t)
}

func TestSelectVitest(t *testing.T) {
	need(t, "vitest")
	s := scriptSuite("vitest", "vitest --globals --bail 1 a.test.js", "",
		runnerCase{name: "retry", changed: files{"b.test.js": flakyScript}, command: "vitest --globals --retry 1 b.test", want: "vitest: +b.test.js::a", notes: "passed, retried b.test.js::a"},
		runnerCase{name: "no snapshot", changed: files{"b.test.js": `it("a", () => expect(1).toMatchSnapshot())`}, command: "vitest --globals b.test -u", want: "vitest: -b.test.js::a"},
		runnerCase{name: "missing", command: "vitest absent.js", want: "vitest:", notes: "failed, missing absent.js"},
	)
	s.stopped = "failed, stopped, not run a.test.js::two, not run a.test.js::three"
	s.try(t)
}

func TestSelectMocha(t *testing.T) {
	need(t, "mocha")
	const all = "mocha: -a.test.js::one +a.test.js::three -a.test.js::two +b.test.js::four"
	s := scriptSuite("mocha", "mocha --bail --check-leaks a.test.js", "",
		runnerCase{name: "in a child process", command: "mocha --no-warnings -R tap *.test.js", want: all, says: "boom", notes: "failed"},
		runnerCase{name: "parallel", command: "mocha --parallel -j 2 *.test.js", want: all, says: "boom", notes: "failed"},
		runnerCase{name: "retry", changed: files{"b.test.js": flakyScript}, command: "mocha --retries 1 b.test.js", want: "mocha: +b.test.js::a", notes: "passed, retried b.test.js::a"},
		runnerCase{name: "import error", changed: files{"b.test.js": "throw Error('boom')"}, command: "mocha *.test.js", want: "mocha: !b.test.js", says: "boom"},
		runnerCase{name: "exit in a test", changed: files{"b.test.js": `it("a", () => process.reallyExit(0))`}, command: "mocha b.test.js", want: "mocha: -b.test.js::a"},
		runnerCase{name: "exit at import", changed: files{"b.test.js": "process.reallyExit(0)"}, command: "mocha b.test.js", want: "mocha:"},
		runnerCase{name: "missing", command: "mocha absent.js", want: "mocha:", notes: "failed, missing absent.js"},
	)
	s.stopped = "failed, stopped, not run a.test.js::two, not run a.test.js::three"
	s.try(t)
}

func TestSelectCargo(t *testing.T) {
	need(t, "cargo")
	suite{
		runner: "cargo test", command: "cargo test --test a -- e w --test-threads 1", file: "tests/a.rs", added: "tests/b.rs",
		project: files{
			"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "",
			"tests/a.rs": "#[test] fn one() { panic!() }\n#[test] fn two() { panic!() }\n#[test] fn three() {}\n", "tests/b.rs": "#[test] fn four() {}\n",
		},
		extra: []runnerCase{
			{name: "after a failing binary", command: "cargo test o", want: "cargo test: -tests/a.rs::one -tests/a.rs::two +tests/b.rs::four", notes: "failed"},
			{name: "missing", command: "cargo test --test absent", want: "cargo test:", notes: "failed, missing tests/absent.rs"},
		},
	}.try(t)
}

func TestSelectMaven(t *testing.T) {
	repository := mavenRepository(t)
	b := newBox(t, "auto", "overlay")
	b.ReadPaths = []string{repository}
	check(os.CopyFS(b.root, os.DirFS("testdata/maven")))
	const test = "src/test/java/example/NewTest.java"
	b.reports(runnerCase{
		name: "another file", command: "mvn -q -o -Dmaven.repo.local=" + repository + " -Dtest=CalcTest test", only: only(test),
		changed: files{test: "package example; public class NewTest { @org.junit.Test public void a() {} }"},
		want:    "maven: +" + test + "::NewTest.a", notes: "passed, selected",
	})
}

// The second test of the slow file ends only with the command, so the pass must be heard of while it runs.
func TestFirstPassIsHeardWhileTheCommandRuns(t *testing.T) {
	need(t, "pytest")
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{"test_a.py": "import time\ndef test_a(): pass\ndef test_b(): time.sleep(999)\n"})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b.ReadTests, b.OnFirstPass = true, cancel
		if _, _, err := Run(ctx, b.Options, b.root, nil, []string{"true", "pytest"}); err == nil {
			t.Error("the command timed out, want its first pass to cancel it")
		}
		b.OnFirstPass = func() { t.Error("a pass was announced after the tests had ended, or a command had failed") }
		b.run(nil, "pytest --deselect test_a.py::test_b; sleep 1")
		write(b.root, files{"test_a.py": "import time\ndef test_a(): pass\ndef test_b(): time.sleep(1.5)\n"})
		b.run(nil, "false", "pytest")
	})
}

func TestTimeOutSaysWhetherATestWasRunning(t *testing.T) {
	need(t, "pytest", "jest", "node")
	project := files{
		"package.json": "{}", "test_hangs.py": "import time\ndef test_a(): time.sleep(999)\n", "test_ends.py": "def test_a(): pass\n",
		"hangs.test.js": `it("a", () => new Promise(() => setInterval(() => {}, 99)), 999999)`, "ends.test.js": `it("a", () => {})`,
		"node.js": `const { it } = require("node:test"); it("a", () => new Promise(() => setInterval(() => {}, 99)))`,
	}
	for command, want := range map[string]bool{
		"pytest test_hangs.py": true, "pytest test_ends.py; sleep 999": false, "jest hangs": true, "jest --watchAll 'ends.test.js$'": false, "node --test node.js": true,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			b := newBox(t, "auto", "overlay")
			write(b.root, project)
			b.ReadTests, b.Timeout = true, 30*time.Second
			if result := b.run(nil, command)[0]; !result.TimedOut || result.Tests == nil || result.Tests.Running != want {
				t.Errorf("want a time-out with Running %t, got %+v\n%s", want, result.Tests, result.Output)
			}
		})
	}
}
