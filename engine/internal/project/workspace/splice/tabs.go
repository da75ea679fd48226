package splice

import (
	"slices"
	"strings"
)

// tabWidths are the numbers of spaces that a model may write for a tab, the likeliest first.
var tabWidths = []int{4, 2, 3, 8}

// reindentedMatches finds old where it has spaces for the file's tabs, or the reverse, and gives
// replacement the file's kind too.
func reindentedMatches(text, old, replacement string) ([]match, error) {
	for _, convert := range []func(string, int) string{toTabs, toSpaces} {
		for _, width := range widthsFor(old + "\n" + replacement) {
			want, put := convert(old, width), convert(replacement, width)
			if want == old {
				continue
			}
			matches, err := looseMatches(text, want, put)
			if len(matches) == 0 && err == nil && indent(want) == "" {
				matches, err = exactMatches(text, want, put) // old starts inside a line
			}
			if len(matches) > 0 || err != nil {
				return matches, err
			}
		}
	}
	return nil, nil
}

// keepTabs indents replacement with tabs where old, which was found as it is, gave no sign of them:
// the file has only tabs, and replacement only spaces. Spaces that may be inside a string stay.
func keepTabs(text string, at int, replacement string) string {
	line := text[strings.LastIndexByte(text[:at], '\n')+1:]
	mayQuote := slices.ContainsFunc([]string{"`", `"""`, "'''", "<<"}, func(mark string) bool {
		return strings.Contains(replacement, mark)
	})
	if mayQuote || !strings.HasPrefix(line, "\t") || strings.Contains(text, "\n  ") ||
		strings.Contains("\n"+replacement, "\n\t") {
		return replacement
	}
	return toTabs(replacement, widthsFor(replacement)[0])
}

// widthsFor puts first the widths that divide every indentation of a text.
func widthsFor(text string) []int {
	var even, uneven []int
	for _, width := range tabWidths {
		if strings.Contains("\n"+strings.ReplaceAll(toTabs(text, width), "\t", ""), "\n ") {
			uneven = append(uneven, width)
		} else {
			even = append(even, width)
		}
	}
	return append(even, uneven...)
}

func toTabs(text string, width int) string { return reindent(text, strings.Repeat(" ", width), "\t") }

func toSpaces(text string, width int) string { return reindent(text, "\t", strings.Repeat(" ", width)) }

// reindent replaces each from at the start of a line.
func reindent(text, from, to string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		for ; strings.HasPrefix(line, from); line = line[len(from):] {
			out.WriteString(to)
		}
		out.WriteString(line)
	}
	return out.String()
}
