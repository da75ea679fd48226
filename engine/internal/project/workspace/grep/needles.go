package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is plain text to look for, which is many times quicker than running the expression.
type needle struct {
	text    []byte
	anyCase bool // text is in lower case
}

// required returns needles of which every match of re holds one, or nil if it knows none.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if needles := required(sub); shortest(needles) > shortest(best) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if needles == nil {
				return nil
			}
			all = append(all, needles...)
		}
		return all
	}
	return nil
}

// literal keeps the longest run of characters that bytes alone can find.
func literal(re *syntax.Regexp) []needle {
	anyCase := re.Flags&syntax.FoldCase != 0
	runs := strings.FieldsFunc(string(re.Rune), func(r rune) bool {
		return r == utf8.RuneError || anyCase && foldsBeyondASCII(r)
	})
	if len(runs) == 0 {
		return nil
	}
	text := []byte(slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) }))
	if anyCase {
		text = lowerASCII(nil, text)
	}
	return []needle{{text, anyCase}}
}

// foldsBeyondASCII is true of k and s too, which match the Kelvin sign and the long s.
func foldsBeyondASCII(r rune) bool {
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		if max(r, other) >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

func shortest(needles []needle) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

func lowerASCII(buffer, text []byte) []byte {
	buffer = append(buffer[:0], text...)
	for i, c := range buffer {
		if c-'A' < 26 {
			buffer[i] = c + 'a' - 'A'
		}
	}
	return buffer
}

// finder steps through the places in one text where a needle stands.
type finder struct {
	needles       []needle
	text, lowered []byte
	ahead         []int // each needle's next place, kept so that no stretch is searched twice
}

func (f *finder) reset(text []byte) {
	f.text, f.ahead = text, f.ahead[:0]
	for range f.needles {
		f.ahead = append(f.ahead, -1)
	}
	if slices.ContainsFunc(f.needles, func(n needle) bool { return n.anyCase }) {
		f.lowered = lowerASCII(f.lowered, text)
	}
}

// next returns the first place from an offset that may be in a match, or the text's length.
func (f *finder) next(from int) int {
	if f.needles == nil {
		return from
	}
	for i, n := range f.needles {
		if f.ahead[i] >= from {
			continue
		}
		text := f.text
		if n.anyCase {
			text = f.lowered
		}
		f.ahead[i] = len(text)
		if at := bytes.Index(text[from:], n.text); at >= 0 {
			f.ahead[i] = from + at
		}
	}
	return slices.Min(f.ahead)
}
