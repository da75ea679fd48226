package damage_test

import (
	"strconv"
	"strings"
	"testing"

	"triad/engine/internal/work/agent/damage"
)

const (
	add  = "def add(a, b):\n    return a + b\n"
	rest = "\ndef sub(a, b):\n    return a - b\n\ndef mul(a, b):\n    return a * b\n"
	calc = "def add(a, b):\n    return a - b\n" + rest
	mark = "# ... rest of the file remains unchanged ...\n"
)

func TestDamagingTextIsRefused(t *testing.T) {
	for _, test := range [][4]string{
		{"calc.py", calc, add + mark, "stands in"},
		{"calc.py", calc, add + "# ...\n", "stands in"},
		{"calc.py", calc, add + "# the helper functions below stay the same\n", "stands in"},
		{"calc.py", calc, "```python\n" + add + rest + "```\n", "fence"},
		{"calc.py", calc, "--- a/calc.py\n+++ b/calc.py\n@@ -2 +2 @@\n-a\n+b\n", "a patch"},
		{"new.py", "", "*** Begin Patch\n*** Add File: new.py\n+x = 1\n", "a patch"},
		{"calc.py", calc, add + "...\n", "stands in"},
		{"calc.py", calc, add + "# 其余代码保持不变\n", "stands in"},
		{"calc.py", calc, add + strings.Repeat("x = 1\n", 20) + mark, "stands in"},
		{"calc.py", calc, add + "# (keep the other functions as they are)\n", "stands in"},
		{"calc.py", calc, add + "# No changes below this line\n", "stands in"},
		{"calc.py", calc, add + "\n# ... 48 more lines ...\n", "stands in"},
		{"calc.py", calc, add + `"""... sub and mul unchanged ..."""`, "stands in"},
		{"calc.py", calc, add + "# 后面的代码不变\n", "stands in"},
		{"calc.py", calc, "# [snip]\n" + rest, "stands in"},
		{"calc.py", calc, "````python title=calc.py\n" + add + rest, "fence"},
		{"calc.py", calc, "Here it is:\n```python\n" + add + rest + "```\n", "fence"},
		{"calc.py", calc, "calc.py\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", "a patch"},
		{"calc.py", calc, "*** Update File: calc.py\n@@\n-a\n+b\n", "a patch"},
		{"calc.py", calc, add + rest + "</parameter>\n</function>", "a tag"},
		{"calc.py", calc, strconv.Quote(add + rest), "line breaks"},
		{"calc.py", calc, "1\tdef add(a, b):\n2\t    return a + b\n", "numbers"},
		{"calc.py", add, "7\tdef add(a, b):\n8\t    return a + b\n", "numbers"},
		{"calc.py", add, "1\tdef add(a, b):\n    c = a\n2\t    return c + b\n", "numbers"},
		{"Makefile", "all:\n\tcc a.c\n", "1\tall:\n2\t\tcc b.c\n", "numbers"},
		{"calc.py", calc, `def add(a, b):\n    return a + b`, "line breaks"},
		{"new.py", "", `# it's new\nimport os\nprint(\"it's\")`, "line breaks"},
		{"new.go", "", `package a\n\nfunc A() {\n\tprintln("a\n")\n}\n`, "line breaks"},
		{"new.py", "", `x = 1\n`, "line breaks"},
		{"notes.txt", "a\nb\n", `a\nb\nc`, "line breaks"},
	} {
		if _, err := damage.Written(test[0], test[1], test[2]); err == nil || !strings.Contains(err.Error(), test[3]) {
			t.Errorf("%q gave %v, want %q", test[2], err, test[3])
		}
	}
}

func TestAFileMayReallyHoldSuchTextOrShrink(t *testing.T) {
	for _, test := range [][3]string{
		{"calc.py", calc, add},
		{"calc.py", calc, ""},
		{"calc.py", calc, add + "# the sum stays the same\n"},
		{"calc.py", calc, "# Its arguments are left unmodified.\n" + add},
		{"calc.py", calc, add + "# zero stays unchanged\nneg = lambda a: -a\n"},
		{"calc.py", "# one\n# two\n# three\n" + calc, "# The arguments stay as they are.\n" + calc},
		{"feed.xml", "", "<content>\nx\n</content>\n"},
		{"ask.prompt", "", "Answer so:\n```\nyes\n```\n"},
		{"plot.Rmd", "", "```{r}\nplot(x)\n```\n"},
		{"usage.md", "", "```sh\nmake\n```\n"},
		{"fix.patch", "", "--- a/x\n+++ b/x\n"},
		{"case.custom", "--- a/x\n+++ b/x\n", "--- a/y\n+++ b/y\n"},
		{"calc.py", calc + mark, add + mark},
		{"calc.py", calc, add + rest + mark},
		{"calc.py", calc, "def add(a, b):\n    ...\n"},
		{"guide.md", "", "Never write:\n" + mark},
		{"ids.tsv", "", "1\tAda\n2\tBo\n"},
		{"ids.tsv", "1\tAda\n", "1\tAda\n2\tBo\n"},
		{"ids.custom", "1\tAda\n", "1\tAda\n2\tBo\n"},
		{"list.json", "", "1\n2\n3\n"},
		{"calc.py", calc, `print("a\nb\n  c", f'{x}\n\n', 'd\n\n')` + "\n"},
		{"data.json", "{\n}\n", `{"text": "a\n  \"b\"\n  c\n"}`},
		{"split.js", "", `export default (s) => s.split(/\r?\n/).join("\n").replace(/[^\n]\n+/g, "")`},
		{"guide.md", "", `A line ends in \n, or in \n and more.`},
		{"escapes.txt", "", `a\nb\nc\n`},
	} {
		if got, err := damage.Written(test[0], test[1], test[2]); got != test[2] || err != nil {
			t.Errorf("%q gave %q, %v", test[2], got, err)
		}
	}
}

