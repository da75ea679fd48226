package review

import (
	"context"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
)

// readChange makes a piece of each hunk of a git change, and one of each file that has no hunk.
func (p *Plan) readChange(ctx context.Context, setup run.Setup, ref string) error {
	change, err := git.Changes(ctx, setup.Workspace.Root, ref, setup.Home)
	if err != nil {
		return err
	}
	p.Subject, p.Uncommitted = "git "+ref, change.Uncommitted
	for _, skipped := range change.Skipped {
		p.Skipped = append(p.Skipped, api.Skipped{File: skipped.Path, Reason: skipped.Reason})
	}
	total := 0
	for _, file := range change.Files {
		piece := Piece{File: file.Path, Note: file.Status, Diff: true}
		if file.OldPath != "" {
			piece.Note += " from " + file.OldPath
		}
		if len(file.Hunks) == 0 {
			p.Work = append(p.Work, piece)
		}
		for _, hunk := range file.Hunks {
			piece.Text, piece.Offset = plain(setup, marked(hunk)), max(hunk.NewStart-1, 0)
			if total += len(piece.Text); total > maxWorkBytes {
				return fault.New(fault.Limit, "git: with %s the change passes the limit of %d MiB; review a smaller range, "+
					"or pass a subfolder as workspace", file.Path, maxWorkBytes>>20)
			}
			p.Work = append(p.Work, piece)
		}
	}
	return nil
}

func marked(hunk git.Hunk) string {
	var text strings.Builder
	for _, line := range hunk.Lines {
		text.WriteByte(line.Op)
		text.WriteString(line.Text)
		text.WriteByte('\n')
	}
	return strings.ToValidUTF8(text.String(), "\uFFFD")
}
