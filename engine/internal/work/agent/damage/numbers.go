package damage

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// lineNumber matches what read, or another agent's reader, puts before a line. An empty line may have lost its tab.
var lineNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(?:L|[\w./-]+\.\w+:)?(\d+)(?:(\t|→| ?[|│] ?|: ?)|\r?(\n|$))`)
})

var errNumbered = errors.New("its lines start with the numbers that read shows, which are not part of the file: " +
	"send the whole text without them")

// numbering describes a text whose first line starts with a number and a tab.
type numbering struct {
	// bare is the text without its numbers.
	bare  string
	first int
	// complete says that no line lacks a number.
	complete bool
	// doubtful says that the numbers end in a colon or a bar, as the keys of a table do too.
	doubtful bool
}

// numberingOf reports whether the first line of a text is numbered, and most others too.
func numberingOf(text string) (n numbering, ok bool) {
	var bare strings.Builder
	numbered, others, tabs := 0, 0, 0
	for line := range strings.Lines(text) {
		switch found := lineNumber().FindStringSubmatch(line); {
		case found != nil:
			number, _ := strconv.Atoi(found[1]) // a number too long for an int is no line's
			if numbered == 0 {
				n.first, n.doubtful = number, strings.ContainsAny(found[2], ":|")
			}
			if n.doubtful && number < n.first+numbered {
				return n, false
			}
			numbered++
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
	case wasNumbered || (n.doubtful || isData(name)) && !sharesALine(n.bare, old):
		return text, nil
	case n.doubtful && isData(name):
		return text, nil
	case isData(name) || n.doubtful || !n.complete || n.first != 1 || len(FilledLines(n.bare)) < len(FilledLines(old)):
		return "", errNumbered
	}
	return n.bare, nil
}

// Passages returns the two texts of an edit without the line numbers that were copied into them. It
// refuses numbers that may or may not be meant.
func Passages(name, file, old, replacement string) (string, string, error) {
	put, putIsNumbered := numberingOf(replacement)
	if _, fileIsNumbered := numberingOf(file); fileIsNumbered {
		return old, replacement, nil
	}
	at := strings.Index(file, old)
	if find, numbered := numberingOf(old); numbered {
		if at >= 0 || !find.complete || !sharesALine(find.bare, file) {
			return old, replacement, nil
		}
		if putIsNumbered {
			replacement = put.bare
		}
		return find.bare, replacement, nil
	}
	if !putIsNumbered {
		return old, replacement, nil
	}
	before := file[:max(at, 0)]
	startsThere := at >= 0 && put.first == 1+strings.Count(before, "\n")
	copied := startsThere || sharesALine(put.bare, old)
	switch {
	case copied && !put.doubtful:
		// The numbered text holds whole lines, so it brings the first one's indentation along.
		margin := before[strings.LastIndexByte(before, '\n')+1:]
		return old, strings.TrimPrefix(put.bare, margin), nil
	case put.doubtful && (startsThere || copied && put.first > 1), !put.doubtful && put.first > 1 && !isData(name):
		return "", "", errors.New("`new` starts with line numbers, which are not part of the file: " +
			"send it without them. If they are meant, begin `old` and `new` a line earlier")
	}
	return old, replacement, nil
}
