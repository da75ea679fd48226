package pipeline

import (
	"context"
	"slices"
	"strings"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
)

// The statuses of a turn that writes.
const (
	statusDone   = "done"
	statusCutOff = "cut_off"
	statusEmpty  = "empty"
)

const emptyAnswer = "gave an empty answer; if its model reasons at length, raise its maxTokens"

// write has each of a layer's models write, side by side, and takes up what they wrote.
func (x *execution) write(ctx context.Context, index int, rework *complaint) error {
	layer, scope, models := x.Layers[index], x.visit(index), x.models(index)
	request := x.request(index, rework)
	written := make([]work, len(models))
	err := run.RunQuorum(scope.At("heard"), func(quorum *run.Quorum) error {
		turns, errs := run.Each(len(models), func(i int) (run.Turn, error) {
			label := x.label(index, models[i])
			label.Rework = rework != nil && rework.to == index
			return run.TakeTurn(scope.At("member", i), label, x.rounds, func(box run.Scope, turn *run.Turn) error {
				return quorum.Try(box, func() error {
					answer, err := box.AskWhole(ctx, dispatch.Call{ModelID: models[i], FallbackID: layer.FallbackModelID, Request: request})
					written[i] = x.workOf(index, answer, turn)
					return err
				})
			})
		})
		x.record(turns...)
		return x.dropAbsent(written, models, errs)
	})
	usable := soundest(written)
	switch {
	case err != nil:
		if layer.Drafts() && x.draft.text == "" && len(usable) > 0 {
			x.adopt(usable[0]) // paid for, and better than nothing
		}
		return err
	case layer.Drafts():
		return x.takeDrafts(layer, usable)
	}
	x.takeNotes(layer, written[0])
	return nil
}

func (x *execution) workOf(index int, answer dispatch.Answer, turn *run.Turn) work {
	written := work{text: answer.Message.Text, modelID: answer.ModelID, isPlan: x.Layers[index].Kind == config.KindPlan}
	if x.writesFile(index) {
		written.text = unfenced(written.text, x.OutputFile)
	}
	turn.AddAnswer(answer)
	switch turn.Status = statusDone; {
	case strings.TrimSpace(written.text) == "":
		turn.Status, written.text, written.flaw = statusEmpty, "", emptyAnswer
	case answer.Truncated:
		turn.Status, written.flaw = statusCutOff, "was cut off at its output cap; raise its maxTokens, or ask for less"
	}
	turn.Detail.Text = written.text
	return written
}

// dropAbsent goes on without the models whose provider failed, if another one wrote something.
func (x *execution) dropAbsent(written []work, models []string, errs []error) error {
	if err := unlessAnyAnswered(errs); err != nil {
		return err
	}
	var outage error
	kept := slices.Clone(written)
	for i, err := range errs {
		if err != nil {
			outage, kept[i] = err, work{}
		}
	}
	if outage != nil && len(soundest(kept)) == 0 {
		return outage
	}
	copy(written, kept)
	for i, err := range errs {
		if err != nil {
			x.scope.Warn("there is no draft from %q: %v", models[i], err)
		}
	}
	return nil
}

// soundest returns the whole texts, each once, or where there is none those that were cut off.
func soundest(written []work) []work {
	var whole, cut []work
	for _, w := range written {
		switch {
		case w.text == "" || slices.ContainsFunc(whole, func(other work) bool { return other.text == w.text }):
		case w.flaw == "":
			whole = append(whole, w)
		default:
			cut = append(cut, w)
		}
	}
	if len(whole) == 0 {
		return cut
	}
	return whole
}

// takeDrafts ends the pipeline on a draft that is empty or cut off: no check could make it a pass.
func (x *execution) takeDrafts(layer config.Layer, usable []work) error {
	if len(usable) == 0 {
		x.scope.Warn("layer %q %s", layer.ID, emptyAnswer)
		return x.end()
	}
	x.adopt(usable[0])
	if x.draft.flaw != "" {
		x.scope.Warn("layer %q %s", layer.ID, x.draft.flaw)
		return x.end()
	}
	x.rivals = usable
	return nil
}

// adopt makes a text the draft. Verdicts stay only if it is the very text that they judged.
func (x *execution) adopt(draft work) {
	if draft.text == x.draft.text {
		draft.verdicts = x.draft.verdicts
	}
	x.draft, x.output = draft, draft.text
}

func (x *execution) takeNotes(layer config.Layer, notes work) {
	if notes.flaw != "" {
		x.scope.Warn("layer %q %s", layer.ID, notes.flaw)
	}
	if x.notes, x.output = notes, notes.text; notes.isPlan {
		x.plan = notes.text
	}
}
