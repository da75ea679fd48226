package splice

import (
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

// Rewrite returns replacement with the line endings of text.
func Rewrite(text, replacement string) string {
	if !strings.Contains(text, "\n") {
		return replacement
	}
	return keepEndings(text, toLF(replacement), text)
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// keepEndings gives the LF lines of replacement the endings that they had in old. New lines get the file's commonest.
func keepEndings(old, replacement, file string) string {
	crlf, all := strings.Count(file, "\r\n"), strings.Count(file, "\n")
	if crlf == 0 {
		return replacement
	}
	ending := "\n"
	if 2*crlf >= all {
		ending = "\r\n"
	}
	raw, lines := linediff.Split(old), linediff.Split(replacement)
	var out []string
	at := 0
	for _, c := range linediff.Changes(linediff.Split(toLF(old)), lines) {
		out = append(out, raw[at:c.Start]...)
		out = append(out, strings.ReplaceAll(strings.Join(lines[c.ReplStart:c.ReplEnd], ""), "\n", ending))
		at = c.End
	}
	return strings.Join(append(out, raw[at:]...), "")
}

// rawOffset maps an offset in toLF(text) to text.
func rawOffset(text string, offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
