package show

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Board returns a function that shows a run's progress on a terminal as a row for each task, which it redraws
// in place. A line that begins with a task's id and a colon goes to that row, and any other to the last one.
func Board(out io.Writer, ids []string) func(string) {
	const upBy, noWrap, wrap, clearLine = "\x1b[%dA\r", "\x1b[?7l", "\x1b[?7h", "\x1b[K"
	started := time.Now()
	drawn := false
	var rows [][]string
	for _, id := range ids {
		rows = append(rows, []string{"", Line(id), "waiting"})
	}
	rows = append(rows, []string{"", "", ""})
	return func(line string) {
		row := rows[len(ids)]
		if i := slices.IndexFunc(ids, func(id string) bool { return strings.HasPrefix(line, id+": ") }); i >= 0 {
			row = rows[i]
			line = strings.TrimPrefix(line, ids[i]+": ")
		}
		row[0] = fmt.Sprintf("%6.1fs", time.Since(started).Seconds())
		row[2] = Line(line)
		// A row that wrapped would take two lines, and the next drawing would start too low.
		text := noWrap + clearLine + strings.ReplaceAll(Table(rows), "\n", "\n"+clearLine) + wrap
		if drawn {
			text = fmt.Sprintf(upBy, len(rows)) + text
		}
		drawn = true
		fmt.Fprint(out, text)
	}
}
