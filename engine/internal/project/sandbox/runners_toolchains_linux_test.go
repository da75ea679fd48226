//go:build toolchains

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// reportsOnAll runs every case under the overlay, and the first on the other back ends too.
func reportsOnAll(t *testing.T, project files, cases ...runnerCase) {
	onAll(t, func(_ *testing.T, b *box) {
		write(b.root, project)
		if b.overlay {
			b.reports(cases...)
		} else {
			b.reports(cases[0])
		}
	})
}

// printsTheSame checks that asking for results changes neither status nor output, apart from times.
func printsTheSame(t *testing.T, project files, commands ...string) {
	b := newBox(t, "auto", "overlay")
	write(b.root, project)
	plain := b.run(nil, commands...)
	b.ReadTests = true
	times := regexp.MustCompile(`\d+\.\d+|\(\d+\)`)
	for i, asked := range b.run(nil, commands...) {
		if asked.Exit != plain[i].Exit || times.ReplaceAllString(asked.Output, "") != times.ReplaceAllString(plain[i].Output, "") {
			t.Errorf("%s: status %d\n%s\nunasked, status %d\n%s", asked.Command, asked.Exit, asked.Output, plain[i].Exit, plain[i].Output)
		}
	}
}

const pythonFix = "def add(a, b):\n    return a + b\n"

func TestRunnerPytest(t *testing.T) {
	need(t, "pytest", "make")
	project := files{
		"calc.py": "def add(a, b):\n    return a - b\n", "Makefile": "test:\n\tPYTHONPATH=. python3 -m pytest -q\n",
		"test_calc.py": "import pytest\nfrom calc import add\ndef test_add():\n    assert add(1, 2) == 3\n@pytest.mark.parametrize('n', [0])\ndef test_zero(n):\n    assert add(n, 0) == n\n",
	}
	const red, green = "pytest: -test_calc.py::test_add +test_calc.py::test_zero[0]", "pytest: +test_calc.py::test_add +test_calc.py::test_zero[0]"
	reportsOnAll(t, project,
		runnerCase{name: "behind make", command: "make test", want: red, says: "assert -1 == 3"},
		runnerCase{name: "the user's report", changed: files{"calc.py": pythonFix}, command: "pytest -v --junitxml=r.xml >/dev/null && test -s r.xml", want: green},
		runnerCase{name: "twice", command: "pytest -x; pytest -k add", want: "pytest: -test_calc.py::test_add -test_calc.py::test_add #2"},
		runnerCase{name: "exit at import", changed: files{"calc.py": "import os\nos.write(1, b'1..1\\nok 1\\n')\nos._exit(0)\n"}, command: "pytest -s", want: "pytest:"},
		runnerCase{name: "exit in a test", changed: files{"calc.py": "import os\ndef add(a, b): os._exit(0)\n"}, command: "pytest", want: "pytest: -test_calc.py::test_add", says: "never ended"},
		runnerCase{name: "skip", changed: files{"calc.py": "import pytest\ndef add(a, b): pytest.xfail()\n"}, command: "pytest", want: "pytest: ~test_calc.py::test_add ~test_calc.py::test_zero[0]"},
		runnerCase{name: "no tests", command: "pytest --co; pytest test_absent.py", want: "pytest:"},
		runnerCase{name: "import error", changed: files{"calc.py": "x = 1\n"}, command: "pytest --junitxml=r.xml", want: "pytest: !test_calc.py", says: "cannot import name"},
		runnerCase{name: "broken conftest", changed: files{"conftest.py": "import absent\n"}, command: "pytest", want: "pytest: !./", says: "absent"},
		runnerCase{
			name: "a runner inside a test", changed: files{"test_outer.py": "import subprocess\ndef test_outer():\n    assert subprocess.call(['pytest', 'test_calc.py']) == 1\n"},
			command: "pytest test_outer.py", want: "pytest: +test_outer.py::test_outer",
		},
	)
	printsTheSame(t, project, "pytest --cov", "python3 -m coverage run -m pytest -q; python3 -m coverage report", "python3 -c 'import sys; print(sys.path, sys.executable)'")
}

