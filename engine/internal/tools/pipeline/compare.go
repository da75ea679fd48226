package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// compare narrows the rival drafts to those that the layer's models prefer. Each model sees them
// unnamed and in both orders, so that a liking for the first or the last place picks no winner.
// Where they are too long to show together, or nothing usable is said, all of them stay.
func (x *execution) compare(ctx context.Context, scope run.Scope, index int) ([]work, error) {
	together := x.checkOf(index, work{})
	for _, rival := range x.rivals {
		together.Work = append(together.Work, review.Piece{Text: rival.text})
	}
	if fits, err := together.Fits(scope); err != nil || !fits {
		return x.rivals, err
	}
	judges := x.models(index)
	picks := make([][]int, len(judges))
	err := run.RunQuorum(scope.At("heard"), func(quorum *run.Quorum) error {
		turns, errs := run.Each(len(judges), func(i int) (run.Turn, error) {
			return run.TakeTurn(scope.At("member", i), x.label(index, judges[i]), x.rounds, func(box run.Scope, turn *run.Turn) error {
				return quorum.Try(box, func() (err error) {
					picks[i], err = x.askBothOrders(ctx, box, index, turn)
					return err
				})
			})
		})
		x.record(turns...)
		return unlessAnyAnswered(errs)
	})
	votes := make([]int, len(x.rivals))
	for _, pick := range slices.Concat(picks...) {
		votes[pick]++
	}
	var finalists []work
	for i, rival := range x.rivals {
		if votes[i] == slices.Max(votes) {
			finalists = append(finalists, rival)
		}
	}
	return finalists, err
}

// askBothOrders returns a model's pick in each order, or none unless both are usable.
func (x *execution) askBothOrders(ctx context.Context, box run.Scope, index int, turn *run.Turn) ([]int, error) {
	count := len(x.rivals)
	rivalAt := func(order, place int) int { return [...]int{place, count - 1 - place}[order] }
	letters := make([]string, count)
	for place := range letters {
		letters[place] = string(rune('A' + place))
	}
	layer := x.Layers[index]
	criteria := wording.Tagged("criteria", layer.System)
	layer.System = ""
	choices, errs := run.Each(2, func(order int) (choice, error) {
		parts := []string{wording.Tagged("files", review.Show(x.Files)), wording.Tagged("task", x.Task), criteria}
		for place, letter := range letters {
			parts = append(parts, "Candidate "+letter+":\n"+wording.Tagged("candidate", x.rivals[rivalAt(order, place)].text))
		}
		call := dispatch.Call{ModelID: turn.Model, Reviewer: true, Request: wording.Request(layer, "compare", prompt.Paragraphs(parts...))}
		return choose(ctx, box.At("order"+strconv.Itoa(order)), layer, call, letters)
	})
	turn.AddAnswer(choices[0].Answer)
	turn.AddAnswer(choices[1].Answer)
	turn.Status = string(handoff.Inconclusive)
	if err := cmp.Or(firstStopping(errs), cmp.Or(errs...)); err != nil || choices[0].index < 0 || choices[1].index < 0 {
		return nil, err
	}
	picks := []int{rivalAt(0, choices[0].index), rivalAt(1, choices[1].index)}
	if turn.Reason = "the pick changed with the order of the drafts"; picks[0] == picks[1] {
		turn.Status, turn.Choice, turn.Reason = statusDone, x.rivals[picks[0]].modelID, choices[0].reason
	}
	turn.Detail.Text = prompt.Paragraphs(turn.Choice, turn.Reason)
	return picks, nil
}

// firstStopping keeps one call's outage from hiding that the other met a cap.
func firstStopping(errs []error) error {
	for _, err := range errs {
		if err != nil && !dispatch.IsProviderError(err) {
			return err
		}
	}
	return nil
}

// unlessAnyAnswered is the error of a round that needs one answer.
func unlessAnyAnswered(errs []error) error {
	if err := run.Fatal(errs...); err != nil || slices.Contains(errs, nil) {
		return err
	}
	return errs[0]
}
