package review

import (
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// maxWorkBytes bounds all the files or changes of one call together, as they are kept with its run.
const maxWorkBytes = 16 << 20

// ReadFiles reads each named file of the workspace once.
func ReadFiles(setup run.Setup, names []string) ([]Piece, error) {
	var pieces []Piece
	seen, total := map[string]bool{}, 0
	for _, name := range names {
		clean, err := setup.Workspace.Clean(name)
		if err == nil && seen[clean] {
			continue
		}
		var text string
		if err == nil {
			text, err = setup.Workspace.View(nil, workspace.Writable{}).Text(clean)
		}
		if err != nil {
			return nil, fault.New(fault.KindOf(err), "files: %w", err)
		}
		if total += len(text); total > maxWorkBytes {
			return nil, fault.New(fault.Limit, "files: with %s they pass the limit of %d MiB in all; give fewer", clean, maxWorkBytes>>20)
		}
		seen[clean] = true
		pieces = append(pieces, Piece{File: clean, Text: plain(setup, text)})
	}
	return pieces, nil
}

// plain makes a text read the same however it was saved, and keeps the user's keys out of it.
func plain(setup run.Setup, text string) string {
	return setup.Keys.Redact(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
}
