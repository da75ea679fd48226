package render

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"triad/engine/api"
)

// These keep a report to a screen or two; its JSON has every commit.
const (
	reasonsShown = 15
	commitsShown = 3
)

func (p *page) bench(result *api.BenchResult) {
	p.head(&result.RunInfo, "")
	p.line("\n## Tasks\n\nJudged by: %s", inline(strings.Join(result.Commands, "; ")))
	for i, task := range result.Tasks {
		if i == 0 {
			p.line("")
		}
		p.line("- %.10s %s", task.Commit, inline(task.Subject))
	}
	p.benchSkipped(result.Skipped)
	if len(result.Trials) > 0 {
		p.benchModels(result.Models)
		p.benchChoice(result.Choice)
	}
	for _, note := range result.Notes {
		p.line("\n%s", note)
	}
}

// benchSkipped gives each reason one line, so that the many commits without tests do not crowd out the rest.
func (p *page) benchSkipped(skipped []api.BenchSkip) {
	var reasons []string
	commits := map[string][]string{}
	for _, skip := range skipped {
		if commits[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		commits[skip.Reason] = append(commits[skip.Reason], fmt.Sprintf("%.10s", skip.Commit))
	}
	if len(reasons) > 0 {
		p.line("\n## Skipped\n")
	}
	for _, reason := range reasons[:min(len(reasons), reasonsShown)] {
		ids := commits[reason]
		named := strings.Join(ids[:min(len(ids), commitsShown)], ", ")
		if len(ids) > commitsShown {
			named += fmt.Sprintf(" and %d more", len(ids)-commitsShown)
		}
		p.line("- %s: %s", named, inline(reason))
	}
	if len(reasons) > reasonsShown {
		p.line("- and others, which --json lists")
	}
}

func (p *page) benchModels(models []api.BenchModel) {
	rows := [][]string{
		{"Model", "Right", "Accepted but wrong", "Right but not accepted", "Cost", "Cost per right", "Time per task"},
	}
	for _, model := range models {
		intervals := model.Intervals
		perRight, perTask := "-", "-"
		if model.Right > 0 {
			perRight = estimate(model.CostPerRight, model.Cost.Currency) + bracket(intervals.CostPerRight)
		}
		if model.Tried > 0 {
			perTask = twoFigures(model.Seconds/float64(model.Tried)) + " s" + bracket(intervals.SecondsPerTask)
		}
		rows = append(rows, []string{
			cell(model.Model),
			share(model.Right, model.Tried, intervals.Right),
			share(model.AcceptedWrong, model.Accepted, intervals.AcceptedWrong),
			share(model.RightNotAccepted, model.Right, intervals.RightNotAccepted),
			p.cost(model.Cost), perRight, perTask,
		})
	}
	p.line("\n## Models\n")
	p.table(rows)
	p.line("\nThe three counts are out of the tasks, the accepted changes and the right changes. " +
		"The brackets hold 95%% intervals. Cost and time include failed attempts and verifying.")
}

func share(count, of int, interval [2]float64) string {
	if of == 0 {
		return "0/0"
	}
	return fmt.Sprintf("%d/%d (%.0f-%.0f%%)", count, of, 100*interval[0], 100*interval[1])
}

func estimate(amount *json.Number, currency string) string {
	if amount == nil {
		return "unknown"
	}
	value, _ := amount.Float64() // the bench wrote it
	return twoFigures(value) + " " + currency
}

func bracket(interval *[2]float64) string {
	if interval == nil {
		return ""
	}
	return " (" + twoFigures(interval[0]) + "-" + twoFigures(interval[1]) + ")"
}

// twoFigures rounds to two significant figures, and writes no exponent.
func twoFigures(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (p *page) benchChoice(choice *api.BenchChoice) {
	switch {
	case choice == nil:
		p.line("\nNo model got a task right, so none can be recommended.")
		return
	case choice.Model == choice.Best:
		p.line("\n%s did best. Of the models that this sample cannot tell from it, "+
			"none is known to cost less per right result.", inline(choice.Model))
	default:
		p.line("\n%s is the cheapest model that this sample cannot tell from the best, %s.",
			inline(choice.Model), inline(choice.Best))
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
