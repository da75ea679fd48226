package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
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
	layer := x.Layers[index]
	request := x.request(index, rework)
	round := x.round(index)
	written := make([]work, len(round.Models))
	round.Label.Rework = rework != nil && rework.to == index
	round.Ask = func(quorum *run.Quorum, box run.Scope, i int, turn *run.Turn) error {
		return quorum.Try(box, func() error {
			call := dispatch.Call{ModelID: round.Models[i], FallbackID: layer.FallbackModelID, Request: request}
			answer, err := box.AskWhole(ctx, call)
			written[i] = x.workOf(index, answer, turn)
			return err
		})
	}
	round.Judge = func(errs []error) error { return x.dropAbsent(written, round.Models, errs) }
	turns, err := round.Run(x.visit(index))
	x.record(turns...)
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
	turn.Status = statusDone
	switch {
	case strings.TrimSpace(written.text) == "":
		turn.Status, written.text, written.flaw = statusEmpty, "", emptyAnswer
	case answer.Truncated:
		turn.Status, written.flaw = statusCutOff, cutOff(answer)
	}
	turn.Detail.Text = written.text
	return written
}

// cutOff says how much room an answer had, and how much to give the next.
func cutOff(answer dispatch.Answer) string {
	tokens := cmp.Or(answer.CutAt, answer.MoreRoom/2)
	had := fmt.Sprintf("was cut off at its output cap, and needs more than %d tokens", tokens)
	if answer.MoreRoom == 0 {
		return had + "; no higher maxTokens would reach this model, so ask for less, or use another"
	}
	return fmt.Sprintf("%s; set its params.maxTokens to %d or more, or ask for less", had, answer.MoreRoom)
}

// dropAbsent goes on without the models whose provider failed, if another one wrote something.
func (x *execution) dropAbsent(written []work, models []string, errs []error) error {
	var answered []work
	for i, err := range errs {
		if err == nil {
			answered = append(answered, written[i])
		}
	}
	if len(soundest(answered)) == 0 {
		return cmp.Or(errs...)
	}
	for i, err := range errs {
		if err != nil {
			written[i] = work{}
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
	x.notes, x.output = notes, notes.text
	if notes.isPlan {
		x.plan = notes.text
	}
}

// request is what a layer that writes is asked.
func (x *execution) request(index int, rework *complaint) adapters.Request {
	layer := x.Layers[index]
	values := x.values(x.issues)
	if rework != nil {
		values["issuesblock"] = cmp.Or(review.IssuesBlock(rework.issues), wording.Text("no-issues", nil))
	}
	parts := []string{wording.Tagged("files", review.Show(x.Files))}
	if strings.TrimSpace(layer.Template) == "" {
		parts = append(parts, x.everything(layer, values, rework != nil)...)
	} else {
		parts = append(parts, wording.Fill(layer.Template, values))
		if rework != nil {
			parts = append(parts, x.leftOut(layer, values)...)
		}
	}
	if rework != nil {
		parts = append(parts, wording.Text("revise", layer.Kind))
	}
	if x.writesFile(index) {
		parts = append(parts, wording.Text("output-file", x.OutputFile))
	}
	var format *adapters.JSONFormat
	if wanted := layer.Params.JSON; wanted != nil && *wanted {
		format = &adapters.JSONFormat{}
		parts = append(parts, wording.Text("json-reply", nil))
	}
	system := "execute-system"
	if layer.Kind == config.KindPlan {
		system = "plan-system"
	}
	request := wording.Request(layer, system, prompt.Paragraphs(parts...))
	request.JSON = format
	return request
}

func (x *execution) values(issues []handoff.Issue) wording.Values {
	return wording.Values{
		"task": x.Task, "plan": x.plan, "draft": x.draft.text, "output": x.output,
		"issuesblock": review.IssuesBlock(issues),
	}
}

// everything is the question of a layer without a template: the task, and all that there is so far.
func (x *execution) everything(layer config.Layer, values wording.Values, reworking bool) []string {
	parts := []string{wording.Tagged("task", x.Task), wording.Tagged("plan", x.plan)}
	if !x.notes.isPlan {
		parts = append(parts, wording.Tagged("notes", x.notes.text))
	}
	parts = append(parts, wording.Tagged("draft", x.draft.text), wording.Tagged("issues", values["issuesblock"]))
	if layer.Drafts() && x.draft.text != "" && !reworking && layer.System == "" {
		parts = append(parts, wording.Text("improve", nil))
	}
	return parts
}

// leftOut is what a rework must show and the layer's own template does not.
func (x *execution) leftOut(layer config.Layer, values wording.Values) (parts []string) {
	shows := func(name string) bool {
		return wording.Uses(layer.Template, name) || wording.Uses(layer.Template, "output") && values[name] == x.output
	}
	if layer.Kind == config.KindPlan && !shows("plan") {
		parts = append(parts, wording.Tagged("plan", x.plan))
	}
	if !shows("draft") {
		parts = append(parts, wording.Tagged("draft", x.draft.text))
	}
	if !wording.Uses(layer.Template, "issuesblock") {
		parts = append(parts, wording.Tagged("issues", values["issuesblock"]))
	}
	return parts
}
