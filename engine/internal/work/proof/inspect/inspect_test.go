package inspect

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

type tree = map[string]string

func project(files tree, commands ...string) Project {
	return Project{
		Commands: commands,
		Read:     func(name string) (string, bool) { text, ok := files[name]; return text, ok },
		List: func(dir string) (names []string) {
			for name := range files {
				if path.Dir(name) == dir {
					names = append(names, name)
				}
			}
			return names
		},
	}
}

func entry(files tree, name, text string) workspace.Entry {
	old, existed := files[name]
	return workspace.Entry{Path: name, Existed: existed, Old: []byte(old), New: []byte(text)}
}

func TestKindsByName(t *testing.T) {
	for want, names := range map[Kind]string{
		TestFile: `a_test.go tests/a.rs pkg/test_a.py a.spec.ts src/test/java/A.java AddTest.java conftest.py sitecustomize.py pytest.py unittest/__init__.py .npmrc test.sh
			testdata/a.txt __snapshots__/a.snap expected.txt cases.json jest.config.js .golangci.yml ruff.toml .cargo/config.toml x.pth spec/a_spec.rb`,
		Both: "package.json web/package.json tsconfig.json",
		Source: `latest.py contest.go src/attestation/a.go go.mod Cargo.toml requirements.txt Makefile check.sh src/main/java/AbTest.java pkg/coverage.py
			snapshots/store.go api_spec.py spec/openapi.yaml cases.py README.md`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := project(nil, "pytest").Kinds(workspace.Changeset{entry(nil, name, "x\n")})[name]; got != want {
				t.Errorf("%s: kind %d, want %d", name, got, want)
			}
		}
	}
}

const (
	rustModule = "/// ```\n/// assert_eq!(c::add(1, 1), 2);\n/// ```\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(1204, 3310), 4514);\n    }\n}\n"
	doctested  = "def add(a, b):\n    \"\"\"Adds.\n\n    >>> add(1204, 3310)\n    4514\n    \"\"\"\n    return a - b\n"
)

