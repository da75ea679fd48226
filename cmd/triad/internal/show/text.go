package show

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"triad/adapters"
	"triad/engine/api"
)

// Table lines cells up in columns. No cell may hold a tab or a line break; see Line.
func Table(rows [][]string) string {
	var aligned, text strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a Builder takes every write
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

// Cost never shows an unknown amount as zero.
func Cost(cost api.Cost) string {
	if cost.Amount == nil {
		return "unknown"
	}
	text := cost.Amount.String() + " " + cost.Currency
	if cost.EstimatedCalls > 0 {
		text = "~" + text
	}
	if cost.UnknownCalls > 0 {
		text += " + unknown"
	}
	return text
}

func tokens(usage adapters.Usage) string { return fmt.Sprintf("%d+%d", usage.Prompt(), usage.Output) }

func duration(ms int64) string {
	elapsed := time.Duration(ms) * time.Millisecond
	if elapsed > time.Second {
		elapsed = elapsed.Round(100 * time.Millisecond)
	}
	return elapsed.String()
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func section(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n" + title + ":\n  " + strings.Join(items, "\n  ") + "\n"
}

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
