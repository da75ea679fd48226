package review

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// isPutTo reports whether a model is shown an earlier finding beside a segment. Each sees its own, and
// those of reviewers who have left the panel, beside the file in question if the work holds that file.
func (c Check) isPutTo(issue handoff.Issue, modelID string, segment []Piece) bool {
	holdsFile := func(piece Piece) bool { return piece.File == issue.File }
	raised := func(id string) bool { return slices.Contains(issue.Models, id) }
	isTheirs := raised(modelID) || !slices.ContainsFunc(c.Layer.ModelIDs(), raised)
	return isTheirs && (slices.ContainsFunc(segment, holdsFile) || !slices.ContainsFunc(c.Work, holdsFile))
}

// earlierNotice reminds a model of its findings in the last review, each under its number.
func (c Check) earlierNotice(modelID string, segment []Piece) string {
	var open, refuted []string
	for i, issue := range c.Earlier {
		switch {
		case !c.isPutTo(issue, modelID, segment):
		case issue.RefutedBy != "":
			refuted = append(refuted, "- "+issueLine(issue))
		default:
			open = append(open, fmt.Sprintf("%d. %s", i+1, issueLine(issue)))
		}
	}
	return wording.Text("earlier", map[string]string{
		"Open":    wording.Tagged("earlier-findings", strings.Join(open, "\n")),
		"Refuted": wording.Tagged("refuted-findings", strings.Join(refuted, "\n")),
	})
}

// earlierNumber returns the number of the earlier finding that an issue repeats, whether or not its reviewer said so.
func (c Check) earlierNumber(issue handoff.Issue) int {
	if issue.Earlier > 0 && issue.Earlier <= len(c.Earlier) {
		return issue.Earlier
	}
	words := wordsOf(issue.Text)
	sameWords := func(old handoff.Issue) bool { return old.File == issue.File && alike(wordsOf(old.Text), words) }
	sameQuote := func(old handoff.Issue) bool {
		return old.File == issue.File && issue.Quote != "" && squeezed(old.Quote) == squeezed(issue.Quote)
	}
	for _, same := range []func(handoff.Issue) bool{
		func(old handoff.Issue) bool { return sameWords(old) && sameQuote(old) },
		sameWords,
		func(old handoff.Issue) bool { return sameQuote(old) && old.Blocks() && issue.Blocks() },
	} {
		if i := slices.IndexFunc(c.Earlier, same); i >= 0 {
			return i + 1
		}
	}
	return 0
}

// mended says of each earlier finding whether it is mended, or nil where the review cannot tell.
func (p *panel) mended(found []handoff.Issue) []*bool {
	mended := make([]*bool, len(p.Earlier))
	for i, old := range p.Earlier {
		again := slices.IndexFunc(found, func(issue handoff.Issue) bool { return issue.Earlier == i+1 })
		switch {
		case again >= 0 && !found[again].Unverified && found[again].RefutedBy == "":
			mended[i] = new(false)
		case again < 0 && old.RefutedBy == "" && !old.Unverified && p.hasReconsidered(old):
			mended[i] = new(true)
		}
	}
	return mended
}

// hasReconsidered reports whether every model that was reminded of a finding gave a verdict that could be read.
func (p *panel) hasReconsidered(old handoff.Issue) bool {
	for member, own := range p.opinions {
		for segment, o := range own {
			if p.isPutTo(old, p.members[member], p.segments[segment]) && (!o.usable() || o.rejects) {
				return false
			}
		}
	}
	return true
}
