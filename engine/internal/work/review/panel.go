package review

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// maxInFlight bounds the prompts that one member holds in memory while they wait for a slot.
const maxInFlight = 64

// quotedAnswerBytes is how much of an unreadable rejection a warning passes on.
const quotedAnswerBytes = 1000

// panel is one check under way. A lone reviewer is a panel of one, whose blockers need no second.
type panel struct {
	Check
	scope    run.Scope
	members  []string
	segments [][]Piece
	quotes   locator

	// opinions are by member and segment, and findings by segment.
	opinions [][]opinion
	findings [][]*finding
	turns    []run.Turn
}

// hear asks all members side by side, none seeing another's answer. It fails if a segment is left
// with no answer at all, so that the run can be resumed.
func (p *panel) hear(ctx context.Context) (err error) {
	p.opinions = make([][]opinion, len(p.members))
	for member := range p.opinions {
		p.opinions[member] = make([]opinion, len(p.segments))
	}
	p.turns, err = run.Round{
		Label: run.Label{Kind: p.Layer.Kind, Name: p.Layer.ID, After: p.After}, Models: p.members, Number: p.Round,
		Ask: func(quorum *run.Quorum, box run.Scope, member int, turn *run.Turn) error {
			return p.hearMember(ctx, quorum, box, member, turn)
		},
		Judge: p.goOnWithout,
	}.Run(p.scope)
	p.merge()
	return err
}

func (p *panel) goOnWithout(errs []error) error {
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
		own[segment] = p.hearOn(ctx, quorum, box.At(segment), p.members[member], segment)
		return struct{}{}, own[segment].err
	})
	verdicts := make([]handoff.Verdict, len(own))
	for segment, opinion := range own {
		turn.AddAnswer(opinion.answer)
		verdicts[segment] = opinion.Verdict
		switch {
		case opinion.err != nil || opinion.report != nil:
		case opinion.rejects:
			said := clip.Middle(opinion.said(), quotedAnswerBytes)
			p.scope.Warn("reviewer %q gave no usable verdict: %s. It said: %s",
				opinion.answer.ModelID, unreadable, said)
		case !opinion.usable():
			p.scope.Warn("reviewer %q gave no usable verdict: %s", opinion.answer.ModelID, opinion.Reason)
		}
	}
	whole := Worst(verdicts...)
	turn.Status = string(whole.Outcome)
	turn.Detail.Issues = whole.Issues
	turn.Detail.Error = whole.Reason
	if len(own) == 1 {
		turn.Detail.Text = own[0].answer.Message.Text
	}
	return cmp.Or(run.Fatal(errs...), cmp.Or(errs...))
}

// hearOn gets a member's own opinion on a segment, with its quotes and tests checked.
func (p *panel) hearOn(ctx context.Context, quorum *run.Quorum, place run.Scope, modelID string, segment int) opinion {
	pieces := p.segments[segment]
	call := p.callOn(segment, modelID, p.earlierNotice(modelID, pieces))
	call.FallbackID = p.Layer.FallbackModelID
	o := p.consult(ctx, quorum, place, call)
	if o.err == nil {
		o.Issues, o.err = p.weighEvidence(ctx, place, pieces, o)
	}
	return o
}

// callOn shows a model one segment, and tells it if there are others.
func (p *panel) callOn(segment int, modelID, closing string) dispatch.Call {
	if len(p.segments) > 1 {
		part := wording.Text("part", struct{ Number, Count int }{segment + 1, len(p.segments)})
		closing = prompt.Paragraphs(part, closing)
	}
	return p.call(modelID, p.segments[segment], closing)
}

// consult gets one model's opinion, unless the round has gone on without it.
func (p *panel) consult(ctx context.Context, quorum *run.Quorum, place run.Scope, call dispatch.Call) (o opinion) {
	err := quorum.Try(place, func() error {
		o = p.opinionOn(ctx, place, call)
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

// merge makes one finding of the issues that are the same.
func (p *panel) merge() {
	p.findings = make([][]*finding, len(p.segments))
	for member, own := range p.opinions {
		for segment, opinion := range own {
			if opinion.Outcome == handoff.Fail && len(opinion.Issues) == 0 && len(p.members) > 1 {
				// Without a finding, the rejection would give way to any other member's pass.
				opinion.Issues = []handoff.Issue{{Text: unexplained, Severity: handoff.Major}}
			}
			for _, issue := range opinion.Issues {
				if issue.Quote == "" && len(p.members) > 1 {
					issue.Unverified = false // it has misquoted nothing, so a second opinion decides
				}
				p.findings[segment] = withIssue(p.findings[segment], issue, member, opinion.answer.ModelID)
			}
		}
	}
}

// isLone reports whether a finding would block on one member's word, in a panel that has others.
func (p *panel) isLone(f *finding) bool {
	return len(p.members) > 1 && f.Blocks() && len(f.blockers) < 2
}
