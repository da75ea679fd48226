package wholefile_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/work/agent/wholefile"
)

const (
	oldCalc = "def add(a, b):\n    return a - b\n"
	newCalc = "def add(a, b):\n    return a + b\n"
)

var (
	calc   = wholefile.File{Path: "src/my_calc.py", Text: oldCalc}
	readme = wholefile.File{Path: "说明 书.md", Text: "# Calc\n"}
	one    = []wholefile.File{calc}
	two    = []wholefile.File{calc, readme}
)

// reply spells a fence as ”', which a raw string can hold, and the two texts as OLD and NEW.
func reply(text string) string {
	return strings.NewReplacer("'''", "```", "´", "`", "NEW", newCalc, "OLD", oldCalc).Replace(text)
}

func read(text string, shown []wholefile.File) (map[string]string, wholefile.Answer) {
	answer := wholefile.Read(text, shown, func(block string) bool { return strings.Contains(block, `"status"`) })
	files := map[string]string{}
	for _, file := range answer.Files {
		files[file.Path] = file.Text
	}
	return files, answer
}

var labelledReplies = []string{
	"src/my_calc.py\n'''python\nNEW'''",
	"### 1. **´src/my_calc.py´**:\n\n'''\nNEW'''\nThat mends it.",
	"**File:** ./src/my\\_calc.py (updated)\n'''py\nNEW'''",
	"文件：SRC\\My_Calc.py\r\n'''python\r\ndef add(a, b):\r\n    return a + b\r\n'''\r\n",
	"my_calc.py\n~~~python\nNEW~~~",
	"'''src/my_calc.py\nNEW'''",
	"'''python:src/my_calc.py\nNEW'''",
	"'''python title=\"src/my_calc.py\"\nNEW'''",
	"'''python\n# src/my_calc.py\nNEW'''",
	"'''\nsrc/my_calc.py\nNEW'''",
	"src/my_calc.py\n'''python\n# src/my_calc.py\nNEW'''",
	"Here is the new ´src/my_calc.py´, which uses operator.add no more:\n'''python\nNEW'''",
	"Steps:\n- src/my_calc.py\n  '''python\n  def add(a, b):\n      return a + b\n  '''",
	"src/my_calc.py\n'''python\nNEW'''\nTo test src/my_calc.py, run:\n'''\npytest\n'''",
	"src/my_calc.py\n'''python\nOLD'''\nbecomes\nsrc/my_calc.py\n'''python\nNEW'''\nsrc/my_calc.py\n'''python\nNEW'''",
}

func TestAPathMayBeWrittenInManyWays(t *testing.T) {
	for _, text := range labelledReplies {
		for _, shown := range [][]wholefile.File{one, two} {
			if files, answer := read(reply(text), shown); len(files) != 1 || files[calc.Path] != newCalc || answer.Problems != nil {
				t.Errorf("%q among %d: got %+v", text, len(shown), answer)
			}
		}
	}
}

func TestWithOneFileABlockNeedsNoPath(t *testing.T) {
	for _, text := range []string{
		"'''python\nNEW'''",
		"Using math.floor is not needed:\n'''\nNEW'''",
		"'''python\nNEW'''\nFor example:\n'''python\nprint(add(1, 2))\n'''\n'''bash\npytest\n'''",
		"Before:\n'''python\nOLD'''\nAfter:\n'''python\nNEW'''",
		"'''python\nNEW'''\n'''json\n{\"status\": \"done\"}\n'''",
	} {
		if files, answer := read(reply(text), one); files[calc.Path] != newCalc {
			t.Errorf("%q: got %+v", text, answer)
		}
		if files, _ := read(reply(text), two); len(files) > 0 {
			t.Errorf("%q was given to one of two files: %q", text, files)
		}
	}
}

func TestFencesNest(t *testing.T) {
	for _, body := range []string{
		"# Calc\n\n'''sh\npip install calc\n'''\n\nEnd.\n",
		"# Calc\n\n'''\ncalc 1 2\n'''\n\n'''\nsrc/\n  main.go\n'''\n",
		"# Calc\n\n- Run:\n\n      '''\n      calc\n",
	} {
		for _, fence := range []string{"'''", "'''´", "~~~"} {
			for _, rest := range []string{"\nsrc/my_calc.py\n'''\nNEW'''", "\n\nsrc/my_calc.py\n'''python\nNEW'''\n\nUse:\n'''\nadd\n'''"} {
				text := reply(readme.Path + "\n" + fence + "md\n" + body + fence + rest)
				files, answer := read(text, two)
				if !maps.Equal(files, map[string]string{readme.Path: reply(body), calc.Path: newCalc}) {
					t.Errorf("%q: got %+v", text, answer)
				}
			}
		}
	}
}

var unusableReplies = map[string]string{
	"src/my_calc.py\n'''python\nNEW":                            "not closed",
	"src/my_calc.py\n'''python\nNEW\nother.py\n'''\nx = 1\n'''": "not closed",
	"'''python\n'''": "empty",
	"'''diff\n--- a/src/my_calc.py\n+++ b/src/my_calc.py\n'''": "diff",
	"'''\n<<<<<<< SEARCH\nOLD=======\nNEW>>>>>>> REPLACE\n'''": "diff",
	"'''python\nx = 1\n'''\nand\n'''python\ny = 2\n'''":        "2 blocks",
	"'''python\ndef add(a, b):\n    ...\n'''":                  "leaves a part out",
}

