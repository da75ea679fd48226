package review

import (
	"context"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
)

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
		for _, piece := range FilePieces(setup, file) {
			if total += len(piece.Text); total > maxWorkBytes {
				return fault.New(fault.Limit, "git: with %s the change passes the limit of %d MiB; review a smaller range, "+
					"or pass a subfolder as workspace", file.Path, maxWorkBytes>>20)
			}
			p.Work = append(p.Work, piece)
		}
	}
	return nil
}
