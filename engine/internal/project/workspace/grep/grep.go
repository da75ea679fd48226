// Package grep finds the lines of a text that match a regular expression.
package grep

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

const (
	maxPatternBytes = 4096
	maxShownBytes   = 300 // of one line
)

// Pattern is a compiled expression, with the plain strings of which every match holds one.
type Pattern struct {
	re      *regexp.Regexp
	needles []needle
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
	return &Pattern{re, required(tree)}, nil
}

// Searcher keeps buffers between texts. It is for one goroutine.
type Searcher struct {
	*Pattern
	finder finder
}

// Searcher returns a new searcher for the pattern.
func (p *Pattern) Searcher() *Searcher {
	return &Searcher{p, finder{needles: p.needles}}
}

// Append adds a row "name:line:text" for each matching line, until out is longer than limit. A binary text has none.
func (s *Searcher) Append(out []byte, name string, text []byte, limit int) []byte {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	s.finder.reset(text)
	number, counted := 1, 0
	for from := 0; from < len(text) && len(out) <= limit; {
		at := s.finder.next(from)
		if at == len(text) {
			break
		}
		start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		first := counted == 0
		from = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte("\r"))
		if !s.re.Match(line) {
			continue
		}
		if first && bytes.IndexByte(text, 0) >= 0 {
			break
		}
		number += bytes.Count(text[counted:start], []byte("\n"))
		counted = start
		out = fmt.Appendf(out, "%s:%d:%s\n", name, number, s.excerpt(line))
	}
	return out
}

func (s *Searcher) excerpt(line []byte) []byte {
	if len(line) <= maxShownBytes {
		return bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	start := max(0, s.re.FindIndex(line)[0]-maxShownBytes/3)
	return fmt.Appendf(nil, "…%s…", bytes.ToValidUTF8(line[start:min(len(line), start+maxShownBytes)], nil))
}
