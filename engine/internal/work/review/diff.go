package review

import (
	"strings"

	"triad/engine/internal/project/git"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/notebook"
)

// ChangePieces returns a changeset as the work of a check.
func ChangePieces(setup run.Setup, changes workspace.Changeset) []Piece {
	var pieces []Piece
	for _, entry := range changes {
		file := git.File{Path: entry.Path, Status: "modified", Hunks: git.Hunks(entry.Path, string(entry.Old), string(entry.New))}
		switch {
		case !entry.Existed:
			file.Status = "added"
		case entry.Deleted:
			file.Status = "deleted"
		case len(file.Hunks) == 0:
			file.Status = "only line endings or a notebook's outputs changed"
		}
		pieces = append(pieces, FilePieces(setup, file)...)
	}
	return pieces
}

// FilePieces makes a piece of each hunk of a changed file, or one of a file that has no hunk.
func FilePieces(setup run.Setup, file git.File) []Piece {
	piece := Piece{File: file.Path, Note: file.Status, Diff: true}
	if file.OldPath != "" {
		piece.Note += " from " + file.OldPath
	}
	if notebook.Is(file.Path) {
		piece.Note += "; " + notebook.Note
	}
	if len(file.Hunks) == 0 {
		return []Piece{piece}
	}
	pieces := make([]Piece, len(file.Hunks))
	for i, hunk := range file.Hunks {
		piece.Text, piece.Offset = Plain(setup, marked(hunk)), max(hunk.NewStart-1, 0)
		pieces[i] = piece
	}
	return pieces
}

func marked(hunk git.Hunk) string {
	var text strings.Builder
	for _, line := range hunk.Lines {
		text.WriteByte(line.Op)
		text.WriteString(line.Text)
		text.WriteByte('\n')
	}
	return text.String()
}
