package render

import (
	"fmt"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/text/prompt"
	"triad/handoff"
)

// head writes the status line and all that a caller must act on. It comes first, as some hosts cut the tail.
func (p *page) head(info *api.RunInfo, verdict string) {
	parts := []string{info.Status}
	if verdict != "" {
		parts = append(parts, verdict)
	}
	parts = append(parts, "run "+info.RunID, p.say("cost ", "费用 ")+p.cost(info.Cost),
		fmt.Sprintf("%d+%d tokens", info.Usage.Prompt(), info.Usage.Output))
	p.line("%s", strings.Join(parts, " · "))
	if info.Error != nil {
		p.line("\n%s (%s): %s", p.say("Stopped", "已停止"), info.Error.Kind, inline(info.Error.Message))
	}
	if info.RetryAt != nil {
		p.line("retryAt: %s", info.RetryAt.Format(time.RFC3339))
	}
	if info.Progress != "" {
		p.line("\n%s", info.Progress)
	}
	p.next(info.Next)
	if info.Workspace != "" {
		p.line("\n%s: %s", p.say("Workspace", "工作区"), info.Workspace)
	}
	if info.Truncated {
		read := JSON(api.JobArgs{Action: "read", RunID: info.RunID})
		p.line("\n"+p.say("Shortened. The whole is in %s, and tri_job %s pages through it.",
			"结果已截短。完整内容在 %s，可用 tri_job %s 分页读取。"), info.ResultFile, read)
	}
	for i, warning := range info.Warnings {
		if i == 0 {
			p.line("")
		}
		p.line("- %s: %s", p.say("Warning", "警告"), inline(warning))
	}
	for _, answer := range info.Unsaved {
		p.line("\n"+p.say("%s answered this, which could not be stored:", "%s 的回答未能保存，内容如下：")+"\n%s",
			inline(answer.ModelID), prompt.Fence(answer.Text))
	}
}

func (p *page) cost(cost api.Cost) string {
	if cost.Amount == nil {
		return p.say("unknown", "未知")
	}
	text := cost.Amount.String() + " " + cost.Currency
	if cost.UnknownCalls > 0 {
		text += p.say(" + unknown", " + 未知")
	}
	return text
}

func verdictText(verdict handoff.Outcome, score *float64) string {
	if score == nil {
		return "verdict " + string(verdict)
	}
	return fmt.Sprintf("verdict %s (%g/10)", verdict, *score)
}

func (p *page) pipeline(result *api.PipelineResult) {
	p.head(&result.RunInfo, fmt.Sprintf("%s · %s %d", verdictText(result.Verdict, result.Score),
		p.say("reworks", "返工"), result.Rounds))
	if result.ProductFile != "" {
		p.line("\n%s: %s", p.say("File", "文件"), result.ProductFile)
	}
	p.line("\n## %s\n\n%s", p.say("Result", "成品"), result.Product)
	p.issues(result.Issues)
	p.steps(result.Steps)
}

func (p *page) steps(steps []api.Step) {
	p.line("\n### %s\n", p.say("Steps", "过程"))
	p.line("%s", p.say("| Layer | Model | Round | Status | Time | Tokens | Cost |",
		"| 层 | 模型 | 轮次 | 状态 | 用时 | Tokens | 费用 |"))
	p.line("|---|---|---|---|---|---|---|")
	for _, step := range steps {
		model, status := step.Model, step.Status
		if step.FallbackFrom != "" {
			model += fmt.Sprintf(p.say(" (fallback for %s)", "（替补 %s）"), step.FallbackFrom)
		}
		if step.Choice != "" {
			status += " → " + step.Choice
		}
		if step.Reason != "" {
			status += ": " + step.Reason
		}
		p.line("| %s | %s | %d | %s | %.1f s | %d+%d | %s |", cell(step.Layer), cell(model), step.Round, cell(status),
			float64(step.Ms)/1000, step.Usage.Prompt(), step.Usage.Output, p.cost(step.Cost))
	}
}

func (p *page) doctor(result *api.DoctorResult) {
	p.head(&result.RunInfo, "")
	p.line("\n## %s\n", p.say("Models", "模型"))
	for _, model := range result.Models {
		if model.OK {
			p.line("- %s: ok · %s · %d ms · %q", model.ID, model.Protocol, model.Ms, model.Reply)
		} else {
			p.line("- %s: FAILED · %s · %s", model.ID, model.Protocol, inline(model.Error))
		}
		for _, note := range model.Degraded {
			p.line("  - %s", note)
		}
	}
	if result.Verifier != "" {
		p.line("\n## %s\n\n%s", p.say("Verifier", "验证模型"), inline(result.Verifier))
	}
	box := result.Sandbox
	p.line("\n## %s\n\n%s · available %t · workspace safe %t · keys hidden %t · no network %t · loopback %t",
		p.say("Sandbox", "沙箱"), box.Backend, box.Available, box.WorkspaceSafe, box.KeysHidden,
		box.NoNetwork, box.Loopback)
	if len(box.Ports) > 0 {
		p.line("\nsandbox.ports: %v", box.Ports)
	}
	if box.Shell != "" {
		p.line("\nsandbox.shell: %s", box.Shell)
	}
	for _, text := range []string{box.Reason, box.Advice} {
		if text != "" {
			p.line("\n%s", text)
		}
	}
}

func (p *page) runs(list api.RunList) {
	for _, warning := range list.Warnings {
		p.line("Warning: %s\n", inline(warning))
	}
	if len(list.Runs) == 0 {
		p.line("No runs yet.")
		return
	}
	p.line("| Run | Tool | Status | Verdict | Started | Cost | Task |\n|---|---|---|---|---|---|---|")
	for _, run := range list.Runs {
		if run.Patch != "" {
			run.Status += ", patch " + run.Patch
		}
		p.line("| %s | %s | %s | %s | %s | %s | %s |", run.RunID, run.Tool, run.Status, run.Verdict,
			run.Created.Local().Format(time.DateTime), p.cost(run.Cost), cell(run.Title))
	}
}

func (p *page) next(call *api.Next) {
	if call != nil {
		p.line("\n%s: %s %s", p.say("Next call", "下一步调用"), call.Tool, JSON(call.Input()))
	}
}
