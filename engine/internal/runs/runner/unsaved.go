package runner

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
)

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
		answers = append(answers, api.UnsavedAnswer{Place: place, ModelID: answer.ModelID, Text: strings.TrimPrefix(strings.Join(lines, "\n"), "\n")})
	}
	return answers
}