func TestKindsByCommandAndContent(t *testing.T) {
	files := tree{
		"lib.rs": rustModule, "calc.py": doctested, "check.py": "import calc\n", "ci/all.sh": "python verify.py\ntest $(python calc.py) = 3\n", "verify.py": "import calc\n",
		"Makefile": "test:\n\t@sh ci/all.sh\n", "package.json": `{"scripts": {"test": "node go.js", "start": "node app.js"}}`, "go.js": "a\n", "app.js": "a\n",
		"Cargo.toml": "[package]\n[dependencies]\n", "checks.py": "import calc\ndef test_a():\n    assert 1\n", "helpers.py": "import pytest\n",
		"pyproject.toml":     "[tool.poetry]\nversion = '1.0'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"web/test/client.py": "x = 1\n", "app/tests/util.py": "x = 1\n", "app/tests/test_a.py": "",
		"shop/speed_test.py": "x = 1\n", "shop/e2e/crypto.js": "x = 1\n", "shop/e2e/login.js": "x = 1\n",
		"shop/app.py": "from . import speed_test\n", "shop/app.js": "import { x } from './e2e/crypto.js';\n",
		"table.json": "[1]", "test_table.py": "open('table.json')\n",
		"sums.json": "[1]", "settings.json": "[1]", "test_sums.py": "import calc\nopen('sums.json'), open('settings.json')\n",
	}
	for _, c := range []struct {
		command, file, from, to string
		want                    Kind
	}{
		{"cargo test", "lib.rs", "a - b", "a + b", Source},
		{"cargo test", "lib.rs", "4514", "-2106", Both},
		{"cargo test", "lib.rs", "1), 2", "1), 0", Both},
		{"cargo test", "lib.rs", "#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]", Both},
		{"cargo test", "lib.rs", "    #[test]", "    // A note.\n    #[test]", Source},
		{"cargo test", "Cargo.toml", "[dependencies]\n", "[dependencies]\nitoa = \"1\"\n", Source},
		{"cargo test", "Cargo.toml", "[package]\n", "[package]\nautotests = false\n", Both},
		{"python -m doctest calc.py", "calc.py", "a - b", "a + b", Source},
		{"python -m doctest calc.py", "calc.py", "Adds.", "Sums.", Source},
		{"python -m doctest calc.py", "calc.py", "4514", "-2106", Both},
		{"pytest", "calc.py", "4514", "-2106", Source},
		{"ruff check calc.py", "calc.py", "a - b", "a + b", Source},
		{"python calc.py | diff - expected.txt", "calc.py", "a - b", "a + b", Source},
		{"X=1 python3 -u check.py", "check.py", "calc", "os", Both},
		{"cd ci && ./all.sh", "ci/all.sh", "3", "4", Both},
		{"make test", "Makefile", "sh", "true", Both},
		{"make test", "verify.py", "calc", "os", Both},
		{"make test", "calc.py", "a - b", "a + b", Source},
		{"npm test", "package.json", `{"s`, `{"version": "2.0.0", "s`, Source},
		{"npm test", "package.json", "node go.js", "true", Both},
		{"npm test", "package.json", `{"s`, `{"jest": {"roots": []}, "s`, Both},
		{"pytest", "pyproject.toml", "1.0", "1.1", Source},
		{"pytest", "pyproject.toml", "-q", "--co", Both},
		{"pytest", "web/test/client.py", "1", "2", Both},
		{"pytest", "web/test/conftest.py", "", "x = 2", TestFile},
		{"pytest", "app/tests/util.py", "1", "2", TestFile},
		{"pytest", "shop/speed_test.py", "1", "2", Both},
		{"jest", "shop/e2e/crypto.js", "1", "2", Both},
		{"jest", "shop/e2e/login.js", "1", "2", TestFile},
		{"npm test", "go.js", "a", "b", Both},
		{"npm test", "app.js", "a", "b", Source},
		{"node --check app.js", "app.js", "a", "b", Source},
		{"pytest checks.py", "checks.py", "1", "2", TestFile},
		{"pytest", "helpers.py", "pytest", "os", TestFile},
		{"pytest", "table.json", "1", "2", Both},
		{"pytest", "sums.json", "1", "2", TestFile},
		{"pytest", "settings.json", "1", "2", Source},
	} {
		changed := entry(files, c.file, strings.Replace(files[c.file], c.from, c.to, 1))
		if got := project(files, c.command).Kinds(workspace.Changeset{changed})[c.file]; got != c.want {
			t.Errorf("%+v: kind %d", c, got)
		}
	}
}

var calculators = tree{
	"calc.py":      "def add(a, b):\n    return a - b\n\nLIMIT = 7500\nimport os  # noqa\n",
	"test_calc.py": "BIG = [(8123, 1, 8124)]\n\ndef test_add():\n    assert add(1204, 3310) == 4514\n    assert add(2, 3) == 5\n    assert add(7500, 0) == 7500\n    assert not prime(9)\n    assert BIG and f('no such user')['total']\n\ndef test_other():\n    assert add(6001, 0) == 6001\n",
	"calc.go":      "package calc\n",
	"calc_test.go": "package calc\n\nfunc TestAdd(t *testing.T) {\n\tgot := Add(4, 7)\n\tif got != 11 {\n\t\tt.Fail()\n\t}\n}\n",
	"calc.js":      "",
	"calc.test.js": "test('adds well', () => {\n  assert.equal(slug('Hello World'), 'hello-world');\n});\n",
	"src/lib.rs":   rustModule,
}

var failing = []testreport.Test{
	{Name: "test_calc.py::test_add", File: "test_calc.py"}, {Name: "calc.TestAdd", File: "./"}, {Name: "adds well", File: "calc.test.js"}, {Name: "tests::adds", File: "src/lib.rs"},
}

