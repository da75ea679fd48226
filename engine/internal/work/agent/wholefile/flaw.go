package wholefile

import (
	"fmt"
	"strings"

	"triad/engine/internal/work/agent/damage"
)

// flaw says why text is not a whole file, or returns "". A line that the old file has is never a flaw.
func flaw(text string, old File, oldLines map[string]bool) string {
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
		case oldLines[line]:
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
