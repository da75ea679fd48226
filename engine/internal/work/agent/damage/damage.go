// Package damage recognises text that a model did not mean to end up in a file as it stands: a remark
// in place of what it did not copy, the line numbers that read shows, line breaks spelt out, and a fence
// or a patch in place of the text, and a data file that no longer parses.
// Each rule looks at the old file too, so that a file which really holds
// such text can be written.
package damage

import (
	"path"
	"slices"
	"strings"
)

// dataEndings are those of files in which numbered lines and backslashes are ordinary.
var dataEndings = []string{
	"", ".txt", ".tsv", ".tab", ".csv", ".dat", ".log", ".in", ".out", ".golden",
	".snap", ".expected", ".tex", ".sed",
}

func isData(name string) bool { return slices.Contains(dataEndings, strings.ToLower(path.Ext(name))) }

// Written returns the text to write over old, mended where the meaning is plain. Its error is advice
// for the model. old is empty for a new file.
func Written(name, old, text string) (string, error) {
	if err := wrapped(name, old, text); err != nil {
		return "", err
	}
	text, err := withoutNumbers(name, old, text)
	if err != nil {
		return "", err
	}
	return text, changed(name, old, text, text)
}

// Edited looks at a file before and after the model's passage took the place of old.
func Edited(name, before, after, old, passage string) error {
	if err := wrappedPassage(name, before, old, passage); err != nil {
		return err
	}
	return changed(name, before, after, passage)
}

// IsGenerated reports whether a comment near the top says that a program wrote the file, and that nobody else should.
func IsGenerated(name, text string) bool {
	const headerBytes = 2000 // a licence may come first
	openers := []string{"//", "/*", "*", "#", "--", ";", "%", "<!--", `"""`}
	if quotes(name) {
		openers = []string{"<!--"} // the others start its headings and lists
	}
	var comments string
	others := 0
	for line := range strings.Lines(strings.ToLower(text[:min(len(text), headerBytes)])) {
		line = strings.Trim(line, "\uFEFF \t\r\n")
		inBlock := strings.Count(comments, "/*") > strings.Count(comments, "*/") ||
			strings.Count(comments, "<!--") > strings.Count(comments, "-->")
		opens := slices.ContainsFunc(openers, func(opener string) bool { return strings.HasPrefix(line, opener) })
		if inBlock || opens {
			comments += " " + line
		} else if line != "" {
			others++
		}
		if others > 1 { // one line, such as <?php, may come before the header
			break
		}
	}
	forbids := strings.Contains(comments, "do not edit") || strings.Contains(comments, "do not modify")
	return forbids && strings.Contains(comments, "generated") || strings.Contains(comments, " @generated")
}

func changed(name, before, after, passage string) error {
	if err := speltBreaks(name, before, after, passage); err != nil {
		return err
	}
	if err := elided(name, before, after); err != nil {
		return err
	}
	return StillParses(name, before, after)
}

// LineCounts counts each line that is not blank, without its outer space.
func LineCounts(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[strings.TrimSpace(line)]++
	}
	delete(counts, "")
	return counts
}

// surplus is how many of the lines in a have no partner in b.
func surplus(a, b map[string]int) (lines int) {
	for line, count := range a {
		lines += max(0, count-b[line])
	}
	return lines
}
