package show

import (
	"regexp"
	"strings"
	"testing"
)

func TestABoardRedrawsARowForEachTask(t *testing.T) {
	var terminal strings.Builder
	progress := Board(&terminal, []string{"a", "ab"})
	for _, line := range []string{"ab: worker: running", "before the change: pass", "ab: verifier: \x1b[2J"} {
		progress(line)
	}
	drawings := strings.Split(terminal.String(), "\x1b[3A\r")
	last := regexp.MustCompile(`\x1b\[(\?7[lh]|K)|[\d.]+s `).ReplaceAllString(drawings[len(drawings)-1], "")
	const want = `a waiting ab verifier: \u001b[2J before the change: pass`
	if got := Line(last); got != want || len(drawings) != 3 || strings.Count(last, "\n") != 3 {
		t.Errorf("got %q as drawing %d, want %q on three lines", last, len(drawings), want)
	}
}
