package linediff

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestShortenKeepsEveryChangeAndLittleElse(t *testing.T) {
	var code strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&code, "function f%d(a){a+1};", i)
	}
	minified, data := code.String(), strings.Repeat("汉", 100_000)
	replaced := func(old, replacement string, pairs ...string) string {
		return "-" + old + "\n" + replacement + "+" + strings.NewReplacer(pairs...).Replace(old) + "\n"
	}
	for name, c := range map[string]struct{ diff, want string }{
		"one character":     {replaced(minified, "", "f9000(a){a+1}", "f9000(a){a-1}"), "f9000(a){a-1} f9000(a){a+1}"},
		"two far apart":     {replaced(minified, "", "f70(a)", "f70(b)", "f29000(a)", "f29000(c)"), "f70(b) f29000(c)"},
		"no final newline":  {replaced(minified, "\\ No newline at end of file\n", "f9000(", "g9000("), "g9000("},
		"no punctuation":    {replaced(data+"一"+data, "", "一", "丁"), "汉丁汉 汉一汉"},
		"a long neighbour":  {" " + minified + "\n-old\n+new\n", "-old +new"},
		"a long line taken": {"-" + minified + "\n", "-function"},
	} {
		got := Shorten(c.diff)
		if len(got) > 10_000 || !utf8.ValidString(got) || strings.Count(got, "\n") != strings.Count(c.diff, "\n") {
			t.Errorf("%s: got %d bytes in %d lines, want a few thousand of valid text in as many lines as before",
				name, len(got), strings.Count(got, "\n"))
		}
		for want := range strings.FieldsSeq(c.want) {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is missing from %.3000s", name, want, got)
			}
		}
	}
	for _, whole := range []string{"-a\n+b\n c\n", "+" + minified + "\n", "-short\n+" + minified + "\n"} {
		if Shorten(whole) != whole {
			t.Errorf("%.20q was cut, want all that is new", whole)
		}
	}
}
