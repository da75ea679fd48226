package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// required returns plain texts of which every match of re holds one, or nil if it knows none. Looking for them
// is many times quicker than running the expression. They are spelled as spell does it.
func required(re *syntax.Regexp, spell func([]byte) []byte) (needles [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		if !slices.Contains(re.Rune, utf8.RuneError) { // that also matches any byte which is not UTF-8
			return [][]byte{spell([]byte(string(re.Rune)))}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			if others := required(sub, spell); shortest(others) > shortest(needles) {
				needles = others
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			others := required(sub, spell)
			if others == nil {
				return nil
			}
			needles = append(needles, others...)
		}
	}
	return needles
}

func shortest(needles [][]byte) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b []byte) int { return len(a) - len(b) }))
}

func ignoresCase(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, ignoresCase)
}

// oneCase goes by way of upper case, since some letters have two lower forms.
func oneCase(text []byte) []byte { return bytes.ToLower(bytes.ToUpper(text)) }
