package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"triad/engine/api"
)

// skippedShown keeps a report to a screen or two; its JSON has every commit.
const skippedShown = 15

func (p *page) bench(result *api.BenchResult) {
	p.head(&result.RunInfo, "")
	p.line("\n## Tasks\n\nJudged by: %s\n", inline(strings.Join(result.Commands, "; ")))
	for _, task := range result.Tasks {
		p.line("- %.10s %s", task.Commit, inline(task.Subject))
	}
	if len(result.Skipped) > 0 {
		p.line("\n## Skipped\n")
	}
	for _, skipped := range result.Skipped[:min(len(result.Skipped), skippedShown)] {
		p.line("- %.10s %s", skipped.Commit, inline(skipped.Reason))
	}
	if more := len(result.Skipped) - skippedShown; more > 0 {
		p.line("- and %d more, which --json lists", more)
	}
	if len(result.Models) > 0 {
		p.benchModels(result.Models)
		p.benchChoice(result.Choice)
	}
	for _, note := range result.Notes {
		p.line("\n%s", note)
	}
}

func (p *page) benchModels(models []api.BenchModel) {
	rows := [][]string{{"Model", "Right", "Accepted but wrong", "Right but not accepted", "Cost", "Cost per right",
		"Time per task"}}
	for _, model := range models {
		share := func(count int, interval [2]float64) string {
			return fmt.Sprintf("%d/%d (%.0f-%.0f%%)", count, model.Tried, 100*interval[0], 100*interval[1])
		}
		perRight := p.cost(api.Cost{Amount: model.CostPerRight, Currency: model.Cost.Currency})
		if model.Right == 0 {
			perRight = "none right"
		}
		rows = append(rows, []string{
			cell(model.Model),
			share(model.Right, model.Intervals.Right),
			share(model.AcceptedWrong, model.Intervals.AcceptedWrong),
			share(model.RightNotAccepted, model.Intervals.RightNotAccepted),
			p.cost(model.Cost), perRight, fmt.Sprintf("%.0f s", model.Seconds/float64(max(model.Tried, 1))),
		})
	}
	p.line("\n## Models\n")
	p.table(rows)
	p.line("\nThe brackets hold 95%% intervals. Cost and time include failed attempts and verifying.")
}

func (p *page) benchChoice(choice *api.BenchChoice) {
	switch {
	case choice == nil:
		p.line("\nNo model got a task right, so none can be recommended.")
		return
	case choice.Model == choice.Best:
		p.line("\n%s did best, and no model that is known to be cheaper comes close.", choice.Model)
	default:
		p.line("\n%s is the cheapest model that this sample cannot tell from the best, %s.", choice.Model, choice.Best)
	}
	p.line("To make it the worker, put this in config.yaml:\n\n```yaml\n%s```", choice.Config)
}

// table pads its cells, so that it reads well in a terminal too. The first row is the heading.
func (p *page) table(rows [][]string) {
	rule := make([]string, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			rule[i] = strings.Repeat("-", max(len(rule[i]), utf8.RuneCountInString(text)))
		}
	}
	for _, row := range append([][]string{rows[0], rule}, rows[1:]...) {
		for i, text := range row {
			fmt.Fprintf(p, "| %-*s ", len(rule[i]), text)
		}
		p.line("|")
	}
}
