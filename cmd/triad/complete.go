package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/show"
	"triad/engine"
)

// completedRuns is how far back a run's id is completed.
const completedRuns = 50

// addCompletion adds cobra's own command, made to refuse an unknown shell rather than give it the help to source.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	if err != nil || completion == root {
		return
	}
	completion.Short = "Print a completion script for a shell"
	completion.Example = `  source <(triad completion bash)
  triad completion fish > ~/.config/fish/completions/triad.fish`
	completion.Args = nil
	completion.RunE = needsSubcommand
}

// candidates lists the words that a shell may offer. A broken config or store offers none.
type candidates func(context.Context, *engine.Engine) []string

func oneOf(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func (a *app) complete(list candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return list(cmd.Context(), a.engine), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeFirst completes a command's first argument alone.
func (a *app) completeFirst(list candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(words) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(list)(cmd, words, typed)
	}
}

func runIDs(_ context.Context, e *engine.Engine) (ids []string) {
	list, _ := e.Runs(completedRuns, "")
	for _, run := range list.Runs {
		ids = append(ids, cobra.CompletionWithDesc(run.RunID, run.Status+": "+show.Line(run.Title)))
	}
	return ids
}

// idsIn returns the ids of one list in the result of a tri_config action.
func idsIn(ctx context.Context, e *engine.Engine, action, list string) (ids []string) {
	reply := e.Call(ctx, engine.Request{Tool: "tri_config", Arguments: []byte(`{"action":"` + action + `"}`)})
	var entries []struct{ ID string }
	_ = json.Unmarshal(decode[map[string]json.RawMessage](reply)[list], &entries)
	for _, entry := range entries {
		ids = append(ids, show.Line(entry.ID))
	}
	return ids
}

func modelIDs(ctx context.Context, e *engine.Engine) []string { return idsIn(ctx, e, "show", "models") }

func layerIDs(ctx context.Context, e *engine.Engine) []string { return idsIn(ctx, e, "show", "layers") }

func endpointIDs(ctx context.Context, e *engine.Engine) []string {
	return idsIn(ctx, e, "show", "endpoints")
}

func presetIDs(ctx context.Context, e *engine.Engine) []string {
	return idsIn(ctx, e, "presets", "presets")
}

func endpointsAndPresets(ctx context.Context, e *engine.Engine) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(endpointIDs(ctx, e), presetIDs(ctx, e)))))
}

func toolNames(context.Context, *engine.Engine) []string {
	return []string{
		"tri_run", "tri_review", "tri_ask", "tri_doctor", "tri_config", "tri_job", "team_roles", "team_delegate",
		"agent_role_models", "agent_delegation_route", "agent_delegate", "agent_orchestrate",
	}
}
