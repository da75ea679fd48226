package show

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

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
