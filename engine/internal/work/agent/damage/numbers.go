package damage

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// lineNumber matches what read, or another agent's reader, puts before a line. An empty line may have lost its tab.
var lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(\d+)(?:(\t|→)|\r?(\n|$))`) })

var errNumbered = errors.New("its lines start with the numbers that read shows, which are not part of the file: send the whole text without them")

// numbering describes a text whose first line starts with a number and a tab.
type numbering struct {
	// bare is the text without its numbers.
	bare  string
	first int
	// complete says that no line lacks a number.
	complete bool
}

// numberingOf reports whether the first line of a text is numbered, and most others too.
func numberingOf(text string) (n numbering, ok bool) {
	var bare strings.Builder
	numbered, others, tabs := 0, 0, 0
	for line := range strings.Lines(text) {
		switch found := lineNumber().FindStringSubmatch(line); {
		case found != nil:
			if numbered++; numbered == 1 {
				n.first, _ = strconv.Atoi(found[1]) // a number too long for an int is no line's
			}
			line, tabs = line[len(found[0]):]+found[3], tabs+len(found[2])
		case strings.TrimSpace(line) == "":
		case numbered == 0:
			return n, false
		default:
			others++
		}
		bare.WriteString(line)
	}
	n.bare, n.complete = bare.String(), others == 0
	return n, tabs > 0 && numbered > others
}

func sharesALine(a, b string) bool {
	lines := LineCounts(a)
	return surplus(lines, LineCounts(b)) < surplus(lines, nil)
}

// withoutNumbers strips the numbers from a whole file, and refuses what may be only a part of one.
func withoutNumbers(name, old, text string) (string, error) {
	n, numbered := numberingOf(text)
	if !numbered {
		return text, nil
	}
	_, wasNumbered := numberingOf(old)
	switch {
	case wasNumbered || isData(name) && !sharesALine(n.bare, old):
		return text, nil
	case isData(name) || !n.complete || n.first != 1 || surplus(LineCounts(n.bare), nil) < surplus(LineCounts(old), nil):
		return "", errNumbered
	}
	return n.bare, nil
}

// Passages returns the two texts of an edit without the line numbers that were copied into them.
func Passages(file, old, replacement string) (string, string) {
	put, putIsNumbered := numberingOf(replacement)
	if _, fileIsNumbered := numberingOf(file); fileIsNumbered {
		return old, replacement
	}
	at := strings.Index(file, old)
	if find, numbered := numberingOf(old); numbered {
		if at >= 0 || !find.complete || !sharesALine(find.bare, file) {
			return old, replacement
		}
		if old = find.bare; putIsNumbered {
			replacement = put.bare
		}
		return old, replacement
	}
	startsThere := at >= 0 && put.first == 1+strings.Count(file[:at], "\n")
	if putIsNumbered && (startsThere || sharesALine(put.bare, old)) {
		// The numbered text holds whole lines, so it brings the first one's indentation along.
		if margin := file[strings.LastIndexByte(file[:max(at, 0)], '\n')+1 : max(at, 0)]; strings.HasPrefix(put.bare, margin) {
			return old, put.bare[len(margin):]
		}
		return old, put.bare
	}
	return old, replacement
}
