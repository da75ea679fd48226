package review

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/explore"
	"triad/handoff"
)

const maxSummaryBytes = 1200

// Result is what a check found.
type Result struct {
	handoff.Verdict
	// Rework says that it failed over something worth another attempt.
	Rework bool
	// Rejects says that a reviewer spoke against the work in an answer that could not be read.
	Rejects  bool
	Segments int
	Turns    []run.Turn
	// Mended says of each of Check.Earlier whether it is mended, or nil where the check cannot tell.
	Mended []*bool
	// Report is the report with which a lone reviewer answered on the whole work, if it did.
	Report *handoff.Report
	// Threads are the members' conversations, if each saw the whole work at once.
	Threads []explore.Thread
	// WithoutTools names the members that could not use the tools of Check.Look.
	WithoutTools []string
}

func (p *panel) result() Result {
	result := Result{Segments: len(p.segments), Turns: p.turns}
	verdicts := make([]handoff.Verdict, len(p.segments))
	for segment := range p.segments {
		verdict := p.verdictOn(segment)
		result.Rework = result.Rework || verdict.Outcome == handoff.Fail && callsForRework(verdict.Issues)
		verdicts[segment] = verdict
	}
	result.Verdict = Worst(verdicts...)
	result.Summary = p.summary(result.Outcome)
	result.Mended = p.mended(result.Issues)
	for member, own := range p.opinions {
		result.Rejects = result.Rejects || slices.ContainsFunc(own, func(o opinion) bool { return o.rejects })
		if slices.ContainsFunc(own, func(o opinion) bool { return o.withoutTools }) {
			result.WithoutTools = append(result.WithoutTools, p.members[member])
		}
		if len(own) == 1 {
			result.Threads = append(result.Threads, own[0].thread)
		}
	}
	if len(p.members) == 1 && len(p.segments) == 1 {
		result.Report = p.opinions[0][0].report
	}
	return result
}

// summary joins the sentences of those who reached the same outcome as the whole panel.
func (p *panel) summary(outcome handoff.Outcome) string {
	var sentences []string
	for _, o := range slices.Concat(p.opinions...) {
		if o.Outcome == outcome && o.Summary != "" && !slices.Contains(sentences, o.Summary) {
			sentences = append(sentences, o.Summary)
		}
	}
	return clip.Head(strings.Join(sentences, "\n"), maxSummaryBytes, "…")
}

// verdictOn passes a segment that a member passed, if no blocking finding is left and no answer may hide one.
func (p *panel) verdictOn(segment int) handoff.Verdict {
	verdict := handoff.Verdict{Score: p.meanScore(segment)}
	var blocked, disputed bool
	for _, f := range p.findings[segment] {
		verdict.Issues = append(verdict.Issues, f.Issue)
		blocked = blocked || f.Blocks() && (!p.isLone(f) || f.IsReproduced())
		disputed = disputed || p.isLone(f)
	}
	someone := func(outcome handoff.Outcome) bool {
		return slices.ContainsFunc(p.opinions, func(own []opinion) bool { return own[segment].Outcome == outcome })
	}
	switch unread := p.unreadAnswer(segment); {
	case blocked:
		verdict.Outcome = handoff.Fail
	case disputed:
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, unsettled
	case unread != "":
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, unread
	case someone(handoff.Pass):
		verdict.Outcome = handoff.Pass
	case someone(handoff.Fail):
		verdict.Outcome = handoff.Fail
	default:
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, p.opinions[0][segment].Reason
	}
	return verdict
}

// unreadAnswer names a member whose answer on a segment could not be read, and may hold a blocker.
func (p *panel) unreadAnswer(segment int) string {
	for member, own := range p.opinions {
		if own[segment].rejects {
			return fmt.Sprintf("reviewer %q: %s", p.members[member], unreadable)
		}
		if own[segment].breaksOff && len(p.members) > 1 {
			return fmt.Sprintf("reviewer %q: its answer breaks off, and may have been a rejection", p.members[member])
		}
	}
	return ""
}

func (p *panel) meanScore(segment int) *float64 {
	var sum, scores float64
	for _, own := range p.opinions {
		if score := own[segment].Score; score != nil {
			sum, scores = sum+*score, scores+1
		}
	}
	if scores == 0 {
		return nil
	}
	return new(math.Round(100*sum/scores) / 100)
}
