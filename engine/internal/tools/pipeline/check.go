package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// check gives the current work a layer's verdict. Of rival drafts, it first picks one.
func (x *execution) check(ctx context.Context, index int) (review.Result, error) {
	scope, subject := x.visit(index), x.subject(index)
	finalists := []work{*subject}
	if len(x.rivals) > 1 {
		var err error
		if finalists, err = x.compare(ctx, scope.At("compare"), index); err != nil {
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
		found.Turns[0].Choice, found.Turns[0].Reason = finalists[best].modelID, "the best verdict among the drafts, each checked alone"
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
	layer.Model, layer.Models = "", x.models(index)
	return review.Check{
		Layer: layer, Task: x.Task, Plan: x.plan, IssuesBlock: review.IssuesBlock(x.issues), Context: x.Files,
		Work: []review.Piece{{Text: subject.text}}, IsPlan: subject.isPlan, After: x.after, Round: x.rounds,
	}
}

// compareResults puts a pass first, then a fail, which a rework can mend; then the higher score.
func compareResults(a, b review.Result) int {
	order := []handoff.Outcome{handoff.Inconclusive, handoff.Fail, handoff.Pass}
	return cmp.Or(cmp.Compare(slices.Index(order, a.Outcome), slices.Index(order, b.Outcome)), cmp.Compare(scoreOf(a.Verdict), scoreOf(b.Verdict)))
}
