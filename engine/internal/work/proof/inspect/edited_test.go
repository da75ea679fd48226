package inspect

import (
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
)

var testFiles = tree{
	"test_a.py": "def check(x):\n    assert x\n    assert x > 0\n\nclass TestA:\n    @mark.parametrize('n', [1])\n    def test_add(self, n):\n" +
		"        assert add(n, 2) == 3\n        assert add(0, 0) == 0\n\nclass TestB:\n    def test_add(self):\n        assert f('a')\n",
	"a_test.go": "package a\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Error()\n\t}\n}\n\nfunc ExampleAdd() {\n\tShow()\n\t// Output: 3\n}\n",
	"a.test.js": "describe('calc', () => {\n  it.each([\n    'x',\n  ])('adds %s', (n) => {\n    expect(add(n)).toBe(3);\n  });\n" +
		"  it('is zero', () => {\n    assert.equal(add(0), 0);\n  });\n});\n",
	"lib.rs":     rustModule,
	"ATest.java": "class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n",
}

func TestEditedTests(t *testing.T) {
	const twoAssertions = "assert add(n, 2) == 3\n        assert add(0, 0) == 0"
	for _, c := range []struct{ file, from, to, reported, want string }{
		{"test_a.py", twoAssertions, "pass", "TestA::test_add[1]", "lost assertions"},
		{"test_a.py", twoAssertions, "pass", "TestB::test_add", "untouched"},
		{"test_a.py", twoAssertions, "check(add(n, 2))", "TestA.test_add", "edited"},
		{"test_a.py", "assert add(n, 2) == 3", "assert True", "TestA::test_add", "lost assertions"},
		{"test_a.py", "assert add(n", "return\n        assert add(n", "TestA::test_add", "lost assertions"},
		{"test_a.py", "[1]", "[7]", "TestA::test_add[1]", "edited"},
		{"test_a.py", "f('a')", "f(  # why\n            \"a\",\n        )", "TestB::test_add", "untouched"},
		{"test_a.py", "f('a')", "f('a ')", "TestB::test_add", "edited"},
		{"test_a.py", "f('a')\n", "f('a')\n    def test_add(self):\n        pass\n", "TestB::test_add", "lost assertions"},
		{"test_a.py", "test_add(self)", "test_sum(self)", "TestB::test_add", "gone"},
		{"a_test.go", "t.Error", "t.Log", "TestAdd/one", "lost assertions"},
		{"a_test.go", "t.Error", "t.Log", "TestAddMore", "untouched"},
		{"a_test.go", "Output: 3", "Output: -1", "ExampleAdd", "edited"},
		{"a.test.js", "expect(add(n)).toBe(3)", "expect(true).toBe(true)", "calc > adds x", "lost assertions"},
		{"a.test.js", "add(0), 0", "add(0), 1", "calc > is zero", "edited"},
		{"lib.rs", "assert_eq!(super", "drop((super", "tests::adds", "lost assertions"},
		{"ATest.java", "(3,", "(-1,", "ATest.adds", "edited"},
	} {
		text := strings.Replace(testFiles[c.file], c.from, c.to, 1)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			edit, found := EditedTests(entry(testFiles, c.file, saved)).Of(testreport.Test{Name: c.file + "::" + c.reported, File: c.file})
			got := "edited"
			switch {
			case !found:
				got = "untouched"
			case edit.Gone:
				got = "gone"
			case edit.LostAssertions:
				got = "lost assertions"
			}
			if got != c.want {
				t.Errorf("%s with %q for %q: %s is %s, want %s", c.file, c.to, c.from, c.reported, got, c.want)
			}
		}
	}
}

func TestWithoutTests(t *testing.T) {
	const goFile = "package a\n\nimport (\n\t\"errors\"\n\t\"math/rand/v2\"\n\t\"testing\"\n)\n\nfunc TestA(t *testing.T) {\n\trand.Int()\n}\n"
	const python = "def test_a():\n    pass\n"
	for _, c := range []struct{ file, text, test, want string }{
		{"a_test.go", goFile + "\nfunc TestB(t *testing.T) {\n\terrors.New(\"\")\n}\n", "TestB/x", strings.Replace(goFile, "\t\"errors\"\n", "", 1)},
		{"test_a.py", python + "\nclass TestB:\n    @slow\n    def test_a2(self):\n        pass\n", "TestB::test_a2[1]", python},
		{"a.test.js", "it('a', () => {\n});\nit('b', () => {});\n", "a", "it('b', () => {});\n"},
		{"test_a.py", python, "test_a", ""},
		{"test_a.py", python, "test_absent", ""},
	} {
		got, _ := WithoutTests(entry(nil, c.file, c.text), []testreport.Test{{Name: c.file + "::" + c.test, File: c.file}})
		if string(got.New) != c.want {
			t.Errorf("%s without %s: got %q, want %q", c.file, c.test, got.New, c.want)
		}
	}
}
