package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCuts(t *testing.T) {
	digits := strings.Repeat("0123456789", 5)
	const marker = "\n[… cut from 50 bytes …]\n"
	for name, c := range map[string]struct{ got, want string }{
		"head of nothing":          {Head("", 0, "more"), ""},
		"head that just fits":      {Head("abc", 3, "more"), "abc"},
		"head in whole lines":      {Head("abcd\nefgh", 7, "more"), "abcd\nmore"},
		"head past an early break": {Head("a\nbcdefgh", 6, "more"), "a\nbcde\nmore"},
		"head in a character":      {Head("你好世界", 8, "more"), "你好\nmore"},
		"head with no room":        {Head("abc", 0, "more"), "\nmore"},
		"middle that just fits":    {Middle(digits, 50), digits},
		"middle with odd room":     {Middle(digits, len(marker)+5), "012" + marker + "89"},
		"middle with no room":      {Middle(digits, 3), marker},
		"tail that just fits":      {Tail("你好", 6), "你好"},
		"tail in a character":      {Tail("你好世界", 8), "…世界"},
		"tail with no room":        {Tail("abc", 0), "…"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestNoLimitSplitsACharacterOrIsOverrun(t *testing.T) {
	text := strings.Repeat("aé字😀\r\n", 8)
	marker := len(Middle(text, 0))
	for limit := range len(text) + 1 {
		for cut, most := range map[string]int{Head(text, limit, ""): limit + 1, Middle(text, limit): max(limit, marker), Tail(text, limit): limit + len("…")} {
			if !utf8.ValidString(cut) || len(cut) > most {
				t.Errorf("limit %d: %q", limit, cut)
			}
		}
	}
}
