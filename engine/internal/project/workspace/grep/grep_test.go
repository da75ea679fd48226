package grep

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestShortcutsLoseNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(n int, parts ...string) (text string) {
		for range 1 + random.IntN(n) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 1500 {
		pattern := draw(5, "a", "ab", "B", "k", "é", "字", "(?i)", "|", "(a|bk)", "(ab)?", "(ab){0,2}", "b+", ".", ".*", `\b`, `\B`, "^", "$", `\w`, `\s`, "[^a]", `\n`, `\z`, `\x{fffd}`)
		text := draw(30, "a", "b", "A", "B", "ab", "k", "\u212A", "é", "É", "字", " ", "\n", "\r\n", "\xff")
		around := Context{random.IntN(3), random.IntN(3)}
		compiled, err := Compile(pattern, around)
		if err != nil {
			t.Fatal(err)
		}
		want := plainGrep(regexp.MustCompile(pattern), text, around)
		if got := compiled.Append(nil, "f", []byte(text), 1000); string(got) != want {
			t.Fatalf("%q in %q, %+v:\n got %q\nwant %q", pattern, text, around, got, want)
		}
	}
}

func plainGrep(re *regexp.Regexp, text string, around Context) (rows string) {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	last := -1
	for i, line := range lines {
		near := lines[max(0, i-around.After):min(len(lines), i+around.Before+1)]
		if slices.ContainsFunc(near, re.MatchString) {
			if last >= 0 && last < i-1 && around != (Context{}) {
				rows += "--\n"
			}
			last = i
		}
		if re.MatchString(line) {
			rows += fmt.Sprintf("f:%d:%s\n", i+1, strings.ToValidUTF8(line, "\uFFFD"))
		} else if slices.ContainsFunc(near, re.MatchString) {
			rows += fmt.Sprintf("f-%d-%s\n", i+1, strings.ToValidUTF8(line, "\uFFFD"))
		}
	}
	return rows
}
