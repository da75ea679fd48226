package show

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"triad/engine/api"
)

const (
	toTheMinute = "2006-01-02 15:04"
	titleRunes  = 50
	// passedShown keeps the statistics to a screen; --json has every run.
	passedShown = 10
)

// Runs is the run history as a table.
func Runs(runs []api.RunSummary) string {
	if len(runs) == 0 {
		return "No runs."
	}
	rows := [][]string{{"RUN", "STARTED", "TOOL", "STATE", "COST", "TASK"}}
	for _, run := range runs {
		title := []rune(Line(run.Title))
		if len(title) > titleRunes {
			title = append(title[:titleRunes], '…')
		}
		rows = append(rows, []string{run.RunID, run.Created.Local().Format(toTheMinute), run.Tool, state(run),
			Cost(run.Cost), string(title)})
	}
	return Table(rows)
}

func state(run api.RunSummary) string {
	parts := []string{run.Status}
	if run.Verdict != "" {
		parts = append(parts, run.Verdict)
	}
	if run.Patch != "" {
		parts = append(parts, "patch "+run.Patch)
	}
	return strings.Join(parts, ", ")
}

// History is the list of runs, followed by its warnings.
func History(list api.RunList) string { return Runs(list.Runs) + section("Warnings", list.Warnings) }

// Stats is the spend of the last days, or of all for zero.
func Stats(stats api.Stats, days int) string {
	period := "All time"
	if days > 0 {
		period = "Last " + count(days, "day")
	}
	today := Cost(stats.Today.Cost)
	if stats.DailyBudget > 0 {
		today += fmt.Sprintf(" (the daily cap is %g)", stats.DailyBudget)
	}
	rows := [][]string{{"Today", today}, {period,
		fmt.Sprintf("%s for %s, %d passed", Cost(stats.Total.Cost), count(stats.Runs, "run"), len(stats.Passed))}}
	if len(stats.Passed) > 0 {
		perPass := stats.Total.Cost
		perPass.Amount = stats.CostPerPass
		rows = append(rows, []string{"For each pass", Cost(perPass) + ", other runs' spend included"})
	}
	text := Table(rows) + spends("DAY", stats.Days) + spends("MODEL", stats.Models) + changes(stats.Changes)
	if len(stats.Passed) > passedShown {
		return text + fmt.Sprintf("\nThe last %d passed runs (--json lists all):\n",
			passedShown) + Runs(stats.Passed[:passedShown])
	} else if len(stats.Passed) > 0 {
		return text + "\nPassed runs:\n" + Runs(stats.Passed)
	}
	return text
}

func spends(heading string, list []api.NamedSpend) string {
	if len(list) == 0 {
		return ""
	}
	rows := [][]string{{heading, "CALLS", "TOKENS", "COST"}}
	for _, spend := range list {
		rows = append(rows, []string{Line(spend.Name), strconv.Itoa(spend.Calls), tokens(spend.Usage),
			Cost(spend.Cost)})
	}
	return "\n" + Table(rows)
}

func changes(stats api.ChangeStats) string {
	if len(stats.ByModel) == 0 {
		return ""
	}
	rows := [][]string{{"Workers", Cost(stats.Workers.Cost)}, {"Verifying", Cost(stats.Verifying.Cost)}}
	if main := stats.AtMainPrices; main != nil {
		estimate := Cost(api.Cost{Amount: &main.EstimatedAmount, Currency: main.Currency})
		rows = append(rows, []string{"Estimate",
			estimate + " for the workers' tokens at the prices of " + Line(main.ModelID)})
	}
	return attempts("WORKER", stats.ByModel) + attempts("PROJECT", stats.ByProject) + "\n" + Table(rows)
}

func attempts(heading string, list []api.ChangeSpend) string {
	share := func(part, whole int) string { return fmt.Sprintf("%d (%d%%)", part, (100*part+whole/2)/max(whole, 1)) }
	rows := [][]string{{heading, "ATTEMPTS", "ACCEPTED", "LATER UNDONE", "COST", "PER ACCEPTED"}}
	for _, row := range list {
		each := "-"
		if row.Accepted > 0 {
			cost := row.Cost
			cost.Amount = row.CostPerAccepted
			each = Cost(cost)
		}
		rows = append(rows, []string{
			Line(row.Name), strconv.Itoa(row.Attempts), share(row.Accepted, row.Attempts),
			share(row.Undone, row.Accepted),
			Cost(row.Cost), each,
		})
	}
	return "\n" + Table(rows)
}

// Pruned says what a prune removed, or would remove.
func Pruned(report api.PruneReport, applied bool) string {
	runs, size, kept := count(report.Runs, "run"), count(report.Bytes, "byte"), "resumed or undone"
	if report.DryRun {
		return fmt.Sprintf("Would prune %s and free %s. Nothing was removed.\n", runs, size) + section("Runs",
			report.RunIDs)
	}
	if applied {
		kept = "resumed"
	}
	return fmt.Sprintf("Pruned %s and freed %s. The ledger is kept, and so is what can be %s.", runs, size, kept)
}

// Action is what the result of a cancel, an apply or an undo says, whichever tool started the run.
type Action struct {
	api.RunInfo
	Changes api.Changes
	Result  struct{ Changes api.Changes }
}

// Describe says what the action did.
func (a Action) Describe(action string) string {
	if action == "cancel" && a.Status != api.StatusCancelled {
		return fmt.Sprintf("Run %s had already ended, and is %s.", a.RunID, a.Status)
	}
	if action == "cancel" {
		return fmt.Sprintf("Run %s is cancelled; it cost %s.\n`triad runs resume %[1]s` carries it on.", a.RunID,
			Cost(a.Cost))
	}
	var files []string
	for _, file := range slices.Concat(a.Changes.Files, a.Result.Changes.Files) {
		files = append(files, Line(file))
	}
	verb := map[string]string{"apply": "Applied", "undo": "Undid"}[action]
	if cmp.Or(a.Changes.State, a.Result.Changes.State) == api.PatchPartlyUndone {
		verb = "Partly undid"
	}
	heading := fmt.Sprintf("%s the patch of run %s in %s", verb, a.RunID, a.Workspace)
	if len(files) == 0 { // a run that was interrupted has no result to name them
		return heading + ".\n" + section("Warnings", a.Warnings)
	}
	return strings.TrimPrefix(section(heading, files), "\n") + section("Warnings", a.Warnings)
}
