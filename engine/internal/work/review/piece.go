package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"triad/engine/internal/project/git"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/linediff"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/notebook"
)

// Piece is a stretch of text to read: a draft, a file, a hunk of a diff, or a part of one of those.
type Piece struct {
	// File is empty for text that is no file.
	File string `json:"file,omitempty"`
	// Note says what a change did to the file as a whole.
	Note string `json:"note,omitempty"`
	Text string `json:"text"`
	// Offset is the number of lines before it; in a diff, on the new side.
	Offset int `json:"offset,omitempty"`
	// Diff says that each line starts with a plus, a minus or a space.
	Diff bool `json:"diff,omitempty"`
}

// Show writes pieces as a model reads them, each file under its name.
func Show(pieces []Piece) string {
	var shown strings.Builder
	for i, piece := range pieces {
		if i > 0 && !strings.HasSuffix(shown.String(), "\n") {
			shown.WriteByte('\n')
		}
		if piece.File != "" && (i == 0 || piece.File != pieces[i-1].File) {
			shown.WriteString(piece.heading())
		}
		if piece.File != "" && piece.Text != "" && (piece.Diff || piece.Offset > 0) {
			fmt.Fprintf(&shown, "@@ from line %d @@\n", piece.Offset+1)
		}
		shown.WriteString(piece.Text)
	}
	return shown.String()
}

func (p Piece) heading() string {
	if p.Note == "" {
		return fmt.Sprintf("=== file %q ===\n", p.File)
	}
	return fmt.Sprintf("=== file %q (%s) ===\n", p.File, p.Note)
}

// chars is the room that the piece takes in a segment.
func (p Piece) chars() int { return utf8.RuneCountInString(p.Text) + utf8.RuneCountInString(p.File) }

// segmentsOf packs pieces into segments of about limit characters. A file is kept together where it
// can be; one that is too long is split between its hunks, and then at natural boundaries.
func segmentsOf(pieces []Piece, limit int) [][]Piece {
	fileChars := map[string]int{}
	for _, piece := range pieces {
		fileChars[piece.File] += piece.chars()
	}
	var segments [][]Piece
	room := 0
	for i, whole := range pieces {
		startsFile := i == 0 || whole.File != pieces[i-1].File
		if needed := fileChars[whole.File]; startsFile && needed > room && needed <= limit {
			room = 0
		}
		for _, piece := range whole.split(limit) {
			if len(segments) == 0 || piece.chars() > room {
				segments = append(segments, nil)
				room = limit
			}
			last := len(segments) - 1
			segments[last] = append(segments[last], piece)
			room = room - piece.chars()
		}
	}
	return segments
}

func (p Piece) split(limit int) []Piece {
	var parts []Piece
	rest, mark := p.Text, ""
	for {
		cut := boundary(rest, limit)
		p.Text, rest = mark+rest[:cut], rest[cut:]
		parts = append(parts, p)
		if rest == "" {
			return parts
		}
		mark = ""
		for line := range strings.Lines(p.Text) {
			switch ended := strings.HasSuffix(line, "\n"); {
			case ended && (!p.Diff || line[0] != '-'):
				p.Offset++
			case !ended && p.Diff:
				mark = line[:1] // the line goes on in the next part, and is still added or removed there
			}
		}
	}
}

// boundary returns where the first part of a text ends: at the strongest break in the second half of
// its first limit characters.
func boundary(text string, limit int) int {
	end := 0
	for n := 0; n < limit && end < len(text); n++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if end == len(text) {
		return end
	}
	window := text[end/2 : end]
	if at := strings.LastIndex(window, "\n\n#"); at >= 0 {
		return end/2 + at + len("\n\n")
	}
	for _, gap := range [...]string{"\n}\n\n", "\n\n", "\n+\n", "\n \n", "\n", "。", ". ", " "} {
		if at := strings.LastIndex(window, gap); at >= 0 {
			return end/2 + at + len(gap)
		}
	}
	return end
}

// ChangePieces returns a changeset as the work of a check.
func ChangePieces(setup run.Setup, changes workspace.Changeset) []Piece {
	var pieces []Piece
	for _, entry := range changes {
		file := git.File{Path: entry.Path, Status: "modified",
			Hunks: git.Hunks(entry.Path, string(entry.Old), string(entry.New))}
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
		piece.Text = linediff.Shorten(Plain(setup, marked(hunk)))
		piece.Offset = max(hunk.NewStart-1, 0)
		pieces[i] = piece
	}
	return pieces
}

func marked(hunk linediff.Hunk) string {
	var text strings.Builder
	for _, line := range hunk.Lines {
		text.WriteByte(line.Op)
		text.WriteString(line.Text)
		text.WriteByte('\n')
	}
	return text.String()
}
