package grep

import (
	"fmt"
	"math/rand/v2"
	"regexp"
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
		compiled, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		want, number, re := "", 0, regexp.MustCompile(pattern)
		for line := range strings.Lines(text) {
			if line, number = strings.TrimRight(line, "\r\n"), number+1; re.MatchString(line) {
				want += fmt.Sprintf("f:%d:%s\n", number, strings.ToValidUTF8(line, "\uFFFD"))
			}
		}
		if got := compiled.Append(nil, "f", []byte(text), 1000); string(got) != want {
			t.Fatalf("%q in %q:\n got %q\nwant %q", pattern, text, got, want)
		}
	}
}
