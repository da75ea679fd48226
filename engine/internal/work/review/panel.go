package review

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/handoff"
)

// maxInFlight bounds the prompts that one member holds in memory while they wait for a slot.
const maxInFlight = 64

// panel is one check under way. A lone reviewer is a panel of one, whose blockers need no second.
type panel struct {
	Check
	scope    run.Scope
	members  []string
	segments [][]Piece

	// opinions are by member and segment, and findings by segment.
	opinions [][]opinion
	findings [][]*finding
	turns    []run.Turn
}

// hear asks all members side by side, none seeing another's answer. It fails if a segment is left
// with no answer at all, so that the run can be resumed.
func (p *panel) hear(ctx context.Context, quorum *run.Quorum) error {
	p.opinions = make([][]opinion, len(p.members))
	var errs []error
	p.turns, errs = run.Each(len(p.members), func(member int) (run.Turn, error) {
		p.opinions[member] = make([]opinion, len(p.segments))
		label := run.Label{Kind: p.Layer.Kind, Name: p.Layer.ID, Model: p.members[member], After: p.After}
		return run.TakeTurn(p.scope.At("member", member), label, p.Round, func(box run.Scope, turn *run.Turn) error {
			return p.hearMember(ctx, quorum, box, member, turn)
		})
	})
	p.merge()
	if err := run.Fatal(errs...); err != nil {
		return err
	}
	for segment := range p.segments {
		if !slices.ContainsFunc(p.opinions, func(own []opinion) bool { return own[segment].err == nil }) {
			return p.opinions[0][segment].err
		}
	}
	for member, err := range errs {
		if err != nil {
			p.scope.Warn("the panel went on without reviewer %q: %v", p.members[member], err)
		}
	}
	return nil
}

func (p *panel) hearMember(ctx context.Context, quorum *run.Quorum, box run.Scope, member int, turn *run.Turn) error {
	own := p.opinions[member]
	_, errs := eachBounded(len(own), func(segment int) (struct{}, error) {
		call := p.call(p.members[member], p.segments[segment], partNotice(segment, len(own)))
		call.FallbackID = p.Layer.FallbackModelID
		own[segment] = p.consult(ctx, quorum, box.At(segment), call)
		return struct{}{}, own[segment].err
	})
	verdicts := make([]handoff.Verdict, len(own))
	for segment, opinion := range own {
		turn.AddAnswer(opinion.answer)
		verdicts[segment] = opinion.Verdict
		if opinion.err == nil && !opinion.usable() {
			p.scope.Warn("reviewer %q gave no usable verdict: %s", opinion.answer.ModelID, opinion.Reason)
		}
	}
	whole := Worst(verdicts...)
	turn.Status, turn.Detail.Issues, turn.Detail.Error = string(whole.Outcome), whole.Issues, whole.Reason
	if len(own) == 1 {
		turn.Detail.Text = own[0].answer.Message.Text
	}
	return cmp.Or(run.Fatal(errs...), cmp.Or(errs...))
}

// consult gets one model's opinion, unless the round has gone on without it.
func (p *panel) consult(ctx context.Context, quorum *run.Quorum, place run.Scope, call dispatch.Call) (o opinion) {
	err := quorum.Try(place, func() error {
		if p.Look != nil {
			o = p.explore(ctx, place, call)
		} else {
			o = askVerdict(ctx, place, withVerdictForm(call))
		}
		return o.err
	})
	if err == nil {
		return o
	}
	// A resume does not repeat a call that was given up, so what it had said by then is kept here.
	if o.rejects || run.Fatal(err) == nil {
		rejects, storeErr := remembered(place.At("rejects"), o.rejects)
		o.rejects, err = rejects, cmp.Or(storeErr, err)
	}
	return opinion{Verdict: inconclusive(err.Error()), rejects: o.rejects, err: err}
}

// remembered reports whether a fact holds now, or held in an earlier execution of the run.
func remembered(place run.Scope, holds bool) (bool, error) {
	if holds {
		return run.Once(place, func() (bool, error) { return true, nil })
	}
	_, held, err := place.Owner.Step(place.Key)
	return held, err
}

func eachBounded[T any](n int, do func(i int) (T, error)) ([]T, []error) {
	slots := make(chan struct{}, maxInFlight)
	return run.Each(n, func(i int) (T, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		return do(i)
	})
}

// merge checks every issue's quote, and makes one finding of those that are the same.
func (p *panel) merge() {
	quotes := newLocator(p.Work)
	p.findings = make([][]*finding, len(p.segments))
	for member, own := range p.opinions {
		for segment, opinion := range own {
			if opinion.Outcome == handoff.Fail && len(opinion.Issues) == 0 && len(p.members) > 1 {
				// Without a finding, the rejection would give way to any other member's pass.
				opinion.Issues = []handoff.Issue{{Text: "the reviewer rejected the work without naming a problem", Severity: handoff.Major}}
			}
			for _, issue := range opinion.Issues {
				p.findings[segment] = withIssue(p.findings[segment], quotes.place(issue, p.segments[segment]), member, opinion.answer.ModelID)
			}
		}
	}
}

// isLone reports whether a finding would block on one member's word, in a panel that has others.
func (p *panel) isLone(f *finding) bool {
	return len(p.members) > 1 && f.Blocks() && len(f.blockers) < 2
}

func (p *panel) result() Result {
	result := Result{Segments: len(p.segments), Turns: p.turns}
	verdicts := make([]handoff.Verdict, len(p.segments))
	for segment := range p.segments {
		verdict := p.verdictOn(segment)
		result.Rework = result.Rework || verdict.Outcome == handoff.Fail && callsForRework(verdict.Issues)
		verdicts[segment] = verdict
		result.Rejects = result.Rejects || p.unreadRejection(segment) != ""
	}
	result.Verdict = Worst(verdicts...)
	return result
}

// unreadRejection says who rejected a segment in an answer that could not be read, if anyone did.
func (p *panel) unreadRejection(segment int) string {
	for member, own := range p.opinions {
		if own[segment].rejects {
			return fmt.Sprintf("reviewer %q rejected the work in an answer that could not be read", p.members[member])
		}
	}
	return ""
}

// verdictOn passes a segment that a member passed, if no blocking finding is left.
func (p *panel) verdictOn(segment int) handoff.Verdict {
	var verdict handoff.Verdict
	var blocked, disputed, passed, failed bool
	for _, f := range p.findings[segment] {
		verdict.Issues = append(verdict.Issues, f.Issue)
		blocked, disputed = blocked || f.Blocks() && !p.isLone(f), disputed || p.isLone(f)
	}
	var sum, scores float64
	for _, own := range p.opinions {
		passed, failed = passed || own[segment].Outcome == handoff.Pass, failed || own[segment].Outcome == handoff.Fail
		if score := own[segment].Score; score != nil {
			sum, scores = sum+*score, scores+1
		}
	}
	if scores > 0 {
		verdict.Score = new(math.Round(100*sum/scores) / 100)
	}
	switch {
	case blocked:
		verdict.Outcome = handoff.Fail
	case disputed:
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, unsettled
	case p.unreadRejection(segment) != "":
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, p.unreadRejection(segment)
	case passed:
		verdict.Outcome = handoff.Pass
	case failed:
		verdict.Outcome = handoff.Fail
	default:
		verdict.Outcome, verdict.Reason = handoff.Inconclusive, p.opinions[0][segment].Reason
	}
	return verdict
}
