package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/loop"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// check gives the current work a layer's verdict. Of rival drafts, it first picks one.
func (x *execution) check(ctx context.Context, index int) (review.Result, error) {
	scope, subject := x.visit(index), x.subject(index)
	finalists := []work{*subject}
	if len(x.rivals) > 1 {
		var err error
		finalists, err = x.compare(ctx, scope.At("compare"), index)
		if err != nil {
			return review.Result{}, err
		}
	}
	results, errs := run.Each(len(finalists), func(i int) (review.Result, error) {
		return x.checkOf(index, finalists[i]).Run(ctx, scope.At("check", i))
	})
	best := 0
	for i, result := range results {
		if compareResults(result, results[best]) > 0 {
			best = i
		}
	}
	found, err := results[best], cmp.Or(errs...)
	if len(finalists) > 1 && err == nil {
		found.Turns[0].Choice = finalists[best].modelID
		found.Turns[0].Reason = "the best verdict among the drafts, each checked alone"
	}
	var turns []run.Turn
	for _, result := range results {
		turns = append(turns, result.Turns...)
	}
	x.record(turns...)
	if len(x.rivals) > 1 {
		x.adopt(finalists[best])
		x.rivals = nil
	}
	verdicts := map[int]handoff.Verdict{}
	maps.Copy(verdicts, subject.verdicts) // a gate may be keeping the old map with a rejected draft
	verdicts[index], subject.verdicts = found.Verdict, verdicts
	x.issues = subject.verdict().Issues
	return found, err
}

func (x *execution) checkOf(index int, subject work) review.Check {
	layer := x.Layers[index]
	layer.Model, layer.Models = "", x.round(index).Models
	return review.Check{
		Layer: layer, Task: x.Task, Plan: x.plan, IssuesBlock: review.IssuesBlock(x.issues), Context: x.Files,
		Work: []review.Piece{{Text: subject.text}}, IsPlan: subject.isPlan, After: x.after, Round: x.rounds,
	}
}

// compareResults puts a pass first, then a fail, which a rework can mend; then the higher score.
func compareResults(a, b review.Result) int {
	order := []handoff.Outcome{handoff.Inconclusive, handoff.Fail, handoff.Pass}
	byOutcome := cmp.Compare(slices.Index(order, a.Outcome), slices.Index(order, b.Outcome))
	return cmp.Or(byOutcome, cmp.Compare(scoreOf(a.Verdict), scoreOf(b.Verdict)))
}

// complaint is why a gate sent work back, and to which layer.
type complaint struct {
	to     int
	issues []handoff.Issue
}

// gate checks the work, and has it reworked while it fails and rounds are left. Its rounds are counted
// over the whole run, also when a later gate sends work through it again.
func (x *execution) gate(ctx context.Context, index int) error {
	gate, state := x.Layers[index].Gate, &x.states[index]
	to := slices.IndexFunc(x.Layers, named(gate.ReworkTo))
	rounds, err := loop.Loop[struct{}]{
		Attempts: 1 + *gate.MaxRounds - state.reworks,
		Attempt: func(ctx context.Context, failed []loop.Round[struct{}]) (struct{}, error) {
			if len(failed) == 0 {
				return struct{}{}, nil // the layers before the gate have just made the first attempt
			}
			state.reworks++
			x.rounds++
			return struct{}{}, x.runLayers(ctx, to, index, &complaint{to, failed[len(failed)-1].Verdict.Issues})
		},
		Check: func(ctx context.Context, _ int, _ *struct{}) (handoff.Verdict, error) {
			found, err := x.check(ctx, index)
			if found.Outcome == handoff.Fail && !found.Rework {
				return handoff.Verdict{Outcome: handoff.Inconclusive}, err // nothing to act on; the work keeps its fail
			}
			if found.Outcome == handoff.Fail {
				state.rejected = slices.Insert(state.rejected, 0, *x.subject(index)) // the latest of equals wins
			}
			return found.Verdict, err
		},
	}.Run(ctx)
	if err != nil {
		return err
	}
	subject := x.subject(index)
	if rounds[len(rounds)-1].Verdict.Outcome == handoff.Fail {
		*subject = slices.MaxFunc(state.rejected, func(a, b work) int {
			return cmp.Compare(scoreOf(a.verdicts[index]), scoreOf(b.verdicts[index]))
		})
	} else if subject.verdicts[index].Outcome != handoff.Inconclusive {
		return nil
	}
	x.ending = append(x.ending, subject.verdicts[index])
	return errEnded
}

func scoreOf(verdict handoff.Verdict) float64 {
	if verdict.Score == nil {
		return -1
	}
	return *verdict.Score
}
