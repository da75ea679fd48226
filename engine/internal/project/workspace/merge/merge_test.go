package merge

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace/treetest"
)

// text makes a line of each character.
func text(letters string) string { return strings.Join(strings.Split(letters, ""), "\n") + "\n" }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestTexts(t *testing.T) {
	const conflict = "a conflict"
	base := text("abcde")
	for name, c := range map[string]struct{ base, one, other, want string }{
		"a line apart":        {base, text("Abcde"), text("abCde"), text("AbCde")},
		"both ends":           {base, text("0abcde"), text("abcdef"), text("0abcdef")},
		"the same line":       {base, text("aBcde"), text("aXcde"), conflict},
		"neighbours":          {base, text("aBcde"), text("abCde"), conflict},
		"the same gap":        {base, text("abXcde"), text("abYcde"), conflict},
		"edited and deleted":  {base, text("ae"), text("abCde"), conflict},
		"the same edit":       {base, text("aBcde"), text("aBcdE"), text("aBcdE")},
		"beside repeats":      {text("a_b_c"), text("a_X_b_c"), text("0a_X_b_c"), text("0a_X_b_c")},
		"no final newline":    {"a\nb\nc", "A\nb\nc", "a\nb\nC", "A\nb\nC"},
		"CRLF":                {crlf(base), crlf(text("Abcde")), crlf(text("abcdE")), crlf(text("AbcdE"))},
		"mixed line ends":     {"a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\r\n", "A\r\nb\nC\r\n"},
		"converted to CRLF":   {base, crlf(base), text("abXcde"), crlf(text("abXcde"))},
		"converted to LF":     {crlf(base), text("Abcde"), crlf(text("abcdE")), text("AbcdE")},
		"a mark that stays":   {byteOrderMark + base, byteOrderMark + text("0abcde"), byteOrderMark + text("abcdE"), byteOrderMark + text("0abcdE")},
		"a mark that is new":  {base, byteOrderMark + base, text("Abcde"), byteOrderMark + text("Abcde")},
		"a mark that is gone": {byteOrderMark + base, base, byteOrderMark + text("Abcde"), text("Abcde")},
		"binary":              {text("a\x00c"), text("A\x00c"), text("a\x00C"), conflict},
	} {
		for _, sides := range [][2]string{{c.one, c.other}, {c.other, c.one}} {
			got, ok := Texts(c.base, sides[0], sides[1])
			if !ok {
				got = conflict
			}
			if got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestTextsAgreesWithGit(t *testing.T) {
	treetest.Need(t, "git")
	random, dir, clean := rand.New(rand.NewPCG(1, 1)), t.TempDir(), 0
	edit := func(side string) (text string) {
		for i := range 14 {
			line := fmt.Sprintln("line", i)
			choices := []string{"", fmt.Sprintln(side, i), fmt.Sprintln(side, i) + line}
			if n := random.IntN(24); n < len(choices) && side != "" {
				line = choices[n]
			}
			text += line
		}
		return text
	}
	for range 100 {
		base, one, other := edit(""), edit("one"), edit("other")
		treetest.Write(t, dir, map[string]string{"base": base, "one": one, "other": other})
		git := exec.Command("git", "merge-file", "-p", "one", "base", "other")
		git.Dir = dir
		want, err := git.Output()
		got, ok := Texts(base, one, other)
		if ok != (err == nil) || ok && got != string(want) {
			t.Fatalf("%q with %q: got %q (%t), and git %q", one, other, got, ok, want)
		}
		if ok {
			clean++
		}
	}
	if clean < 20 || clean > 80 {
		t.Errorf("%d of 100 merged, want a fair share of both outcomes", clean)
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		old, changed, now, older string
		want                     Found
	}{
		{"abcde", "aBcde", "aBcdE", "", Found{In: 1}},
		{"abcde", "aBcde", "ABCde", "", Found{In: 1}},
		{"abcde", "aBcde", "AbCde", "", Found{Out: 1}},
		{"abcde", "aBcde", "aXcde", "", Found{Rewritten: 1}},
		{"abcde", "aBcDe", "aBcde", "", Found{In: 1, Out: 1}},
		{"abcde", "aBCde", "aBcde", "", Found{In: 1, Out: 1}},
		{"abcde", "aBCde", "aBXde", "", Found{In: 1, Rewritten: 1}},
		{"abcde", "aBCde", "abXde", "", Found{Out: 1}},
		{"abcde", "abXcde", "abXYcde", "", Found{In: 1}},
		{"abcde", "abXcde", "aBcde", "", Found{Out: 1}},
		{"abcde", "abXcde", "abYcde", "", Found{Rewritten: 1}},
		{"abcde", "abde", "aBde", "", Found{In: 1}},
		{"abcde", "abde", "abcDe", "", Found{Out: 1}},
		{"a_b", "a_X_b", "aY_b", "", Found{Rewritten: 1}},
		{"aBcde", "aXcde", "abcdE", "abcde", Found{Out: 1}},
		{"aBcde", "aXcde", "aYcde", "abcde", Found{Rewritten: 1}},
	} {
		got := Find(text(c.old), text(c.changed), crlf(text(c.now)), text(c.older))
		if got != c.want {
			t.Errorf("%s to %s in %s: got %+v, want %+v", c.old, c.changed, c.now, got, c.want)
		}
	}
}

// BenchmarkTexts merges 100 edits a side into 100,000 lines.
func BenchmarkTexts(b *testing.B) {
	var base strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&base, "line", i)
	}
	one, other := strings.ReplaceAll(base.String(), "000\n", "one\n"), strings.ReplaceAll(base.String(), "500\n", "other\n")
	for b.Loop() {
		if _, ok := Texts(base.String(), one, other); !ok {
			b.Fatal("a conflict")
		}
	}
}

func TestCloselyLetsOnlyNeighboursThrough(t *testing.T) {
	for sides, want := range map[[2]string]string{
		{"aBc", "abC"}: "aBC", {"aBc", "abXc"}: "aBXc", {"aBc", "aXbc"}: "aXBc", {"aBc", "aXc"}: "", {"aXbc", "aYbc"}: "",
	} {
		got, _ := Closely(text("abc"), text(sides[0]), text(sides[1]))
		if got = strings.ReplaceAll(got, "\n", ""); got != want {
			t.Errorf("%s: got %q, want %q", sides, got, want)
		}
	}
}