func TestWhatMayBeOnlyAPartIsNoFile(t *testing.T) {
	cases := maps.Clone(unusableReplies)
	for _, line := range []string{
		"... rest unchanged", "# ... existing code ...", "// ...existing code...", "# (rest of the file remains the same)",
		"/* other methods ... */", "<!-- remaining sections unchanged -->", "# Rest of the code", "# existing code here",
		"def sub(a, b): pass  # ... same as before", "[omitted for brevity]", "# 其余代码保持不变", "# ...",
	} {
		cases["'''python\nNEW"+line+"\n'''"] = "leaves a part out"
	}
	for text, want := range cases {
		if files, answer := read(reply(text), one); len(files) > 0 || !strings.Contains(strings.Join(answer.Problems, ""), want) {
			t.Errorf("%q: got %+v, want %q", text, answer, want)
		}
	}
}

func TestOrdinaryCodeIsNotTakenForAnElision(t *testing.T) {
	for _, line := range []string{
		"...rest,", "[...existing, item]", "(...rest) => rest", `print("Loading the rest...")`, "# Wait for the rest of the input.",
		"# The rest of the file is parsed lazily.", "return a  # other callers rely on this", "// Keeps the input unchanged.", "# ... rest unchanged",
	} {
		old := wholefile.File{Path: "a.py", Text: oldCalc + "# ... rest unchanged\n"}
		if files, answer := read(reply("'''\nNEW"+line+"\n'''"), []wholefile.File{old}); files["a.py"] != newCalc+line+"\n" {
			t.Errorf("%q: got %+v", line, answer)
		}
	}
}

func TestAShortBlockReplacesALongFileOnlyUnderItsPath(t *testing.T) {
	long := wholefile.File{Path: "a.py", Text: oldCalc}
	for i := range 30 {
		long.Text += strings.Repeat("x", i+1) + " = 1\n"
	}
	if files, answer := read(reply("'''\nNEW'''"), []wholefile.File{long}); len(files) > 0 || len(answer.Problems) != 1 {
		t.Errorf("got %+v", answer)
	}
	if files, answer := read(reply("a.py\n'''\nNEW'''"), []wholefile.File{long}); files["a.py"] != newCalc {
		t.Errorf("got %+v", answer)
	}
}

func TestAnotherFilesBlockIsNotGivenToTheSoleFile(t *testing.T) {
	for text, want := range map[string]string{
		"tests/my_calc.py\n'''python\nNEW'''":            "tests/my_calc.py",
		"../src/my_calc.py\n'''python\nNEW'''":           "../src/my_calc.py",
		"Here is ´test_calc.py´ too:\n'''python\nNEW'''": "test_calc.py",
		"'''python\n# test_calc.py\nNEW'''":              "test_calc.py",
		"'''toml setup.toml\nNEW'''":                     "setup.toml",
	} {
		if files, answer := read(reply(text), one); len(files) > 0 || !slices.Equal(answer.Outside, []string{want}) {
			t.Errorf("%q: got %+v", text, answer)
		}
	}
}

// FuzzRead takes its input as a reply, and then as a file that is answered in the form it was shown in.
func FuzzRead(f *testing.F) {
	for _, text := range slices.Concat(labelledReplies, slices.Sorted(maps.Keys(unusableReplies))) {
		f.Add(reply(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		inventsNothing(t, text, one)
		inventsNothing(t, text, two)
		old := wholefile.File{Path: readme.Path, Text: strings.ReplaceAll(text, "\r", "") + "\n"}
		grown := wholefile.File{Path: old.Path, Text: old.Text + "One more line.\n"}
		if files, answer := read(old.Path+"\n"+grown.Fenced(), []wholefile.File{calc, old}); files[old.Path] != grown.Text {
			t.Fatalf("%q came back as %+v", grown.Text, answer)
		}
	})
}

func inventsNothing(t *testing.T, text string, shown []wholefile.File) {
	files, answer := read(text, shown)
	if len(files) != len(answer.Files) {
		t.Fatalf("a file came twice: %+v", answer)
	}
	for path, got := range files {
		i := slices.IndexFunc(shown, func(file wholefile.File) bool { return file.Path == path })
		if i < 0 || strings.TrimSpace(got) == "" {
			t.Fatalf("%s was not shown, or is emptied: %q", path, got)
		}
		for line := range strings.Lines(got) {
			if got != shown[i].Text && !strings.Contains(text, strings.TrimSpace(line)) {
				t.Fatalf("the line %q is not in the reply", line)
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, text := range map[string]string{
		"file":   reply("src/my_calc.py\n'''python\n" + strings.Repeat("    total = add(total, 1)  # one more\n", 1<<15) + "'''"),
		"blocks": reply(strings.Repeat("Here is src/my_calc.py:\n'''python\nNEW'''\n", 1<<14)),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				read(text, two)
			}
		})
	}
}
