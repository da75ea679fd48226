package pipeline

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// route has a model pick the model of a later layer.
func (x *execution) route(ctx context.Context, index int) error {
	layer := x.Layers[index]
	var ids, described []string
	for _, option := range layer.Choices {
		ids, described = append(ids, option.Model), append(described, strings.TrimSuffix("- "+option.Model+": "+option.When, ": "))
	}
	question := wording.Tagged("task", x.Task)
	if strings.TrimSpace(layer.Template) != "" {
		question = wording.Fill(layer.Template, x.values(x.issues))
	}
	question = prompt.Paragraphs(question, wording.Tagged("options", strings.Join(described, "\n")))
	modelID := x.models(index)[0]
	turn, err := run.TakeTurn(x.visit(index), x.label(index, modelID), x.rounds, func(box run.Scope, turn *run.Turn) error {
		picked, err := choose(ctx, box, layer, dispatch.Call{ModelID: modelID, Request: wording.Request(layer, "route-system", question)}, distinct(ids))
		turn.AddAnswer(picked.Answer)
		turn.Status, turn.Detail.Text = string(handoff.Inconclusive), picked.Message.Text
		if picked.index >= 0 {
			turn.Status, turn.Choice, turn.Reason = statusDone, distinct(ids)[picked.index], picked.reason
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
func choose(ctx context.Context, scope run.Scope, layer config.Layer, call dispatch.Call, options []string) (choice, error) {
	listed, _ := json.Marshal(options)
	question := &call.Request.Messages[0].Text
	*question = prompt.Paragraphs(*question, wording.Text("choice", string(listed)))
	call.FallbackID, call.Request.JSON = layer.FallbackModelID, wording.Format(layer, "choice", string(listed))
	answer, err := scope.AskWhole(ctx, call)
	picked := choice{Answer: answer, index: -1}
	if err == nil && !answer.Truncated && !answer.PartlySeen {
		picked.index, picked.reason = handoff.ReadChoice(answer.Message.Text, options)
	}
	return picked, err
}