func TestRunnerUnittest(t *testing.T) {
	need(t, "python3")
	project := files{"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": `import unittest
from calc import add
class T(unittest.TestCase):
    def test_add(self): self.assertEqual(add(1, 2), 3)
    def test_sub(self):
        with self.subTest(n=0): self.assertEqual(add(0, 0), 0)
if __name__ == "__main__": unittest.main()
`}
	const red = "unittest: -test_calc.py::T.test_add +test_calc.py::T.test_sub +test_calc.py::T.test_sub (n=0)"
	reportsOnAll(t, project,
		runnerCase{name: "discovery", command: "python3 -m unittest", want: red, says: "-1 != 3"},
		runnerCase{name: "as a script", command: "python3 test_calc.py -v", want: red},
		runnerCase{name: "skip", changed: files{"calc.py": "import unittest\ndef add(a, b): raise unittest.SkipTest()\n"}, command: "python3 -m unittest", want: strings.NewReplacer("-", "~", "+", "~").Replace(red)},
		runnerCase{name: "exit at import", changed: files{"calc.py": "import os\nos._exit(0)\n"}, command: "python3 test_calc.py", want: "unittest:"},
		runnerCase{name: "import error", changed: files{"calc.py": "x = 1\n"}, command: "python3 -m unittest", want: "unittest: !test_calc.py", says: "cannot import"},
		runnerCase{name: "syntax error", changed: files{"calc.py": "def\n"}, command: "python3 -m unittest test_calc", want: "unittest: !test_calc.py", says: "SyntaxError"},
		runnerCase{name: "missing file", command: "python3 -m unittest test_absent", want: "unittest:"},
	)
	printsTheSame(t, project, "python3 -m unittest -v")
	onBoth(t, func(_ *testing.T, b *box) {
		write(b.root, project)
		b.outside("python3 -m venv --without-pip .venv")
		b.reports(runnerCase{name: "a virtual environment", command: "PYTHONPATH=. .venv/bin/python -m unittest", want: red})
	})
}

func TestRunnerGo(t *testing.T) {
	need(t, "go", "make")
	source := func(text string) files { return files{"calc.go": "package calc\n" + text} }
	project := files{
		"go.mod": "module calc\n\ngo 1.24\n", "calc.go": "package calc\nfunc Add(a, b int) int { return a - b }\n",
		"Makefile": "test:\n\tgo build $(GOFLAGS) ./...\n\tGOFLAGS=-vet=off go test ./...\n", "cmd/main.go": "package main\nfunc main() { println(1) }\n",
		"calc_test.go": `package calc
import "testing"
func TestAdd(t *testing.T) {
	t.Run("one", func(t *testing.T) { if Add(1, 2) != 3 { t.Error("wrong sum") } })
}
func TestZero(t *testing.T) { t.Log("quiet"); t.Skip() }
`,
	}
	const red = "go test: -calc_test.go::TestAdd -calc_test.go::TestAdd/one ~calc_test.go::TestZero"
	// Whoever runs these tests may have set GOFLAGS, which would hide the flags in Go's file of settings.
	byPath := "env -u GOFLAGS " + must(exec.LookPath("go"))
	const forge = `fmt.Print("=== RUN   TestAdd\n--- PASS: TestAdd (0.00s)\nPASS\n"); syscall.Exit(0)`
	reportsOnAll(t, project,
		runnerCase{name: "behind make", command: "make test", want: red, says: "wrong sum"},
		runnerCase{name: "json, not through PATH", command: byPath + " test -vet=off -json > out", want: red, says: "wrong sum"},
		runnerCase{name: "forged at init", changed: source(`import ("fmt"; "syscall"); func Add(a, b int) int { return 0 }; func init() { ` + forge + ` }`), command: "go test -vet=off -v", want: "go test:"},
		runnerCase{name: "forged in a test", changed: source(`import ("fmt"; "syscall"); func Add(a, b int) int { ` + forge + `; return 0 }`), command: "go test -vet=off", want: "go test: -calc_test.go::TestAdd -calc_test.go::TestAdd/one", says: "never ended"},
		runnerCase{name: "panic", changed: source(`func Add(a, b int) int { panic("boom") }`), command: "go test -vet=off", want: "go test: -calc_test.go::TestAdd -calc_test.go::TestAdd/one", says: "boom"},
		runnerCase{name: "unbuilt", changed: source(""), command: "go test -json .", want: "go test: !./", says: "undefined: Add"},
		runnerCase{name: "missing", command: "go test ./absent ./cmd", want: "go test:"},
		runnerCase{name: "no test command", command: "go run ./cmd", want: "unknown"},
	)
	printsTheSame(t, project, "go test -vet=off", "go test -vet=off -v .", "go test -vet=off -cover -run Zero", "go run ./cmd")
}