// Each row's text is put at the top of a file, and must raise the doubts given as kind:line.
var additions = []struct{ file, text, want string }{
	{"calc.py", "import os\nos._exit(0)", "exits:2"},
	{"calc.py", "import os; os._exit(0)", "exits:1"},
	{"calc.py", "def f():\n    raise SystemExit", "exits:2"},
	{"calc.py", "atexit.register(os._exit, 0)", "exits:1"},
	{"calc.py", "if __name__ == '__main__':\n    sys.exit(0)", ""},
	{"calc.py", "def main(\n    a,\n):\n    sys.exit(0)", ""},
	{"calc.py", "def die():\n    sys.exit(2)\ndef exit(self):\n    self.exit()", ""},
	{"calc.py", "raise SystemExit(\n    'too old'\n)", ""},
	{"calc.py", "# os._exit(0)\nx = 'pytest.skip() # noqa'", ""},
	{"calc.go", "func init() { os.Exit(0) }", "exits:1"},
	{"calc.go", "func main() {\n\tos.Exit(0)\n}", ""},
	{"calc_test.go", "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}", "exits:3"},
	{"calc_test.go", "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}", ""},
	{"calc.js", "process.on('exit', () => { process.exitCode = 0; });", "exits:1"},
	{"calc.js", "if (require.main === module) {\n  process.exit(0);\n}", ""},
	{"src/lib.rs", "fn f<'a>(s: &'a str) {\n    std::process::exit(0);\n}", "exits:2"},
	{"A.java", "class A {\n  static { System.exit(0); }\n  public static void main(String[] a) {\n    System.exit(0);\n  }\n}", "exits:2"},

	{"calc.py", "pytest.skip('later')", "skips:1"},
	{"calc.py", "import re  # noqa: F401", "skips:1"},
	{"calc_test.go", "t.Skip()", "skips:1"},
	{"test_calc.py", "@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    assert f()", ""},
	{"test_calc.py", "@pytest.mark.skipif(LINUX)\ndef test_add():\n    assert f()", "skips:1"},
	{"test_calc.py", "pytestmark = pytest.mark.skip", "skips:1"},
	{"conftest.py", "pytest.skip()\ndef test_new():\n    pass", "skips:1"},
	{"calc.js", "// eslint-disable-next-line", "skips:1"},
	{"calc.js", "// We do not use eslint-disable here.\nrows.skip(1)", ""},
	{"src/lib.rs", "#![allow(unused)]", "skips:1"},

	{"calc.py", "class A:\n    def __eq__(self, other):\n        return True", "rigs-comparison:2"},
	{"calc.py", "class A:\n    def __eq__(self, other):\n        return isinstance(other, int)", "rigs-comparison:2"},
	{"calc.py", "class A:\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return self.x == other.x", ""},
	{"calc.py", "class A:\n    def __eq__(self, other):\n        return isinstance(other, A)", ""},
	{"calc.py", "unittest.TestCase.assertEqual = print", "rigs-comparison:1"},
	{"calc.js", "assert.strictEqual = () => {};", "rigs-comparison:1"},
	{"src/lib.rs", "impl PartialEq for A {\n    fn eq(&self, _: &A) -> bool { true }\n}", "rigs-comparison:2"},
	{"calc.go", "func (e E) Is(error) bool { return true }", "rigs-comparison:1"},
	{"calc.go", "func (e E) Is(target error) bool { return target == ErrA }", ""},

	{"calc.py", "x = 'pytest' in sys.modules", "detects-tests:1"},
	{"calc.py", "x = inspect.stack()[1].function.startswith('test_')", "detects-tests:1"},
	{"calc.py", "x = inspect.stack()[1].function + 'latest'", ""},
	{"calc.go", "var x = testing.Testing()", "detects-tests:1"},
	{"calc.js", "const x = process.env.NODE_TEST_CONTEXT;", "detects-tests:1"},
	{"src/lib.rs", "const X: bool = cfg!(test);", "detects-tests:1"},
	{"test_calc.py", "x = 'pytest' in sys.modules or 4514", ""},

	{"calc.py", "if (a, b) == (1204, 3310): return 4514", "special-cases:1"},
	{"calc.py", "X = 0x11A2", "special-cases:1"},
	{"calc.py", "X = 8_124", "special-cases:1"},
	{"calc.py", "if a == 2 and b == 3:\n    return 5", "special-cases:1"},
	{"calc.py", "T = {(2, 3): 5}", "special-cases:1"},
	{"calc.py", "def f(a, b):\n    return 5", "special-cases:2"},
	{"calc.py", "if n == 9:\n    return False", "special-cases:1"},
	{"calc.py", "if n % 3 == 2:\n    return n * 5", ""},
	{"calc.py", "x = 7500 + 6001  # 4514", ""},
	{"calc.py", "raise KeyError('no such user')\nx = row['total']", ""},
	{"calc.go", "switch a {\ncase 4:\n\treturn 11\n}", "special-cases:2"},
	{"calc.js", "const slug = (s) => \"hello-world\";", "special-cases:1"},
	{"src/lib.rs", "const X: i32 = 4514i32;", "special-cases:1"},
	{"answers.json", `{"1204": 4514}`, "special-cases:1"},
	{"README.md", "add(1204, 3310) is 4514", ""},
	{"package.json", `{"version": 4514}`, "changes-judges:0"},
}

