package linediff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// longLine is more than anyone writes by hand, so a longer line is minified code or data.
	longLine = 4000
	// keptAround is how much of such a line stays on each side of a change.
	keptAround = 500
)

// Shorten cuts the very long lines of a diff down to the places where they change, so that a model can
// read it. All that the diff adds is kept, and so is the number of lines. The result is no longer a patch.
func Shorten(diff string) string {
	lines := Split(diff)
	if !slices.ContainsFunc(lines, isLong) {
		return diff
	}
	var short strings.Builder
	for len(lines) > 0 {
		removed, rest := takeMarked(lines, "-")
		added, rest := takeMarked(rest, "+")
		if len(rest) == len(lines) {
			short.WriteString(elide(lines[0]))
			lines = lines[1:]
			continue
		}
		if slices.ContainsFunc(removed, isLong) {
			before, after := aroundChanges(statements(removed), statements(added))
			replaceTexts(removed, before)
			replaceTexts(added, after)
		}
		short.WriteString(strings.Join(lines[:len(lines)-len(rest)], ""))
		lines = rest
	}
	return short.String()
}

func isLong(line string) bool { return len(line) > longLine }

// takeMarked takes the leading lines that have a mark, and git's remark on a missing newline among them.
func takeMarked(lines []string, mark string) (taken, rest []string) {
	n := 0
	for n < len(lines) && (strings.HasPrefix(lines[n], mark) || n > 0 && strings.HasPrefix(lines[n], `\`)) {
		n++
	}
	return lines[:n], lines[n:]
}

// replaceTexts gives the marked lines the lines of a text, in order.
func replaceTexts(marked []string, text string) {
	texts := Split(text)
	for i, line := range marked {
		if line[0] != '\\' && len(texts) > 0 {
			marked[i], texts = line[:1]+texts[0], texts[1:]
		}
	}
}

// aroundChanges joins each side's statements again, and elides what both sides share.
func aroundChanges(a, b []string) (before, after string) {
	var oldSide, newSide strings.Builder
	shared, at := "", 0
	for _, change := range Changes(a, b) {
		gone := strings.Join(a[change.Start:change.End], "")
		come := strings.Join(b[change.ReplStart:change.ReplEnd], "")
		head, tail := commonEnds(gone, come)
		shared = elide(shared + strings.Join(a[at:change.Start], "") + gone[:head])
		oldSide.WriteString(shared + elide(gone[head:len(gone)-tail]))
		newSide.WriteString(shared + come[head:len(come)-tail])
		shared, at = gone[len(gone)-tail:], change.End
	}
	shared = elide(shared + strings.Join(a[at:], ""))
	return oldSide.String() + shared, newSide.String() + shared
}

// statements cuts the text of marked lines after each character that ends a part of minified code.
func statements(marked []string) (parts []string) {
	for _, line := range marked {
		if line[0] == '\\' {
			continue
		}
		line = line[1:]
		for line != "" {
			end := strings.IndexAny(line, ";,}>") + 1
			if end == 0 {
				end = len(line)
			}
			parts = append(parts, line[:end])
			line = line[end:]
		}
	}
	return parts
}

// commonEnds counts the bytes that two texts share at their start, and then at their end.
func commonEnds(a, b string) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// elide leaves out the middle of each long line.
func elide(text string) string {
	var short strings.Builder
	for line := range strings.Lines(text) {
		if !isLong(line) {
			short.WriteString(line)
			continue
		}
		from, to := runeStart(line, keptAround), runeStart(line, len(line)-keptAround)
		fmt.Fprintf(&short, "%s[… %d bytes left out …]%s", line[:from], to-from, line[to:])
	}
	return short.String()
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
