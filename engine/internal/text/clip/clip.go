// Package clip shortens text without splitting a character.
package clip

import (
	"fmt"
	"strings"
)

// Head keeps the first limit bytes of text, in whole lines where it can, and ends a cut text with note.
func Head(text string, limit int, note string) string {
	if len(text) <= limit {
		return text
	}
	text = text[:limit]
	if end := strings.LastIndexByte(text, '\n'); end > limit/2 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, "") + "\n" + note
}

// Middle returns text in at most limit bytes, keeping its start and its end and saying what was cut.
// It says so even under a limit that has no room for that.
func Middle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	marker := fmt.Sprintf("\n[… cut from %d bytes …]\n", len(text))
	room := max(limit-len(marker), 0)
	head, tail := text[:room-room/2], text[len(text)-room/2:]
	return strings.ToValidUTF8(head, "") + marker + strings.ToValidUTF8(tail, "")
}

// Tail returns the end of text, in at most limit bytes and an ellipsis.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
}
