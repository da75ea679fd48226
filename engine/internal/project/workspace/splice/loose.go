package splice

import (
	"errors"
	"strings"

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
		} else if this.remove, ok = strings.CutSuffix(a, b); !ok {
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
