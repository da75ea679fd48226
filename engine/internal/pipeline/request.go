package pipeline

import (
	"cmp"
	"strings"

	"triad/adapters"
	"triad/engine/internal/config"
	"triad/engine/internal/review"
	"triad/engine/internal/review/prompt"
	"triad/handoff"
)

// request is what a layer that writes is asked.
func (x *execution) request(index int, rework *complaint) adapters.Request {
	layer := x.Layers[index]
	values := x.values(x.issues)
	if rework != nil {
		values["issuesblock"] = cmp.Or(review.IssuesBlock(rework.issues), prompt.Text("no-issues", nil))
	}
	parts := []string{prompt.Tagged("files", review.Show(x.Files))}
	if strings.TrimSpace(layer.Template) == "" {
		parts = append(parts, x.everything(layer, values, rework != nil)...)
	} else if parts = append(parts, prompt.Fill(layer.Template, values)); rework != nil {
		parts = append(parts, x.leftOut(layer, values)...)
	}
	if rework != nil {
		parts = append(parts, revision(layer))
	}
	if x.writesFile(index) {
		parts = append(parts, prompt.Text("output-file", prompt.Values{"file": x.OutputFile}))
	}
	var format *adapters.JSONFormat
	if wanted := layer.Params.JSON; wanted != nil && *wanted {
		format, parts = &adapters.JSONFormat{}, append(parts, prompt.Text("json-reply", nil))
	}
	system := "execute-system"
	if layer.Kind == config.KindPlan {
		system = "plan-system"
	}
	request := prompt.Request(layer, system, prompt.Join(parts...))
	request.JSON = format
	return request
}

func (x *execution) values(issues []handoff.Issue) prompt.Values {
	return prompt.Values{"task": x.Task, "plan": x.plan, "draft": x.draft.text, "output": x.output, "issuesblock": review.IssuesBlock(issues)}
}

// everything is the question of a layer without a template: the task, and all that there is so far.
func (x *execution) everything(layer config.Layer, values prompt.Values, reworking bool) []string {
	parts := []string{prompt.Tagged("task", x.Task), prompt.Tagged("plan", x.plan)}
	if !x.notes.isPlan {
		parts = append(parts, prompt.Tagged("notes", x.notes.text))
	}
	parts = append(parts, prompt.Tagged("draft", x.draft.text), prompt.Tagged("issues", values["issuesblock"]))
	if drafts(layer) && x.draft.text != "" && !reworking && layer.System == "" {
		parts = append(parts, prompt.Text("improve", nil))
	}
	return parts
}

// leftOut is what a rework must show and the layer's own template does not.
func (x *execution) leftOut(layer config.Layer, values prompt.Values) (parts []string) {
	shows := func(name string) bool {
		return prompt.Uses(layer.Template, name) || prompt.Uses(layer.Template, "output") && values[name] == x.output
	}
	if layer.Kind == config.KindPlan && !shows("plan") {
		parts = append(parts, prompt.Tagged("plan", x.plan))
	}
	if !shows("draft") {
		parts = append(parts, prompt.Tagged("draft", x.draft.text))
	}
	if !prompt.Uses(layer.Template, "issuesblock") {
		parts = append(parts, prompt.Tagged("issues", values["issuesblock"]))
	}
	return parts
}

func revision(layer config.Layer) string {
	if layer.Kind == config.KindPlan {
		return prompt.Text("revise", prompt.Values{"what": "plan"})
	}
	return prompt.Text("revise", prompt.Values{"what": "answer"})
}
