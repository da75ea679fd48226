package splice

import (
	"fmt"
	"iter"
	"strings"
	"unicode"

	"triad/engine/internal/project/workspace/linediff"
)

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
		if sum += shared[i]; i >= span {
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
