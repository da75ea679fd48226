package splice

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var replacements = []struct{ name, text, old, new, want string }{
	{"exact", "a b c", "b", "x", "a x c"},
	{"exact beats loose", "  a\nb \nb\n", "b\n", "x\n", "  a\nb \nx\n"},
	{"CRLF file", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
	{"CRLF edit", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
	{"starts at an ending", "a\r\nb\r\n", "\nb", "\nx\ny", "a\r\nx\r\ny\r\n"},
	{"mixed endings", "a\r\nb\nc\nd\r\ne\n", "a\nb\nc\nd", "a\nx\nc\nd", "a\r\nx\nc\nd\r\ne\n"},
	{"trailing space", "a  \nb\t\nc\n", "a\nb", "x", "x\nc\n"},
	{"indent added", "def f():\n    if a:\n\n        b\n", "if a:\n\n    b\n", "if x:\n\n    y\nz\n", "def f():\n    if x:\n\n        y\n    z\n"},
	{"indent removed", "a {\n\tb\n}", "\ta {\n\t\tb\n\t}\n", "\ta {\n\t\tc\n\t}\n", "a {\n\tc\n}"},
}

func TestReplace(t *testing.T) {
	for _, c := range replacements {
		if got, err := Replace(c.text, c.old, c.new); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	for _, c := range [][3]string{
		{"a", "", "use write"},
		{"x\ny\nx\n", "x", "at lines 1, 3;"},
		{"aaa", "aa", "more than once"},
		{" a\n b\n\ta\n\tb\n", "a\nb", "at lines 1, 3;"},
		{"if a:\n  b\n", "if a:\nb", "not found"},
		{"1\n2\n3\n4\ntotal := sum(a, b)\n", "total := sum(a,b)", "4\t4\n5\ttotal := sum(a, b)"},
		{"a\n", "zzz", "read the file again"},
		{strings.Repeat(" a\n", 1000), "a\na", "many times"},
	} {
		if _, err := Replace(c[0], c[1], "new"); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestSloppyEditGivesTheSameBytesAsAnExactOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		indents := rapid.SliceOfN(rapid.SampledFrom([]string{"", "  ", "\t"}), 2, 12).Draw(t, "indents")
		from := rapid.IntRange(0, len(indents)-2).Draw(t, "from")
		to := rapid.IntRange(from+2, len(indents)).Draw(t, "to")
		var lines []string
		for i, indent := range indents {
			lines = append(lines, fmt.Sprintf("%sline(%d)", indent, i))
		}
		render := func(label string) func([]string) string {
			margin := rapid.SampledFrom([]string{"", "    "}).Draw(t, label+" margin")
			ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, label+" ending")
			return func(lines []string) string { return margin + strings.Join(lines, ending+margin) + ending }
		}
		file, model := render("file"), render("model")
		fresh := []string{"new {", "  inner", "}"}
		old := strings.ReplaceAll(model(lines[from:to]), ")", ")"+rapid.SampledFrom([]string{"", " "}).Draw(t, "trailing"))
		got, err := Replace(file(lines), old, model(fresh))
		if want := file(slices.Concat(lines[:from], fresh, lines[to:])); err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

// FuzzReplace holds every accepted edit to this: white space aside, one occurrence of old became new, and nothing else moved.
func FuzzReplace(f *testing.F) {
	for _, c := range replacements {
		f.Add(c.text, c.old, c.new)
	}
	squeeze := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		got, err := Replace(text, old, replacement)
		if !strings.Contains(text+old+replacement, "\r") && old != "" && strings.Contains(text, old) {
			unique := strings.Index(text, old) == strings.LastIndex(text, old)
			if unique != (err == nil) || unique && got != strings.Replace(text, old, replacement, 1) {
				t.Fatalf("an exact match gave %q, %v", got, err)
			}
		}
		if err != nil {
			return
		}
		text, old, replacement, got = squeeze(text), squeeze(old), squeeze(replacement), squeeze(got)
		for at := range len(text) + 1 {
			if rest, ok := strings.CutPrefix(text[at:], old); ok && got == text[:at]+replacement+rest {
				return
			}
		}
		t.Fatalf("%q is no single replacement", got)
	})
}
