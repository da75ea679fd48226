package review

import (
	"context"
	"slices"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/handoff"
)

// weighEvidence checks the quote and the test of each issue that a member raised.
func (p *panel) weighEvidence(
	ctx context.Context, place run.Scope, segment []Piece, o opinion,
) ([]handoff.Issue, error) {
	issues := slices.Clone(o.Issues)
	for i, issue := range issues {
		issues[i] = p.quotes.place(issue, segment)
		issues[i].Earlier = p.earlierNumber(issues[i])
	}
	issues, err := p.placeInFiles(ctx, place.At("quotes"), issues)
	if err != nil {
		return o.Issues, err
	}
	return issues, p.reproduce(ctx, place, issues, o.scratch)
}

// placeInFiles looks in the files themselves for the quotes that the work does not hold.
func (p *panel) placeInFiles(ctx context.Context, place run.Scope, issues []handoff.Issue) ([]handoff.Issue, error) {
	misquoted := func(issue handoff.Issue) bool { return issue.Unverified && issue.Quote != "" }
	if !p.Look.reads() || !slices.ContainsFunc(issues, misquoted) {
		return issues, nil
	}
	return run.Once(place, func() ([]handoff.Issue, error) {
		view, err := p.Look.View(ctx, place.Setup, nil)
		if err != nil {
			return nil, err
		}
		for i, issue := range issues {
			if misquoted(issue) {
				pieces := namedFiles(place.Setup, view, issue.File)
				issues[i] = newLocator(pieces).place(issue, pieces)
			}
		}
		return issues, nil
	})
}

// namedFiles reads what a model may have meant by a name. A file that it may not read gives nothing.
func namedFiles(setup run.Setup, view *workspace.View, name string) (pieces []Piece) {
	for _, spelling := range spellings(name) {
		file, err := setup.Workspace.Clean(spelling)
		if err != nil {
			continue
		}
		if data, err := view.Bytes(file, workspace.MaxFileBytes); err == nil {
			pieces = append(pieces, Piece{File: file, Text: Plain(setup, string(data))})
		}
	}
	return pieces
}
