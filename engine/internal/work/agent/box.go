package agent

import (
	"cmp"
	"context"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/handoff"
)

// Work is an agent's result, with the key of its box in the call graph.
type Work struct {
	Result
	Box string
}

// Said is the agent's own account of its work.
func (w Work) Said() string {
	if w.Report != nil {
		return w.Report.Summary
	}
	return w.Output
}

// RunInBox runs one agent in a box of its own.
func RunInBox(ctx context.Context, scope run.Scope, label run.Label, job Job) (Work, error) {
	label.Model = job.ModelID
	box := scope.Open(label)
	outcome, err := Run(ctx, box.Scope, job)
	if err != nil {
		outcome.StopReason, outcome.Complaint = run.Stopped, err.Error()
	}
	box.Answered(outcome.ModelID)
	status := outcome.StopReason
	detail := api.BoxDetail{Text: cmp.Or(outcome.Complaint, outcome.Output)}
	if report := outcome.Report; report != nil {
		status, detail.Text = report.Status, ReportText(*report)
	}
	if !job.May.IsEmpty() {
		detail.Diff = outcome.Changes.Within(job.May).Diff()
	}
	box.Close(status, detail, err)
	return Work{outcome, box.Key}, err
}

// ReportText is a whole report as people and models read it.
func ReportText(report handoff.Report) string {
	parts := []string{report.Summary}
	if report.Evidence != "" {
		parts = append(parts, "Evidence:\n"+report.Evidence)
	}
	headings := []string{"Blocking", "Findings", "Unresolved", "Needed files"}
	for i, list := range [][]string{report.Blocking, report.Findings, report.Unresolved, report.NeededFiles} {
		if len(list) > 0 {
			parts = append(parts, headings[i]+":\n- "+strings.Join(list, "\n- "))
		}
	}
	return strings.Join(parts, "\n\n")
}
