// Package splice changes part of a text as a model asks, forgiving white space but never guessing.
package splice

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

// maxListed is how many places of an ambiguous edit are named.
const maxListed = 10

// match is a place in a text with LF endings, and what goes there.
type match struct {
	start, end  int
	replacement string
}

// Replace puts replacement in the one place of text that matches old: exactly or, failing that, with
// differences only in trailing space and indentation. Line endings never count, and text keeps its own.
func Replace(text, old, replacement string) (string, error) {
	if old == "" {
		return "", errors.New("`old` is empty; give the text to replace, or use write for the whole file")
	}
	plain := toLF(text)
	old, replacement = toLF(old), toLF(replacement)
	matches, err := find(plain, old, replacement)
	if err != nil {
		return "", err
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("`old` was not found; copy it from the file exactly, without line numbers. %s",
			nearest(plain, old))
	case 1:
		start, end := rawOffset(text, matches[0].start), rawOffset(text, matches[0].end)
		return text[:start] + keepEndings(text[start:end], matches[0].replacement, text) + text[end:], nil
	}
	return "", ambiguous(plain, matches)
}

// Count returns how often old occurs in text exactly, but for line endings.
func Count(text, old string) int { return strings.Count(toLF(text), toLF(old)) }

// ReplaceAll replaces each of those places, and keeps the text's line endings.
func ReplaceAll(text, old, replacement string) string {
	return keepEndings(text, strings.ReplaceAll(toLF(text), toLF(old), toLF(replacement)), text)
}

// find tries the ways to match old, from the strictest on.
func find(text, old, replacement string) ([]match, error) {
	for _, way := range []func(text, old, replacement string) ([]match, error){exactMatches, looseMatches} {
		matches, err := way(text, old, replacement)
		if len(matches) == 1 && !strings.Contains(old, "\t") {
			return way(text, old, keepTabs(text, matches[0].start, replacement))
		}
		if len(matches) > 0 || err != nil {
			return matches, err
		}
	}
	return reindentedMatches(text, old, replacement)
}

func exactMatches(text, old, replacement string) (matches []match, _ error) {
	for _, at := range occurrences(text, old, maxListed) {
		matches = append(matches, match{at, at + len(old), replacement})
	}
	return matches, nil
}

// occurrences returns the first places of sub in text, overlapping ones included.
func occurrences(text, sub string, limit int) []int {
	var found []int
	for from := 0; len(found) < limit; {
		at := strings.Index(text[from:], sub)
		if at < 0 {
			break
		}
		found = append(found, from+at)
		from += at + 1
	}
	return found
}

func ambiguous(text string, matches []match) error {
	var lines []string
	for _, m := range matches[:min(len(matches), maxListed)] {
		lines = append(lines, strconv.Itoa(1+strings.Count(text[:m.start], "\n")))
	}
	return fmt.Errorf("`old` matches more than once, at lines %s; add the lines around it until it matches one place",
		strings.Join(lines, ", "))
}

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
