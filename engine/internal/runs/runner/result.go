package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
)

// notApplied leads the warnings after a conflict, where `accepted: true` alone would read as work done.
const notApplied = "NOT applied: the patch met a conflict, so the workspace does not have this change"

// load returns a run as the journal has it now.
func (r *Runner) load(record journal.Run, poll int) (api.Result, error) {
	stored, err := r.storedResult(record)
	if err != nil {
		return nil, err
	}
	return r.resultOf(record, stored, poll)
}

func (r *Runner) storedResult(record journal.Run) ([]byte, error) {
	if record.Status == journal.Running || record.Status == journal.Interrupted {
		return nil, nil // what is stored is left from an earlier stop, and may be outdated
	}
	return r.dispatcher.Journal.Result(record.ID)
}

func (r *Runner) resultOf(record journal.Run, stored []byte, poll int) (api.Result, error) {
	var result api.Result = &api.RunInfo{Warnings: []string{}}
	if len(stored) == 0 {
		result.Info().Progress = progressOf(r.dispatcher.Journal, record.ID)
	} else {
		result = r.Tools[record.Tool].newResult()
		if err := json.Unmarshal(stored, result); err != nil {
			return nil, fault.New(fault.Storage, "the stored result of run %s is damaged; its files are in %s: %w",
				record.ID, r.dispatcher.Journal.Dir(record.ID), err)
		}
	}
	info := result.Info()
	info.RunID = record.ID
	info.Status = string(record.Status)
	info.Workspace = record.Workspace
	info.Spend = r.Spend(record.Totals)
	info.Warnings = append(info.Warnings, costWarnings(info.Cost)...)
	switch record.Status {
	case journal.Done:
	case journal.Running:
		info.Next = &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: "wait", RunID: record.ID, Poll: poll + 1}}
	default:
		info.Next = &api.Next{Tool: "tri_job", Arguments: api.JobArgs{Action: "resume", RunID: record.ID}}
		info.Error, info.RetryAt = ErrorOf(record), record.RetryAt
		info.Unsaved = unsavedAnswers(r.dispatcher.Journal, record.ID)
		if len(info.Unsaved) > 0 {
			info.Warnings = append(info.Warnings, "the cost and the usage may leave out "+
				render.Count(len(info.Unsaved), "paid answer")+" that could not be stored")
		}
	}
	r.showPatch(result, record)
	if render.FactsOf(result).Changes.State == api.PatchConflict {
		info.Warnings = slices.Insert(info.Warnings, 0, notApplied)
	}
	return result, nil
}

// ErrorOf returns why a run stopped, or nil.
func ErrorOf(record journal.Run) *api.Error {
	if record.ErrorMessage == "" || record.Status != journal.Paused && record.Status != journal.Errored {
		return nil
	}
	return &api.Error{Kind: record.ErrorKind, Message: record.ErrorMessage}
}

// Spend shows totals, in today's currency when they have none yet.
func (r *Runner) Spend(totals journal.Totals) api.Spend {
	if totals.Currency == "" {
		totals.Currency = r.Settings().Currency
	}
	return run.SpendOf(totals)
}

func costWarnings(cost api.Cost) (warnings []string) {
	if cost.UnknownCalls > 0 {
		warnings = append(warnings, fmt.Sprintf("the money caps do not cover %s of unknown price; "+
			"set inputPrice and outputPrice on each model that lacks them (to 0 for an agent program that your plan "+
			"covers)", render.Count(cost.UnknownCalls, "call")))
	}
	if cost.EstimatedCalls > 0 {
		warnings = append(warnings, fmt.Sprintf("%s had no complete token counts, so an estimate is counted; "+
			"the real use may be higher or lower", render.Count(cost.EstimatedCalls, "call")))
	}
	return warnings
}

// progressOf says in a line how far a run has come.
func progressOf(store *journal.Store, id string) string {
	nodes, err := store.Nodes(id)
	if err != nil {
		return ""
	}
	finished := 0
	var open []string
	for _, node := range nodes {
		if node.Ended.IsZero() {
			open = append(open, node.Name)
		} else if node.Status != run.Stopped {
			finished++
		}
	}
	progress := render.Count(finished, "step") + " finished"
	if len(open) > 0 {
		progress += "; at " + strings.Join(open[:min(len(open), 4)], ", ")
	}
	return progress
}

// unsavedAnswers returns what a stopped run paid for and could not store, so that the caller has it all the same.
func unsavedAnswers(store *journal.Store, runID string) (answers []api.UnsavedAnswer) {
	steps := store.Unsaved(runID)
	for _, place := range slices.Sorted(maps.Keys(steps)) {
		var answer dispatch.Answer
		_ = json.Unmarshal(steps[place], &answer) // this process encoded it
		lines := []string{answer.Message.Text}
		for _, call := range answer.Message.ToolCalls {
			lines = append(lines, call.Name+" "+call.Arguments)
		}
		answers = append(answers, api.UnsavedAnswer{Place: place, ModelID: answer.ModelID,
			Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n")})
	}
	return answers
}
