// Package show lays results out for a terminal, and keeps the text in them from driving it.
package show

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
)

// drivesTerminal reports the characters that start a control sequence, move the cursor or reorder a line.
func drivesTerminal(r rune) bool {
	reorders := r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
	return reorders || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// Safe spells out each such character. The spelling is JSON's, so JSON keeps its meaning.
func Safe(text string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if drivesTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Line is Safe for a text that must stay on its line.
func Line(text string) string { return Safe(strings.Join(strings.Fields(text), " ")) }

// JSON writes a value on one line.
func JSON(out io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(out, Safe(text.String()))
	return err
}

// Progress returns a function that writes each line of a run's progress after the time since now.
func Progress(out io.Writer) func(string) {
	started := time.Now()
	return func(line string) { fmt.Fprintf(out, "%6.1fs  %s\n", time.Since(started).Seconds(), Line(line)) }
}
