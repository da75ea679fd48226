package pipeline

import (
	"cmp"
	"strings"

	"triad/adapters"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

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
	} else if parts = append(parts, wording.Fill(layer.Template, values)); rework != nil {
		parts = append(parts, x.leftOut(layer, values)...)
	}
	if rework != nil {
		parts = append(parts, revision(layer))
	}
	if x.writesFile(index) {
		parts = append(parts, wording.Text("output-file", x.OutputFile))
	}
	var format *adapters.JSONFormat
	if wanted := layer.Params.JSON; wanted != nil && *wanted {
		format, parts = &adapters.JSONFormat{}, append(parts, wording.Text("json-reply", nil))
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
	return wording.Values{"task": x.Task, "plan": x.plan, "draft": x.draft.text, "output": x.output, "issuesblock": review.IssuesBlock(issues)}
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

func revision(layer config.Layer) string {
	if layer.Kind == config.KindPlan {
		return wording.Text("revise", "plan")
	}
	return wording.Text("revise", "answer")
}