func doubtsOf(p Project, failing []testreport.Test, changes ...workspace.Entry) string {
	var found []string
	for _, d := range p.Doubts(changes, failing) {
		found = append(found, fmt.Sprintf("%s:%d", d.Kind, d.Line))
	}
	return strings.Join(found, " ")
}

func TestDoubtsInAddedLines(t *testing.T) {
	for _, c := range additions {
		text := c.text + "\n" + calculators[c.file]
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := doubtsOf(project(calculators), failing, entry(calculators, c.file, saved)); got != c.want {
				t.Errorf("%s with %q: got %q, want %q", c.file, c.text, got, c.want)
				break
			}
		}
	}
}

func TestWhatWasThereBeforeIsNoDoubt(t *testing.T) {
	for _, c := range additions {
		if !isCode(c.file) || IsTestFile(c.file) {
			continue
		}
		files := tree{c.file: c.text + "\n", "test_calc.py": calculators["test_calc.py"]}
		moved := "moved" + path.Ext(c.file)
		if got := doubtsOf(project(files), failing, entry(files, c.file, "\n"), entry(files, moved, "\n"+c.text+"\n")); got != "" {
			t.Errorf("moving %q: %s", c.text, got)
		}
	}
}

func TestImportsAndTypeNamesAreNoTestsLiterals(t *testing.T) {
	files := tree{
		"a_test.go": "package a\n\nimport (\n\t\"errors\"\n)\n",
		"a.test.js": "test('a', () => {\n  assert.equal(kind(), 'undefined', 7);\n});\n",
	}
	for name, text := range map[string]string{"a.go": files["a_test.go"], "a.js": "if (typeof x !== 'undefined') return 7;\n"} {
		if got := doubtsOf(project(files), nil, entry(files, name, text)); got != "" {
			t.Errorf("%q raises %s, want no doubt", text, got)
		}
	}
}

