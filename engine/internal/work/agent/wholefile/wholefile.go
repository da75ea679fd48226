// Package wholefile reads the answer of a model that was asked for whole files in fenced blocks. It
// is forgiving about form, and strict about substance: what may be only a part of a file is no file.
package wholefile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent/damage"
)

const (
	maxOutside = 8
	// From this many lines on, a much shorter block without a path is taken for an excerpt.
	longFileLines = 20
)

// File is a text under its path.
type File struct {
	Path, Text string
	// IsNew marks a shown file that does not exist yet.
	IsNew bool
}

// Fenced returns the text in a fence that is longer than any inside it.
func (f File) Fenced() string {
	fence, text := prompt.FenceFor(f.Text), f.Text
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return fence + language(f.Path) + "\n" + text + fence
}

func language(name string) string {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	switch {
	case extension == "py":
		return "python"
	case strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz0123456789") != "":
		return ""
	}
	return extension
}

// Answer is what a reply holds.
type Answer struct {
	// Files are whole new texts for some of the shown files.
	Files []File
	// Problems say why other shown files, which the reply meant to change, are not among them.
	Problems []string
	// Outside are the first few paths that the reply wrote and was not shown.
	Outside []string
	// Prose is the reply without its files.
	Prose string
}

// candidate is a block that may be a file's new text.
type candidate struct {
	text string
	// named says that it stood under the file's path, and was not matched to the file by a guess.
	named bool
}

// Read finds the new texts of the shown files in a reply. A block without a path for which isProse
// is true is never taken for a file.
func Read(reply string, shown []File, isProse func(block string) bool) Answer {
	blocks, prose, closed := split(reply, shown)
	if !closed {
		// Fences pair up, so where one is missing no block's end can be trusted.
		return Answer{Problems: []string{"a code block was not closed"}, Prose: strings.TrimSpace(reply)}
	}
	var answer Answer
	candidates := make([][]candidate, len(shown))
	for _, b := range blocks {
		switch {
		case b.outside != "":
			if len(answer.Outside) < maxOutside && !slices.Contains(answer.Outside, b.outside) {
				answer.Outside = append(answer.Outside, b.outside)
			}
		case b.file == noFile || !b.named && (isTranscript(b.language, shown[b.file].Path) || isProse(b.text)):
			prose = append(prose, b.text)
		default:
			candidates[b.file] = append(candidates[b.file], candidate{b.text, b.named})
		}
	}
	for i, old := range shown {
		if len(candidates[i]) == 0 {
			continue
		}
		if text, problem := choose(candidates[i], old); problem != "" {
			answer.Problems = append(answer.Problems, old.Path+" "+problem)
		} else {
			answer.Files = append(answer.Files, File{Path: old.Path, Text: text})
		}
	}
	answer.Prose = strings.TrimSpace(strings.Join(prose, "\n"))
	return answer
}

// HasCode reports whether a reply has a block, closed or not, that is neither a transcript nor prose.
func HasCode(reply string, isProse func(block string) bool) bool {
	blocks, _, closed := split(reply, nil)
	return !closed || slices.ContainsFunc(blocks, func(b block) bool {
		return strings.TrimSpace(b.text) != "" && !isTranscript(b.language, "any.code") && !isProse(b.text)
	})
}

// isTranscript reports whether a block's language marks it as a command or its output, and not as this file.
func isTranscript(blockLanguage, name string) bool {
	switch blockLanguage {
	case "console", "output", "terminal", "shell-session":
		return true
	case "sh", "bash", "shell", "zsh":
		return !slices.Contains([]string{"", "sh", "bash", "zsh"}, language(name))
	case "text", "txt", "plaintext":
		return !slices.Contains([]string{"", "txt", "md", "rst", "csv", "cfg", "ini"}, language(name))
	}
	return false
}

// choose picks a file's new text among the blocks that may be it, or says why none will do.
func choose(candidates []candidate, old File) (text, problem string) {
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.named && !same(c.text, old.Text) }) {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !c.named })
	}
	// Models like to show the old file before the new one, and to say things twice.
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return same(c.text, old.Text) })
	candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return same(a.text, b.text) })
	if len(candidates) == 0 {
		return old.Text, ""
	}
	oldLines := damage.LineCounts(old.Text)
	best, kept := candidates[0], 0
	for _, c := range candidates {
		if n := countShared(c.text, oldLines); n > kept || n == kept && n > 0 {
			best, kept = c, n
		}
	}
	switch {
	case len(candidates) > 1 && (kept == 0 || isExcerpt(best.text, oldLines, 2)):
		return "", fmt.Sprintf("came in %d blocks, not in one", len(candidates))
	case !best.named && isExcerpt(best.text, oldLines, 3):
		return "", "came as an excerpt"
	}
	return best.text, flaw(best.text, old, oldLines)
}

// isExcerpt reports whether text is less than one part in so many of a long file.
func isExcerpt(text string, oldLines map[string]int, parts int) bool {
	return len(oldLines) >= longFileLines && len(damage.LineCounts(text))*parts < len(oldLines)
}

func same(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

func countShared(text string, oldLines map[string]int) (n int) {
	for line := range damage.LineCounts(text) {
		if oldLines[line] > 0 {
			n++
		}
	}
	return n
}

// flaw says why text is not a whole file, or returns "". A line that the old file has is never a flaw.
func flaw(text string, old File, oldLines map[string]int) string {
	if strings.TrimSpace(text) == "" {
		return "came back empty"
	}
	isPatch := language(old.Path) == "diff" || language(old.Path) == "patch"
	lostLines := countShared(text, oldLines) < len(oldLines)
	first := true
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case line == "":
			continue
		case oldLines[line] > 0:
		case !isPatch && (line == "<<<<<<< SEARCH" || first && startsPatch(line)):
			return "came as a diff, not whole"
		case damage.IsElision(line), lostLines && damage.IsEllipsis(line):
			return fmt.Sprintf("leaves a part out, at %.80q", line)
		}
		first = false
	}
	return ""
}

func startsPatch(line string) bool {
	return strings.HasPrefix(line, "diff --git ") || strings.HasPrefix(line, "@@ ") ||
		strings.HasPrefix(line, "--- ") && strings.ContainsAny(line, "./") && len(strings.Fields(line)) == 2
}
