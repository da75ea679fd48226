package inspect

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// file is a text in lines, with its code, comments and literals told apart.
type file struct {
	language *language
	lines    []line
}

// line is one line. raw, code and plain have the same length, so an offset holds for all three.
type line struct {
	raw      string
	code     string // with comments and the insides of strings blanked
	plain    string // with only comments blanked
	comment  string
	literals []literal // those that start on this line
	parent   int       // the line that opens the block around this one, or -1
	end      int       // the index after the last line of the block that this line opens
	test     bool      // the line is part of a test
}

// literal is a number or a string. A string's value starts with a quotation mark, and a number's is
// written in one way, so that 1_204, 0x4B4 and 1204.0 are equal.
type literal struct {
	value      string
	start, end int // offsets in the line
}

// lexer blanks parts of two copies of a text while it walks it once.
type lexer struct {
	*language
	text        string
	code, plain []byte
	lines       []line
	row, rowAt  int  // the current line, and its offset in text
	last        byte // the last byte of code that was not a space
}

func lex(l *language, text string) *file {
	text = strings.TrimPrefix(text, "\ufeff")
	lines := make([]line, strings.Count(text, "\n")+1)
	x := lexer{language: l, text: text, code: []byte(text), plain: []byte(text), lines: lines}
	for at := 0; at < len(text); {
		end := min(x.token(at), len(text))
		if n := strings.Count(text[at:end], "\n"); n > 0 {
			x.row, x.rowAt = x.row+n, at+strings.LastIndexByte(text[at:end], '\n')+1
		}
		at = end
	}
	code := string(x.code)
	plain := string(x.plain)
	at := 0
	for i, raw := range strings.Split(text, "\n") {
		end := at + len(strings.TrimSuffix(raw, "\r"))
		x.lines[i].raw, x.lines[i].code, x.lines[i].plain = text[at:end], code[at:end], plain[at:end]
		at += len(raw) + 1
	}
	f := &file{language: l, lines: x.lines}
	f.nest()
	return f
}

// token reads what starts at an offset, and returns its end.
func (x *lexer) token(at int) int {
	rest := x.text[at:]
	c := rest[0]
	switch {
	case c <= ' ':
		return at + 1
	case strings.HasPrefix(rest, x.comment):
		return x.skipComment(at, at+lengthTo(rest, "\n"))
	case x.blocks && strings.HasPrefix(rest, "/*"):
		return x.skipComment(at, min(at+lengthTo(rest[2:], "*/")+4, len(x.text)))
	}
	before := x.last
	x.last = c
	for _, q := range x.quotes {
		if strings.HasPrefix(rest, q.open) && !x.isLifetime(rest) {
			return x.readString(at, q, before)
		}
	}
	switch {
	case c == '\\':
		return at + 2
	case c >= '0' && c <= '9':
		return x.readNumber(at, before)
	}
	return at + max(1, wordLength(rest))
}

func lengthTo(text, end string) int {
	before, _, _ := strings.Cut(text, end)
	return len(before)
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= utf8.RuneSelf
}

func wordLength(text string) int {
	n := 0
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}

// isLifetime tells Rust's 'a from the character 'a'.
func (x *lexer) isLifetime(rest string) bool {
	if x.name != "rust" || rest[0] != '\'' {
		return false
	}
	r, size := utf8.DecodeRuneInString(rest[1:])
	return r != '\\' && !strings.HasPrefix(rest[1+size:], "'")
}

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

func (x *lexer) skipComment(at, end int) int {
	blank(x.code[at:end])
	blank(x.plain[at:end])
	for i, part := range strings.Split(x.text[at:end], "\n") {
		x.lines[x.row+i].comment = part
	}
	return end
}

// readString reads a string. before is the byte of code in front of it.
func (x *lexer) readString(at int, q quote, before byte) int {
	start := at + len(q.open)
	end := start
	for end < len(x.text) && !strings.HasPrefix(x.text[end:], q.close) {
		if x.text[end] == '\n' && !q.multiline {
			return start // a lone quotation mark, as in a regular expression
		}
		if x.text[end] == '\\' && !q.raw {
			end++
		}
		end++
	}
	end = min(end, len(x.text))
	after := min(end+len(q.close), len(x.text))
	if x.name == "python" && q.multiline && (before == ':' || before == 0) {
		return x.skipComment(at, after) // a docstring
	}
	blank(x.code[start:end])
	x.add(`"`+strings.ReplaceAll(x.text[start:end], `\`, ""), at, after)
	return after
}

func (x *lexer) readNumber(at int, before byte) int {
	end := at + wordLength(x.text[at:])
	if end+1 < len(x.text) && x.text[end] == '.' && x.text[end+1] >= '0' && x.text[end+1] <= '9' {
		end += 1 + wordLength(x.text[end+1:])
	}
	value, ok := numberValue(x.text[at:end])
	if !ok {
		return end
	}
	if before == '-' && x.text[at-1] == '-' && (at < 2 || !isWordByte(x.text[at-2]) && x.text[at-2] != ')') {
		value, at = "-"+value, at-1
	}
	x.add(value, at, end)
	return end
}

var numberSuffix = re(`(?:[iuf](?:8|16|32|64|128|size)|[nlLuUfFdD]+)$`)

func numberValue(text string) (string, bool) {
	text = strings.ReplaceAll(text, "_", "")
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return strconv.FormatUint(n, 10), true
	}
	n, err := strconv.ParseFloat(numberSuffix().ReplaceAllString(text, ""), 64)
	return strconv.FormatFloat(n, 'f', -1, 64), err == nil
}

func (x *lexer) add(value string, start, end int) {
	end = start + lengthTo(x.text[start:end], "\n")
	if x.text[end-1] == '\r' {
		end--
	}
	x.lines[x.row].literals = append(x.lines[x.row].literals, literal{value, start - x.rowAt, end - x.rowAt})
}

// nest finds each line's block from its indentation, which serves every language alike. A line that
// only closes a bracket, or opens one under a heading, belongs to the block above it.
func (f *file) nest() {
	type opener struct{ index, indent int }
	var open []opener
	last := 0
	closeFrom := func(indent int) {
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			f.lines[open[len(open)-1].index].end = last + 1
			open = open[:len(open)-1]
		}
	}
	for i := range f.lines {
		l := &f.lines[i]
		l.parent, l.end = -1, i+1
		code := strings.TrimLeft(l.code, " \t")
		if code == "" {
			continue
		}
		indent := len(l.code) - len(code)
		closes := strings.IndexByte(")]}", code[0]) >= 0
		continues := closes || code == "{" || code == "where" || code == `"""` || code[0] == '`'
		if !continues {
			closeFrom(indent)
		} else if strings.IndexByte(")]}", code[0]) >= 0 {
			closeFrom(indent + 1)
		}
		if len(open) > 0 {
			l.parent = open[len(open)-1].index
		}
		if !continues {
			open = append(open, opener{i, indent})
		}
		last = i
	}
	closeFrom(0)
}

// codeOf joins the code of some lines.
func codeOf(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.code + "\n")
	}
	return text.String()
}

// has reports whether a pattern matches any line outside comments and tests.
func (f *file) has(p pattern) bool {
	for _, l := range f.lines {
		if !l.test && p.in(l.plain) {
			return true
		}
	}
	return false
}