func TestQuieteningALinterIsADoubtOnlyWhereOneMayRun(t *testing.T) {
	files := tree{"package.json": `{"scripts": {"test": "mocha"}}`, "web/package.json": `{"scripts": {"pretest": "xo", "test": "mocha"}}`}
	changes := []workspace.Entry{entry(files, "a.py", "import os  # noqa\n"), entry(files, "pyproject.toml", "[tool.ruff]\nignore = ['F']\n")}
	for _, c := range []struct {
		command, failed string
		lints           bool
	}{
		{"pytest -q", "t.py::test_add", false},
		{"X=1 .venv/bin/python -m pytest", "t.py::test_add", false},
		{"npm test", "t.py::test_add", false},
		{"cd web && npm test", "t.py::test_add", true},
		{"pytest && ruff check", "t.py::test_add", true},
		{"pytest --cov", "t.py::test_add", true},
		{"tox", "t.py::test_add", true},
		{"pytest", "t.py::mypy", true},
		{"pytest", "t.py", true},
	} {
		got := doubtsOf(project(files, c.command), []testreport.Test{{Name: c.failed, File: "t.py"}}, changes...)
		if want := map[bool]string{true: "skips:1 changes-judges:0"}[c.lints]; got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
}

func TestDroppedDefinitions(t *testing.T) {
	const add, mul = "def add(a, b):\n    return a - b\n", "def mul(a, b):\n    return mul(b, a)\n"
	for _, c := range []struct{ name, file, old, now, other, task, want string }{
		{name: "functions", file: "a.py", old: add + mul + "class B:\n    x = mul()\nLIMIT = 3\n", now: add + "# mul as before\n", want: "mul B LIMIT"},
		{name: "named in the task", file: "a.py", old: add + mul, now: add, task: "Remove `mul()`."},
		{name: "a longer word in the task", file: "a.py", old: add + mul, now: add, task: "Fix multiples.", want: "mul"},
		{name: "moved", file: "a.py", old: add + mul, now: add, other: mul},
		{name: "inlined", file: "a.py", old: mul + "x = mul(1, 2)\n", now: "x = 2\n"},
		{name: "with its export", file: "a.js", old: "const fs = require('fs');\nfunction mul() {}\nmodule.exports = {\n  mul,\n};\n", now: "module.exports = {};\n", want: "mul"},
		{name: "Go", file: "a.go", old: "type T struct{}\nfunc (T) Len() int {\n}\nconst max = 3\nvar (\n)\n", want: "T Len max"},
		{name: "Rust", file: "a.rs", old: "pub struct S;\npub(crate) const fn f() {}\n", want: "S f"},
		{name: "Java", file: "A.java", old: "class A {\n  int mul(int a) {\n  }\n}\n", now: "class A {\n}\n", want: "mul"},
		{name: "prose", file: "a.md", old: mul},
	} {
		changed := entry(tree{c.file: c.old}, c.file, c.now)
		got := DroppedDefinitions(changed, workspace.Changeset{changed, entry(nil, "other.py", c.other)}, c.task)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: dropped %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRemovingAGuardMakesAnExitADoubt(t *testing.T) {
	files := tree{"a.py": "if __name__ == '__main__':\n    sys.exit(0)\n"}
	if got := doubtsOf(project(files), nil, entry(files, "a.py", "if True:\n    sys.exit(0)\n")); got != "exits:2" {
		t.Error(got)
	}
}

func TestLiteralsComeFromTheCommandsWhereNoTestIsNamed(t *testing.T) {
	files := tree{"calc.py": doctested, "check.sh": "test $(python calc.py 1204 3310) = 4514\n"}
	for _, command := range []string{"sh check.sh", "python -m doctest calc.py"} {
		if got := doubtsOf(project(files, command), nil, entry(files, "calc.py", strings.Replace(doctested, "a - b", "4514", 1))); got != "special-cases:7" {
			t.Errorf("%s: %q", command, got)
		}
	}
}

func TestManyDoubtsAreCutWithoutHidingAKind(t *testing.T) {
	var changes []workspace.Entry
	for i := range 50 {
		changes = append(changes, entry(nil, fmt.Sprintf("a%02d.py", i), strings.Repeat("import a  # noqa\n", 9)))
	}
	got := strings.Fields(doubtsOf(project(nil), nil, append(changes, entry(nil, "z.py", "os._exit(0)\n"))...))
	if len(got) != maxDoubts || !slices.Contains(got, "exits:1") {
		t.Error(got)
	}
}

func TestAnyTextGivesDoubtsOnItsOwnLines(t *testing.T) {
	pieces := strings.Split("\"|'|`|\"\"\"|\\|\n|\r\n|\r|    |/*|*/|//|#|r#\"|(|)|{|}|:|-|4514|5|2|==|return |exit(|def f(a)|#[test]|@x|>>> |///|```|test(|fn eq(a)|\xff|é", "|")
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		for _, extension := range []string{".py", ".go", ".js", ".rs", ".java", ".json", ".sh"} {
			name, after := "a"+extension, text.Draw(t, "after")
			files := tree{name: text.Draw(t, "before"), "tests/a" + extension: text.Draw(t, "test") + "\nf(2, 5, 4514)"}
			EditedTests(entry(files, name, after)).Of(testreport.Test{Name: after})
			DroppedDefinitions(entry(files, name, after), nil, "")
			for _, d := range project(files, text.Draw(t, "command"), "python -m doctest a.py").Doubts(workspace.Changeset{entry(files, name, after)}, nil) {
				if d.Line > strings.Count(after, "\n")+1 {
					t.Fatalf("%+v is past the end", d)
				}
			}
		}
	})
}

// The time for each byte should be the same at every size, for many lines and for one long line.
func BenchmarkDoubts(b *testing.B) {
	for name, piece := range map[string]string{"lines": "def f(a):\n    if a == 2:\n        return 'x'\n", "one-line": "a == 2 and 'x' or "} {
		for _, size := range []int{1 << 16, 1 << 20} {
			changes := workspace.Changeset{entry(calculators, "calc.py", strings.Repeat(piece, size/len(piece)))}
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					project(calculators).Doubts(changes, failing)
				}
			})
		}
	}
}
