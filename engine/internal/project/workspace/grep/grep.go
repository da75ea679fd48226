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
)

// Pattern is a compiled expression, with the plain strings of which every match holds one.
type Pattern struct {
	re      *regexp.Regexp
	needles [][]byte
	// spell gives a text the letter case of the needles.
	spell func([]byte) []byte
}

// Compile returns an error that tells a model how to mend its pattern.
func Compile(pattern string) (*Pattern, error) {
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
	return &Pattern{re, required(tree, spell), spell}, nil
}

func (p *Pattern) mayMatch(text []byte) bool {
	text = p.spell(text)
	return p.needles == nil || slices.ContainsFunc(p.needles, func(n []byte) bool { return bytes.Contains(text, n) })
}

// Append adds a row "name:line:text" for each matching line, until out is longer than limit. A binary text has none.
func (p *Pattern) Append(out []byte, name string, text []byte, limit int) []byte {
	if !p.mayMatch(text) || bytes.IndexByte(text, 0) >= 0 {
		return out
	}
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		number++
		line = bytes.TrimRight(line, "\r\n")
		if len(out) <= limit && p.mayMatch(line) && p.re.Match(line) {
			out = fmt.Appendf(out, "%s:%d:%s\n", name, number, p.excerpt(line))
		}
	}
	return out
}

func (p *Pattern) excerpt(line []byte) []byte {
	if len(line) <= maxShownBytes {
		return bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	start := max(0, p.re.FindIndex(line)[0]-maxShownBytes/3)
	return fmt.Appendf(nil, "…%s…", bytes.ToValidUTF8(line[start:min(len(line), start+maxShownBytes)], nil))
}
