package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// The statuses of a second opinion that settled a lone blocker.
const (
	confirmed = "confirmed"
	refuted   = "refuted"
)

const unsettled = "one reviewer raised a blocking issue that no other could confirm or refute; " +
	"judge it yourself, or review again"

// confirm puts each lone blocker to the other members, one after another until one settles it.
func (p *panel) confirm(ctx context.Context, quorum *run.Quorum) error {
	type dispute struct{ segment, index int }
	var disputes []dispute
	for segment, findings := range p.findings {
		for index, f := range findings {
			if p.isLone(f) {
				disputes = append(disputes, dispute{segment, index})
			}
		}
	}
	turns, errs := eachBounded(len(disputes), func(i int) ([]run.Turn, error) {
		return p.settle(ctx, quorum, disputes[i].segment, disputes[i].index)
	})
	p.turns = append(p.turns, slices.Concat(turns...)...)
	return run.Fatal(errs...)
}

func (p *panel) settle(ctx context.Context, quorum *run.Quorum, segment, index int) (turns []run.Turn, _ error) {
	scope, f := p.scope.At("finding", segment, index), p.findings[segment][index]
	claim := wording.Text("confirm", wording.Tagged("claim", IssuesBlock([]handoff.Issue{f.Issue})))
	if f.IsReproduced() {
		claim = prompt.Paragraphs(claim, wording.Text("claim-test", f.Issue))
	}
	for step := 1; step < len(p.members); step++ {
		member := (f.member + step) % len(p.members)
		first := p.opinions[member][segment]
		modelID := first.answer.ModelID
		if !first.usable() || slices.Contains(f.blockers, modelID) {
			continue
		}
		label := run.Label{Kind: p.Layer.Kind, Name: p.Layer.ID, Model: modelID, After: []string{p.turns[f.member].Key}}
		turn, err := run.TakeTurn(scope.At(member), label, p.Round, func(box run.Scope, turn *run.Turn) error {
			second := p.consult(ctx, quorum, box, p.callOn(segment, modelID, claim))
			turn.AddAnswer(second.answer)
			turn.Status = f.weigh(second, modelID, f.File == "" || p.quotes[f.File] != nil)
			turn.Detail.Text, turn.Detail.Issues = second.answer.Message.Text, []handoff.Issue{f.Issue}
			return second.err
		})
		turns = append(turns, turn)
		if run.Fatal(err) != nil || !p.isLone(f) {
			return turns, run.Fatal(err)
		}
		if err != nil {
			p.scope.Warn("reviewer %q gave no second opinion: %v", modelID, err)
		}
	}
	if !f.IsReproduced() {
		p.scope.Warn("%s", unsettled)
	}
	return turns, nil
}

// weigh applies a second opinion to the finding, and returns the status of that turn.
// shown says whether the finding can be judged from the prompt alone.
func (f *finding) weigh(second opinion, modelID string, shown bool) string {
	switch {
	case !second.usable():
		return string(handoff.Inconclusive)
	case second.Outcome == handoff.Fail && callsForRework(second.Issues):
		f.blockers = append(f.blockers, modelID)
		if !slices.Contains(f.Models, modelID) {
			f.Models = append(f.Models, modelID)
		}
		return confirmed
	case second.answer.PartlySeen || second.withoutTools && !shown:
		return string(handoff.Inconclusive) // the fault may lie in what it was not shown
	}
	f.Severity, f.RefutedBy, f.Unverified = handoff.Minor, modelID, f.File != "" && f.Quote == ""
	return refuted
}

// IssuesBlock lists issues for a model to read. It names no reviewer, and leaves out what was refuted.
func IssuesBlock(issues []handoff.Issue) string {
	var lines []string
	for _, issue := range issues {
		if issue.RefutedBy == "" {
			lines = append(lines, "- "+issueLine(issue))
		}
	}
	return strings.Join(lines, "\n")
}

func issueLine(issue handoff.Issue) string {
	line := "[" + string(issue.Severity)
	if issue.Unverified {
		line += ", unverified"
	}
	if issue.File != "" {
		line += ", " + issue.File
	}
	if issue.Line > 0 {
		line += fmt.Sprintf(", line %d", issue.Line)
	}
	line += "] " + issue.Text
	if issue.Quote != "" {
		line += "\n  > " + strings.ReplaceAll(issue.Quote, "\n", "\n  > ")
	}
	return line
}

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
