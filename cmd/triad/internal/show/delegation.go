package show

import (
	"fmt"
	"strconv"
	"strings"

	"triad/engine/api"
)

// Delegation is the end of a delegation: the diff, the proof, and last what became of the change.
func Delegation(result api.DelegateResult) string {
	var parts []string
	for _, part := range []string{
		result.Changes.Diff, result.Output, tasks(result.Tasks), checks(result.Checks), evidence(result),
		section("Warnings", result.Warnings), outcome(result),
	} {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.Trim(part, "\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}

// TaskDiff is one task's part of a batch's diff.
func TaskDiff(task api.TaskResult, diff string) string {
	return fmt.Sprintf("Task %s, %s:\n%s\n", Line(task.ID), verdict(task.Accepted), diff)
}

func tasks(results []api.TaskResult) string {
	if len(results) == 0 {
		return ""
	}
	rows := [][]string{{"TASK", "RUN", "VERDICT", "PROOF", "CHANGE", ""}}
	for _, task := range results {
		rows = append(rows, []string{
			Line(task.ID), task.RunID, verdict(task.Accepted), task.Level, size(task.Stat), Line(task.Reason),
		})
	}
	return Table(rows)
}

func verdict(accepted *bool) string {
	switch {
	case accepted == nil:
		return "unproven"
	case *accepted:
		return "accepted"
	}
	return "rejected"
}

func size(stat *api.Stat) string {
	if stat == nil || stat.Files == 0 {
		return "no change"
	}
	return fmt.Sprintf("%s, +%d -%d", count(stat.Files, "file"), stat.Added, stat.Removed)
}

// checks also shows how the output of each failing command ends.
func checks(checks []api.Check) string {
	if len(checks) == 0 {
		return ""
	}
	rows := [][]string{{"COMMAND", "BEFORE", "AFTER"}}
	failures := ""
	for _, check := range checks {
		rows = append(rows, []string{Line(check.Command), ending(check.Before), ending(check.After)})
		if check.After != nil && *check.After != 0 && check.Tail != "" {
			failures += section(Line(check.Command), strings.Split(strings.TrimRight(check.Tail, "\n"), "\n"))
		}
	}
	return Table(rows) + failures
}

func ending(exit *int) string {
	switch {
	case exit == nil:
		return "not run"
	case *exit == 0:
		return "passed"
	}
	return "exit " + strconv.Itoa(*exit)
}

// evidence is empty for a run that stopped, since nothing was judged and its error says why.
func evidence(result api.DelegateResult) string {
	if result.Proof == nil || result.Status != api.StatusDone {
		return ""
	}
	return proofLines(result.Proof) + section("Fixed", result.Proof.Fixed)
}

func outcome(result api.DelegateResult) string {
	changes := result.Changes
	state := verdict(result.Accepted)
	if result.Status != api.StatusDone || result.Proof == nil {
		state = result.Status
	}
	text := fmt.Sprintf("Run %s: %s · %s · cost %s", result.RunID, state, size(changes.Stat), Cost(result.Cost))
	if result.Error != nil {
		text += "\n" + result.Error.Message
	}
	if changes.Applied {
		return text + fmt.Sprintf("\nThe patch is applied; `triad runs undo %s` takes it back.", result.RunID)
	}
	if changes.PatchFile != "" {
		text += fmt.Sprintf("\nThe patch is not applied. It is kept in %s", changes.PatchFile)
	}
	return text
}
