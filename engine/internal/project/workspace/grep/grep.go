// Package grep finds the lines of a text that match a regular expression.
package grep

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

const (
	maxPatternBytes = 4096
	maxShownBytes   = 300 // of one line
	maxContext      = 200
)

// Pattern is a compiled expression, with the plain strings of which every match holds one.
type Pattern struct {
	re      *regexp.Regexp
	needles [][]byte
	// spell gives a text the letter case of the needles.
	spell  func([]byte) []byte
	around Context
}

// Context is how many lines to show on each side of a matching line.
type Context struct{ Before, After int }

// Compile returns an error that tells a model how to mend its pattern.
func Compile(pattern string, around Context) (*Pattern, error) {
	if pattern == "" || len(pattern) > maxPatternBytes {
		return nil, errors.New("the pattern is empty or past the limit of 4096 bytes: give a short regular expression")
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf(`%w; put a backslash before any of ()[]{}.*+?|^$\ that is plain text, `+
			`and use no look-around or back-reference`, err)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	spell := func(text []byte) []byte { return text }
	if ignoresCase(tree) {
		spell = oneCase
	}
	around = Context{min(max(around.Before, 0), maxContext), min(max(around.After, 0), maxContext)}
	return &Pattern{re, required(tree, spell), spell, around}, nil
}

func (p *Pattern) mayMatch(text []byte) bool {
	text = p.spell(text)
	return p.needles == nil || slices.ContainsFunc(p.needles, func(n []byte) bool { return bytes.Contains(text, n) })
}

// Append adds a row "name:line:text" for each matching line and "name-line-text" for each line around one,
// with "--" between passages, until out is longer than limit. A binary text has none.
func (p *Pattern) Append(out []byte, name string, text []byte, limit int) []byte {
	if !p.mayMatch(text) || bytes.IndexByte(text, 0) >= 0 {
		return out
	}
	lines := slices.Collect(bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	shown, trailing := 0, 0 // how many lines are dealt with, and how many more belong to the last match
	show := func(i int, mark rune) {
		if shown > 0 && i > shown && p.around != (Context{}) {
			out = append(out, "--\n"...)
		}
		out = fmt.Appendf(out, "%s%c%d%[2]c%[4]s\n", name, mark, i+1, p.excerpt(lines[i]))
		shown = i + 1
	}
	for i := 0; i < len(lines) && len(out) <= limit; i++ {
		lines[i] = bytes.TrimRight(lines[i], "\r\n")
		if p.mayMatch(lines[i]) && p.re.Match(lines[i]) {
			for before := max(shown, i-p.around.Before); before < i; before++ {
				show(before, '-')
			}
			show(i, ':')
			trailing = p.around.After
		} else if trailing > 0 {
			show(i, '-')
			trailing--
		}
	}
	return out
}

func (p *Pattern) excerpt(line []byte) []byte {
	if len(line) <= maxShownBytes {
		return bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	start := 0
	if match := p.re.FindIndex(line); match != nil {
		start = max(0, match[0]-maxShownBytes/3)
	}
	return fmt.Appendf(nil, "…%s…", bytes.ToValidUTF8(line[start:min(len(line), start+maxShownBytes)], nil))
}
