package degrade

import (
	"fmt"
	"slices"

	"triad/adapters"
)

// Notes has one sentence for each thing that was asked for and that the request's quirks alter. A
// schema and cache markers are triad's own wishes, which no setting takes back, so they are noted
// only when they go beyond the quirks that were known before the call.
func Notes(req adapters.Request, known adapters.Quirks) []string {
	sent := req.Effective()
	quirks := req.Quirks
	req.Quirks = adapters.Quirks{NoCacheMarkers: known.NoCacheMarkers}
	if req.JSON != nil && len(req.JSON.Schema) > 0 {
		req.Quirks.NoJSONSchema, req.Quirks.NoJSONMode = known.NoJSONSchema, known.NoJSONMode
	}
	asked := req.Effective()

	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(asked.Temperature != sent.Temperature, "The temperature was left out, because the model refuses it.")
	note(asked.JSON != nil && sent.JSON == nil,
		"JSON was asked for in the prompt only, because the model refuses JSON mode.")
	note(sent.JSON != nil && len(sent.JSON.Schema) < len(asked.JSON.Schema),
		"The JSON schema was given in the prompt, because the model refuses it as a response format.")
	note(asked.Thinking != sent.Thinking, "The thinking setting was left out, because the model refuses it.")
	note(quirks.BudgetThinking && sent.Thinking != nil && *sent.Thinking &&
		sent.MaxTokens <= adapters.LeastThinkingBudget,
		"Thinking was left off, "+
			"because this model needs an output cap above %d tokens for it.", adapters.LeastThinkingBudget)
	note(asked.Effort != "" && sent.Effort == "", "The reasoning effort %q was left out, because the model refuses it.",
		asked.Effort)
	// The room beside a prompt differs at every turn, so its note has no number that would make each one new.
	crowded := sent.MaxTokens < asked.MaxTokens && sent.MaxTokens == quirks.Room
	note(crowded, "The output cap was lowered to fit beside the prompt, "+
		"in the model's context or the account's rate limit or credit.")
	note(sent.MaxTokens < asked.MaxTokens && !crowded,
		"The output cap was lowered from %d to %d tokens to fit the model.", asked.MaxTokens, sent.MaxTokens)
	note(asked.Cache && !sent.Cache, "Prompt caching was not asked for, because the endpoint refuses cache markers.")
	note(quirks.NoVision && slices.ContainsFunc(req.Messages, hasImages),
		"Images were left out, because the model cannot see them.")
	return notes
}
