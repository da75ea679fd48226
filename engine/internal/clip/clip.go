// Package clip shortens text without splitting a character.
package clip

import (
	"fmt"
	"strings"
)

// Middle returns text in at most limit bytes, keeping its start and its end and saying what was cut.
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
