package reviewtool

import (
	"context"
	_ "embed" // for the prompts
	"fmt"
	"path"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
)

// What each segment's prompt may hold of a change's background.
const maxGuideBytes, maxMessageBytes, maxListBytes = 16_000, 6000, 16_000

//go:embed prompts.tmpl
var promptsText string

var prompts = prompt.New(promptsText)

func (p *Plan) readSubject(ctx context.Context, setup run.Setup, content string) error {
	hasContent, hasFiles := strings.TrimSpace(content) != "", len(p.Files) > 0
	switch {
	case hasContent == (hasFiles || p.Git != ""):
		return fault.New(fault.Argument, "give exactly one of content (a text), files (paths in the workspace) "+
			"and git (working, staged, a branch or a range); only git may have files beside it, which narrow it")
	case hasContent:
		p.Work = []review.Piece{{Text: review.Plain(setup, content)}}
		return nil
	case p.Git == "":
		return p.readFiles(ctx, setup)
	}
	return p.readChange(ctx, setup)
}

func (p *Plan) readFiles(ctx context.Context, setup run.Setup) error {
	files, err := review.ReadFiles(ctx, setup, p.Files)
	p.Subject, p.Skipped = strings.Join(p.Files, ", "), files.Skipped
	for _, piece := range files.Pieces {
		if strings.TrimSpace(piece.Text) == "" {
			p.Skipped = append(p.Skipped, api.Skipped{File: piece.File, Reason: "empty"})
		} else {
			p.Work = append(p.Work, piece)
		}
	}
	return err
}

func (p *Plan) readChange(ctx context.Context, setup run.Setup) error {
	wanted, err := p.narrowing(setup)
	if err != nil {
		return err
	}
	change, err := git.Changes(ctx, setup.Workspace.Root, p.Git, git.Options{Private: setup.Home, Wanted: wanted})
	if err != nil {
		return err
	}
	p.Subject = strings.TrimSpace("git " + p.Git + " " + strings.Join(p.Files, ", "))
	p.Uncommitted = change.Uncommitted
	p.Background = review.Plain(setup, p.background(setup, change))
	if p.Explore || len(p.Commands) > 0 {
		p.Revision, p.Base = &change.Revision, change.Base
	}
	if change.Upstream != "" {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the local branch in %q is behind its upstream, "+
			"so the review starts from the merge base with %s, "+
			"and leaves out the commits that are already there", p.Git, change.Upstream))
	}
	for _, skipped := range change.Skipped {
		p.Skipped = append(p.Skipped, review.SkippedOf(skipped))
		if skipped.Leaks {
			p.Leaks = append(p.Leaks, skipped.Path)
		}
	}
	total := 0
	for _, file := range change.Files {
		for _, piece := range review.FilePieces(setup, file) {
			total += len(piece.Text)
			if total > review.MaxWorkBytes {
				return fault.New(fault.Limit,
					"git: with %s the change passes the limit of %d MiB; review a smaller range, "+
						"or narrow it with files", file.Path, review.MaxWorkBytes>>20)
			}
			p.Work = append(p.Work, piece)
		}
	}
	return nil
}

// narrowing tells the changed files that `files` picks. A name may be that of a folder which the
// work tree no longer has.
func (p *Plan) narrowing(setup run.Setup) (func(string) bool, error) {
	if len(p.Files) == 0 {
		return nil, nil
	}
	selected, err := setup.Workspace.Select(p.Files)
	if err != nil {
		return nil, fault.New(fault.KindOf(err), "files: %w", err)
	}
	named := map[string]bool{}
	for _, file := range selected.Files {
		named[file] = true
	}
	return func(file string) bool {
		for dir := file; dir != "."; dir = path.Dir(dir) {
			if named[dir] {
				return true
			}
		}
		return selected.Matches(file)
	}, nil
}

// background holds the project's rules as of the base, the commit messages and the names of all changed files.
func (p Plan) background(setup run.Setup, change git.Review) string {
	var guides, changed []string
	for _, guide := range change.Guides {
		text := clip.Head(guide.Text, p.room(setup, maxGuideBytes)/len(change.Guides),
			"[The rest of this file is left out.]")
		guides = append(guides, fmt.Sprintf("=== file %q ===\n%s", guide.Path, text))
	}
	for _, file := range change.Files {
		changed = append(changed, fmt.Sprintf("%q %s", file.Path, file.Status))
	}
	for _, file := range change.Skipped {
		changed = append(changed, fmt.Sprintf("%q is not shown: %s", file.Path, file.Reason))
	}
	for _, file := range change.Unwanted {
		changed = append(changed, fmt.Sprintf("%q is not under review", file))
	}
	messages := strings.Join(change.Messages, "\n---\n")
	messages = clip.Head(messages, p.room(setup, maxMessageBytes), "[Older messages are left out.]")
	total := fmt.Sprintf("[%d files in all.]", len(changed))
	names := clip.Head(strings.Join(changed, "\n"), p.room(setup, maxListBytes), total)
	return strings.TrimSpace(prompts.FillPart("background", map[string]string{
		"Guides":   wording.Tagged("repository-instructions", strings.Join(guides, "\n")),
		"Messages": wording.Tagged("commit-messages", messages),
		"Changed":  wording.Tagged("changed-files", names),
	}))
}
