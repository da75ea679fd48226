package damage

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"
)

var (
	// harmless matches where a backslash and an n are meant: in a closed string, after another backslash,
	// in a pattern, and as a word in a sentence. It takes the other escapes too, so that \" opens no string.
	harmless = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\[^n]|"(?:\\.|[^"\\])*"|\B'(?:\\.|[^'\\])*'|\b[bfr]'(?:\\.|[^'\\])*'|` +
			"`[^`]*`" + `|\\n(?:[\]+?|]|/[^/*])| \\n(?:[.,;]| \S|$)`)
	})
	// plainBreak matches a spelt-out break that indentation or the line's end gives away.
	plainBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\n(?:  |\t|$)`) })
)

// speltBreaks refuses a passage of one line that stands for several.
func speltBreaks(name, before, after, passage string) error {
	if strings.Contains(strings.TrimSpace(passage), "\n") || !strings.Contains(passage, `\n`) {
		return nil
	}
	hadLines := strings.Contains(strings.TrimSpace(before), "\n")
	// A file that was encoded twice is one string, inside which the breaks would pass for meant.
	var decoded string
	quoted := hadLines && !isData(name) &&
		json.Unmarshal([]byte(after), &decoded) == nil && sharesALine(decoded, before)
	if !quoted && (!hadLines && (isData(name) || breakSigns(before) > 0) || breakSigns(after)-breakSigns(before) < 2) {
		return nil
	}
	return errors.New(`the text is one line, with \n spelt out as a backslash and an n: send real line breaks`)
}

// breakSigns weighs the signs of spelt-out breaks in a text. Two are enough.
func breakSigns(text string) (signs int) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, `\n`) {
			line = harmless().ReplaceAllString(strings.TrimSpace(line), "\t")
			signs += strings.Count(line, `\n`) + len(plainBreak().FindAllStringIndex(line, -1))
		}
	}
	return signs
}