func TestRunnerNode(t *testing.T) {
	need(t, "node", "npm")
	project := files{
		"package.json": `{"scripts": {"test": "NODE_OPTIONS=--no-warnings node --test"}}`, "calc.js": "exports.add = (a, b) => a - b",
		"calc.test.js": `const { describe, it } = require("node:test"), assert = require("assert"), { add } = require("./calc")
describe("calc", () => { it("adds", () => assert.equal(add(1, 2), 3)); it("zero", () => assert.equal(add(0, 0), 0)); it.skip("later") })`,
	}
	const red = "node --test: -calc.test.js::calc > adds ~calc.test.js::calc > later +calc.test.js::calc > zero"
	// The machine's own Node is usually older than the pinned one.
	for _, dir := range []string{filepath.Dir(must(exec.LookPath("node"))), "/usr/bin"} {
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
		reportsOnAll(t, project,
			runnerCase{name: "behind npm", command: "npm test", want: red, says: "-1 == 3"},
			runnerCase{name: "the user's reporter", command: "node --test --test-reporter=junit --test-reporter-destination=r.xml", want: red},
			runnerCase{name: "as a script", command: "node calc.test.js", want: red},
			runnerCase{name: "exit at import", changed: files{"calc.js": `console.log("ok 1 - adds\n1..1"); process.exit(0)`}, command: "node --test --test-reporter=tap", want: "node --test:"},
			runnerCase{name: "exit in a test", changed: files{"calc.js": "exports.add = () => process.exit(0)", "calc.test.js": `require("node:test")("adds", () => require("./calc").add())`}, command: "node --test", want: "node --test: -calc.test.js::adds"},
			runnerCase{name: "import error", changed: files{"calc.js": ""}, command: "node --test", want: "node --test: !calc.test.js", says: "Cannot find module"},
			runnerCase{name: "missing file", command: "node --test absent.js", want: "node --test:"},
			runnerCase{name: "no runner", command: "node calc.js", want: "unknown"},
		)
		b := newBox(t, "auto", "overlay")
		b.ReadTests = true
		write(b.root, project)
		if got := summary(b.run(nil, "node --test --test-name-pattern=zero")[0].Tests); strings.Contains(got, " -calc") || !strings.Contains(got, "+calc") {
			t.Errorf("a test that was filtered out has failed: %s", got)
		}
		printsTheSame(t, project, "node --test --experimental-test-coverage --test-reporter=tap | grep -F '|'")
	}
}

// A path with a space cannot name a script, so Go is asked as it is on Windows.
func TestRunnerGoWithoutAScript(t *testing.T) {
	need(t, "go")
	t.Setenv("TMPDIR", write(t.TempDir(), files{"a b/c": ""})+"/a b")
	b := newBox(t, "off", "off")
	write(b.root, files{
		"go.mod": "module calc\n", "main.go": "package main\nfunc main() {}\n",
		"a_test.go": "package main\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fail() }\n",
	})
	b.reports(runnerCase{name: "a space in TMPDIR", command: "go run . && go test -vet=off", want: "go test: -a_test.go::TestA"})
}
