package splice

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"triad/engine/internal/project/workspace/linediff"
)

// maxCandidates bounds the work on a file that repeats itself.
const maxCandidates = 200

// looseMatches finds the runs of whole lines that equal old but for trailing space and one shift of indentation.
func looseMatches(text, old, replacement string) ([]match, error) {
	if strings.TrimSpace(old) == "" {
		return nil, nil
	}
	lines, want := linediff.Split(text), linediff.Split(old)
	bare := bareLines(lines)
	candidates := occurrences(bare, bareLines(want), maxCandidates)
	if len(candidates) == maxCandidates {
		return nil, errors.New("`old` is in the file many times with other white space; add lines that occur only once")
	}
	var matches []match
	line, start, counted := 0, 0, 0
	for _, at := range candidates {
		for next := line + strings.Count(bare[counted:at], "\n"); line < next; line++ {
			start += len(lines[line])
		}
		counted = at
		found := lines[line : line+len(want)]
		if s, uniform := shiftBetween(want, found); uniform {
			matches = append(matches, fit(start, strings.Join(found, ""), old, s.apply(replacement)))
		}
	}
	return matches, nil
}

// fit makes the match end as old does: before or after the last line's newline.
func fit(start int, found, old, replacement string) match {
	switch {
	case !strings.HasSuffix(old, "\n"):
		found = strings.TrimSuffix(found, "\n")
	case !strings.HasSuffix(found, "\n"):
		replacement = strings.TrimSuffix(replacement, "\n")
	}
	return match{start, start + len(found), replacement}
}

// bareLines joins lines without their outer space, so that a search for one result in another finds only whole lines.
func bareLines(lines []string) string {
	var bare strings.Builder
	bare.WriteByte('\n')
	for _, line := range lines {
		bare.WriteString(strings.Trim(line, blank))
		bare.WriteByte('\n')
	}
	return bare.String()
}

const blank = " \t\n"

func isBlank(line string) bool { return strings.Trim(line, blank) == "" }

func indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// shift is indentation that is added to, or removed from, the start of every line.
type shift struct{ add, remove string }

func shiftBetween(from, to []string) (s shift, uniform bool) {
	for i := range from {
		if isBlank(from[i]) {
			continue
		}
		var this shift
		a, b := indent(from[i]), indent(to[i])
		if add, ok := strings.CutSuffix(b, a); ok {
			this.add = add
		} else if remove, ok := strings.CutSuffix(a, b); ok {
			this.remove = remove
		} else {
			return shift{}, false
		}
		if uniform && this != s {
			return shift{}, false
		}
		s, uniform = this, true
	}
	return s, uniform
}

func (s shift) apply(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !isBlank(line) {
			line = s.add + strings.TrimPrefix(line, s.remove)
		}
		out.WriteString(line)
	}
	return out.String()
}

const maxNearestLines = 30

// nearest shows the lines of text that share the most words with old. It only ever advises.
func nearest(text, old string) string {
	lines := linediff.Split(text)
	wanted := map[string]bool{}
	for word := range words(old) {
		wanted[word] = true
	}
	span := len(linediff.Split(old))
	shared := make([]int, len(lines))
	sum, best, bestEnd := 0, 0, 0
	for i, line := range lines {
		for word := range words(line) {
			if wanted[word] {
				shared[i] += len(word)
			}
		}
		sum += shared[i]
		if i >= span {
			sum -= shared[i-span]
		}
		if sum > best {
			best, bestEnd = sum, i+1
		}
	}
	if best == 0 {
		return "Nothing like it is there: read the file again."
	}
	var out strings.Builder
	out.WriteString("The nearest lines are:")
	first := max(0, bestEnd-span-1)
	for i := first; i < min(len(lines), bestEnd+2, first+maxNearestLines); i++ {
		fmt.Fprintf(&out, "\n%d\t%.200s", i+1, strings.TrimSuffix(lines[i], "\n"))
	}
	return out.String()
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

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