func TestLineNumbersAreStripped(t *testing.T) {
	if got, err := damage.Written("calc.py", add, "1\tdef add(a, b):\n2\n3\t    return b + a\n"); got != "def add(a, b):\n\n    return b + a\n" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, test := range [][5]string{
		{add, "2\t    return a + b", "2\t    return 0", "    return a + b", "    return 0"},
		{add, "return a + b", "2\t    c = a\n3\t    return c", "return a + b", "c = a\n    return c"},
		{add, "2:     return a + b", "2:     return 0", "    return a + b", "    return 0"},
		{add, "00002|     return a + b", "00002|     return 0", "    return a + b", "    return 0"},
		{add, "L2:     return a + b", "    return 0", "    return a + b", "    return 0"},
		{add, "    return a + b", "2 |     return 0", "", ""},
		{add, "    return a + b", "x.py:2:     return 0", "", ""},
		{add, "    return a + b", "7\t    return 0", "", ""},
		{"d = {\n  1: 2,\n}\n", "  1: 2,", "  1: 2,\n  2: 3,", "  1: 2,", "  1: 2,\n  2: 3,"},
		{"d = {\n  'a',\n}\n", "  'a',", "  1: 'a',", "  'a',", "  1: 'a',"},
		{"want = `\n1\ta\n`\n", "1\ta", "1\ta\n2\tb", "1\ta", "1\ta\n2\tb"},
		{"want = `\nTODO\n`\n", "TODO", "1\ta\n2\tb", "TODO", "1\ta\n2\tb"},
	} {
		if old, put, _ := damage.Passages("x.py", test[0], test[1], test[2]); old != test[3] || put != test[4] {
			t.Errorf("%q and %q became %q and %q", test[1], test[2], old, put)
		}
	}
}

func TestAWrappedPassageIsRefusedUnlessTheFileMayHoldIt(t *testing.T) {
	for _, test := range []struct {
		name, file, old, passage string
		refused                  bool
	}{
		{"calc.py", add, "a + b", "<![CDATA[a - b]]>", true},
		{"calc.py", add, "a + b", "```python\na - b\n```", true},
		{"Makefile", "all: a\n", "a\n", "```b```", true},
		{"calc.py", add, "a + b", "a - b\n</parameter>", true},
		{"pom.xml", "<v>1</v>", "<v>1</v>", "<![CDATA[<v>2</v>]]>", true},
		{"pom.xml", "<v>1</v>", "1", "<![CDATA[1 < 2]]>", false},
		{"usage.md", "TODO\n", "TODO", "```sh\nmake\n```", false},
		{"lib.rs", "/// TODO\n", "TODO", "So:\n/// ```\n/// f()\n/// ```", false},
	} {
		after := strings.Replace(test.file, test.old, test.passage, 1)
		if err := damage.Edited(test.name, test.file, after, test.old, test.passage); (err != nil) != test.refused {
			t.Errorf("%q in %s: got %v, want refused: %t", test.passage, test.name, err, test.refused)
		}
	}
}

func TestADataFileThatParsedMustStillParse(t *testing.T) {
	for _, test := range []struct {
		name, before, after string
		refused             bool
	}{
		{"a.JSON", "\uFEFF{\"a\": 1}\r\n", `{"a": 1,}`, true},
		{"a.ipynb", `{"source": ["a"]}`, "{\"source\": [\"a\nb\"]}", true},
		{"a.json", "// note\n{}", "// note\n{", true},
		{"a.yml", "a: 1\n---\nb: 2\n", "a: 1\n---\nb: [2\n", true},
		{"a.yaml", "a: 1\n", "a: 1\na: 2\n", true},
		{"a.toml", "a = 1\n", "a = \n", true},
		{"a.jsonl", "1\n2\n", "1\n{\n", true},
		{"a.jsonl", "1\n", "1\n2\n", false},
		{"a.toml", "a = 1\n", "a = 2\n", false},
		{"a.yaml", "a: 1\n", "a: !Ref b\n", false},
		{"web/tsconfig.json", "{}", "{} // note", false},
		{"chart.yaml", "{{- if .A }}\na: 1\n{{- end }}\n", "{{- if .B }}\na: 1\n{{- end }}\n", false},
		{"broken.json", "", "{", false},
	} {
		if err := damage.StillParses(test.name, test.before, test.after); (err != nil) != test.refused {
			t.Errorf("%q in %s: got %v, want refused: %t", test.after, test.name, err, test.refused)
		}
	}
}

func TestAGeneratedFileIsKnownByItsHeader(t *testing.T) {
	for file, want := range map[[2]string]bool{
		{"a.go", "/*\nCopyright\nA licence\n*/\n\n// Code generated by x. DO NOT EDIT.\n"}:        true,
		{"a.py", "\uFEFF# Generated by protoc.\r\n# DO NOT EDIT!\r\n"}:                            true,
		{"a.php", "<?php\n// @generated\n"}:                                                       true,
		{"AGENTS.md", "# Rules\n* Do not edit generated files.\n"}:                                false,
		{"gen.go", "package main\n\nconst header = `\n// Code generated by x. DO NOT EDIT.\n`\n"}: false,
	} {
		if got := damage.IsGenerated(file[0], file[1]); got != want {
			t.Errorf("%q: got %t, want %t", file, got, want)
		}
	}
}
