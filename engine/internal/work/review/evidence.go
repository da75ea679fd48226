package review

import (
	"context"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/handoff"
)

const (
	// maxTests bounds the runs of the commands that one answer can cause.
	maxTests     = 10
	maxTestBytes = 64_000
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
	tried := map[string]handoff.Issue{}
	for i := range issues {
		if err := p.reproduce(ctx, place, &issues[i], o.scratch, tried); err != nil {
			return issues, err
		}
	}
	return issues, nil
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

// reproduce runs an issue's test. tried holds the issues whose tests have been run, by path.
func (p *panel) reproduce(
	ctx context.Context, place run.Scope, issue *handoff.Issue, scratch workspace.Changeset, tried map[string]handoff.Issue,
) error {
	if !p.Look.tests() || issue.Test == "" {
		issue.Test = ""
		return nil
	}
	name, _, _ := strings.Cut(issue.Test, "::") // a runner's name for one test in the file
	file, _ := place.Workspace.Clean(name)      // a name that is refused is not among the scratch files
	written := slices.IndexFunc(scratch, func(e workspace.Entry) bool { return e.Path == file })
	issue.Reproduced = new(false)
	switch earlier, again := tried[file]; {
	case again:
		takeTest(issue, earlier)
	case written < 0:
		issue.TestOutput = "the reviewer did not write this file"
	case len(scratch[written].New) > maxTestBytes || len(tried) == maxTests:
		issue.TestOutput = "it was not run: a reviewer may have 10 tests, of 64 KB each"
	default:
		issue.Test, issue.TestSource = file, place.Keys.Redact(string(scratch[written].New))
		shown, output, err := p.Look.Lab.Reproduce(ctx, place.At("test", file), file, issue.TestSource)
		if err != nil {
			return err
		}
		issue.Reproduced, issue.TestOutput = &shown, output
		tried[file] = *issue
	}
	issue.Unverified = issue.Unverified && !issue.IsReproduced()
	return nil
}

func takeTest(issue *handoff.Issue, from handoff.Issue) {
	issue.Test, issue.TestSource = from.Test, from.TestSource
	issue.Reproduced, issue.TestOutput = from.Reproduced, from.TestOutput
}
