package render

import (
	"cmp"
	"fmt"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/text/prompt"
	"triad/handoff"
)

func (p *page) review(result *api.ReviewResult) {
	p.head(&result.RunInfo, fmt.Sprintf("%s · %s %d", verdictText(result.Verdict, result.Score),
		p.say("segments", "分段"), result.Segments))
	if result.Summary != "" {
		p.line("\n%s: %s", p.say("Summary", "概要"), inline(result.Summary))
	}
	p.issues(result.Issues)
	p.heading(len(result.Prior), "Earlier findings", "上次的问题")
	for i, old := range result.Prior {
		state := p.say("not known", "未能确定")
		if old.Mended != nil {
			state = map[bool]string{true: p.say("mended", "已修复"), false: p.say("not mended", "未修复")}[*old.Mended]
		}
		p.line("%d. [%s] %s", i+1, state, strings.TrimSpace(issuePlace(old.Issue)+" "+inline(old.Text)))
	}
	p.heading(len(result.Checks), "Commands", "命令")
	for _, check := range result.Checks {
		exit := *cmp.Or(check.After, new(0))
		if p.line("- %s: exit %d", inline(check.Command), exit); exit != 0 {
			p.block(check.Tail)
		}
	}
	p.heading(len(result.Skipped), "Skipped", "已跳过")
	for _, skipped := range result.Skipped {
		p.line("- %s: %s", inline(skipped.File), inline(skipped.Reason))
	}
	p.steps(result.Steps)
}

// heading starts a section, unless it would have no items.
func (p *page) heading(items int, english, chinese string) {
	if items > 0 {
		p.line("\n### %s\n", p.say(english, chinese))
	}
}

// block quotes a text of several lines under a list's item.
func (p *page) block(text string) {
	if strings.TrimSpace(text) != "" {
		p.line("  %s", strings.ReplaceAll(prompt.Fence(text), "\n", "\n  "))
	}
}

func (p *page) issues(issues []handoff.Issue) {
	p.heading(len(issues), "Issues", "问题")
	for _, issue := range issues {
		text := strings.TrimSpace(issuePlace(issue) + " " + inline(issue.Text))
		if len(issue.Models) > 0 {
			text += " (" + strings.Join(issue.Models, ", ") + ")"
		}
		p.line("- [%s] %s", p.issueLabel(issue), text)
		if issue.Quote != "" {
			p.line("  > %s", inline(issue.Quote))
		}
		if issue.IsReproduced() {
			p.line("  %s %s:", p.say("Test", "测试"), inline(issue.Test))
			p.block(issue.TestSource)
			p.block(issue.TestOutput)
		} else if issue.Test != "" && issue.RefutedBy == "" {
			p.line(p.say("  Its test %s showed nothing: %s", "  测试 %s 未能说明问题：%s"), inline(issue.Test),
				inline(issue.TestOutput))
		}
	}
}

func (p *page) issueLabel(issue handoff.Issue) string {
	label := string(issue.Severity)
	if issue.IsReproduced() {
		label += p.say(", reproduced", "，已复现")
	}
	if issue.Unverified {
		label += p.say(", unverified", "，未核实")
	}
	if issue.RefutedBy != "" {
		label += fmt.Sprintf(p.say(", refuted as a blocker by %s", "，%s 认为不构成阻塞"), issue.RefutedBy)
	}
	if issue.Earlier > 0 {
		label += fmt.Sprintf(p.say(", earlier finding %d", "，上次的问题 %d"), issue.Earlier)
	}
	return label
}

func issuePlace(issue handoff.Issue) string {
	if issue.Line > 0 {
		return fmt.Sprintf("%s:%d", inline(issue.File), issue.Line)
	}
	return inline(issue.File)
}

// answers quotes each text where there are several, so that no model can write under another's name.
func (p *page) answers(result *api.AskResult) {
	p.head(&result.RunInfo, "")
	for _, answer := range result.Answers {
		p.line("\n## %s · %s", answer.Model, p.cost(answer.Cost))
		if answer.Error != "" {
			p.line("\n%s: %s", p.say("Error", "错误"), inline(answer.Error))
		}
		if answer.Text != "" && len(result.Answers) > 1 {
			p.line("\n%s", prompt.Fence(answer.Text))
		} else if answer.Text != "" {
			p.line("\n%s", answer.Text)
		}
	}
}
