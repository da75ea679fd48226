package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// route has a model pick the model of a later layer.
func (x *execution) route(ctx context.Context, index int) error {
	layer := x.Layers[index]
	var ids, described []string
	for _, option := range layer.Choices {
		ids = append(ids, option.Model)
		described = append(described, strings.TrimSuffix("- "+option.Model+": "+option.When, ": "))
	}
	question := wording.Tagged("task", x.Task)
	if strings.TrimSpace(layer.Template) != "" {
		question = wording.Fill(layer.Template, x.values(x.issues))
	}
	question = prompt.Paragraphs(question, wording.Tagged("options", strings.Join(described, "\n")))
	round, ids := x.round(index), distinct(ids)
	round.Label.Model = round.Models[0]
	call := dispatch.Call{ModelID: round.Label.Model, Request: wording.Request(layer, "route-system", question)}
	turn, err := run.TakeTurn(x.visit(index), round.Label, x.rounds, func(box run.Scope, turn *run.Turn) error {
		picked, err := choose(ctx, box, layer, call, ids)
		turn.AddAnswer(picked.Answer)
		turn.Status = string(handoff.Inconclusive)
		turn.Detail.Text = picked.Message.Text
		if picked.index >= 0 {
			turn.Status, turn.Choice, turn.Reason = statusDone, ids[picked.index], picked.reason
		} else if err == nil {
			x.scope.Warn("the route %q gave no usable choice, so %q keeps its own model", layer.ID, layer.Target)
		}
		return err
	})
	x.record(turn)
	x.states[slices.IndexFunc(x.Layers, named(layer.Target))].routed = turn.Choice
	return err
}

// choice is a model's pick among options. Its index is -1 when the answer is unusable.
type choice struct {
	dispatch.Answer
	index  int
	reason string
}

// choose adds the format of a choice to a call, and reads its answer.
func choose(
	ctx context.Context, scope run.Scope, layer config.Layer, call dispatch.Call, options []string,
) (choice, error) {
	listed, _ := json.Marshal(options)
	question := &call.Request.Messages[0].Text
	*question = prompt.Paragraphs(*question, wording.Text("choice", string(listed)))
	call.FallbackID = layer.FallbackModelID
	call.Request.JSON = wording.Format(layer, "choice", string(listed))
	answer, err := scope.AskWhole(ctx, call)
	picked := choice{Answer: answer, index: -1}
	if err == nil && !answer.Truncated && !answer.PartlySeen {
		picked.index, picked.reason = handoff.ReadChoice(answer.Message.Text, options)
	}
	return picked, err
}

// compare narrows the rival drafts to those that the layer's models prefer. Each model sees them
// unnamed and in both orders, so that a liking for the first or the last place picks no winner.
// Where they are too long to show together, or nothing usable is said, all of them stay.
func (x *execution) compare(ctx context.Context, scope run.Scope, index int) ([]work, error) {
	together := x.checkOf(index, work{})
	for _, rival := range x.rivals {
		together.Work = append(together.Work, review.Piece{Text: rival.text})
	}
	fits, err := together.Fits(scope)
	if err != nil || !fits {
		return x.rivals, err
	}
	round := x.round(index)
	picks := make([][]int, len(round.Models))
	round.Ask = func(quorum *run.Quorum, box run.Scope, i int, turn *run.Turn) error {
		return quorum.Try(box, func() (err error) {
			picks[i], err = x.askBothOrders(ctx, box, index, turn)
			return err
		})
	}
	turns, err := round.Run(scope)
	x.record(turns...)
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
			parts = append(parts, "Candidate "+letter+":\n"+wording.Tagged("candidate",
				x.rivals[rivalAt(order, place)].text))
		}
		request := wording.Request(layer, "compare", prompt.Paragraphs(parts...))
		call := dispatch.Call{ModelID: turn.Model, Reviewer: true, Request: request}
		return choose(ctx, box.At("order"+strconv.Itoa(order)), layer, call, letters)
	})
	turn.AddAnswer(choices[0].Answer)
	turn.AddAnswer(choices[1].Answer)
	turn.Status = string(handoff.Inconclusive)
	err := cmp.Or(errs...)
	if dispatch.IsProviderError(err) {
		err = cmp.Or(errs[1], err) // one call's outage must not hide that the other met a cap
	}
	if err != nil || choices[0].index < 0 || choices[1].index < 0 {
		return nil, err
	}
	picks := []int{rivalAt(0, choices[0].index), rivalAt(1, choices[1].index)}
	turn.Reason = "the pick changed with the order of the drafts"
	if picks[0] == picks[1] {
		turn.Status, turn.Choice, turn.Reason = statusDone, x.rivals[picks[0]].modelID, choices[0].reason
	}
	turn.Detail.Text = prompt.Paragraphs(turn.Choice, turn.Reason)
	return picks, nil
}
