package main

import (
	"strings"

	"github.com/spf13/cobra"

	"triad/engine"
	"triad/engine/api"
)

func (a *app) runCommand() *cobra.Command {
	var args api.PipelineArgs
	cmd := &cobra.Command{
		Use:   "run TASK",
		Short: "Plan, write and review a task, reworking it until it passes",
		Long: `Take a task through the configured layers: by default one model plans, a cheaper one
writes, and a third reviews. A TASK of - is read from stdin.
Ctrl-C cancels the run and prints what it had; "triad runs resume" carries it on.`,
		Example: `  triad run "Write a haiku about rain"
  triad run "Write the README for this" --file main.go --output-file README.md
  triad run - --layers execute,review --budget 0.10 < task.md`,
		Args:              takes(1, 1, "one task, in quotes, or - for stdin"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			args.Task, err = textOrStdin(words[0], "the task", textLimit)
			if err != nil {
				return err
			}
			return a.printTool(cmd.Context(), "tri_run", args)
		},
	}
	listFlag(cmd, &args.Layers, "layers", "the `IDS` of the layers to run, in order, separated by commas")
	repeatedFlag(cmd, &args.Files, "file", "a file, folder or glob to give as context, by its `PATH`; may be repeated")
	listFlag(cmd, &args.Files, "files", "several such `PATHS`, separated by commas")
	cmd.Flags().StringVar(&args.OutputFile, "output-file", "", "write the product to a new file at this `PATH`")
	_ = cmd.RegisterFlagCompletionFunc("layers", a.complete(layerIDs))
	a.runFlags(cmd, &args.RunArgs)
	return cmd
}

func (a *app) askCommand() *cobra.Command {
	var args api.AskArgs
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Put a question to one model, or to several side by side",
		Long: `Put a question to one model, or to several side by side. A QUESTION of - is read from stdin.
Exit status: 0 at least one model answered; 3 none did, or the run is unfinished.`,
		Example: `  triad ask "Is this lock needed?" --file cache.go
  triad ask "Where are retries handled?" --explore --model MODEL1 --model MODEL2
  triad ask "And on a time-out?" --prior RUN`,
		Args:              takes(1, 1, "one question, in quotes, or - for stdin"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			args.Question, err = textOrStdin(words[0], "the question", textLimit)
			if err != nil {
				return err
			}
			return a.printTool(cmd.Context(), "tri_ask", args)
		},
	}
	listFlag(cmd, &args.Models, "model",
		"a model's `ID`; may be repeated (default: the prior's models, else mainModelId)")
	repeatedFlag(cmd, &args.Files, "file", "a file, folder or glob to show, by its `PATH`; may be repeated")
	exploreFlag(cmd, &args.Explore, "let the models read and search the workspace")
	cmd.Flags().StringVar(&args.Prior, "prior", "", "the `RUN` of an earlier question or review, to follow it up")
	_ = cmd.RegisterFlagCompletionFunc("model", a.complete(modelIDs))
	a.runFlags(cmd, &args.RunArgs)
	return cmd
}

func (a *app) callCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call any tool as a host would, and wait for the end",
		Long: `Call any tool as a host would, and wait for the end. JSON of - is read from stdin.
The guards on tri_config hold, and a result past inlineBytes is shortened.`,
		Example: `  triad call tri_config '{"action":"presets"}'
  triad call team_roles
  triad call team_delegate - < job.json`,
		Args:              takes(1, 2, "a tool's name, and its arguments as one JSON object in quotes"),
		ValidArgsFunction: a.completeFirst(toolNames),
		RunE: func(cmd *cobra.Command, words []string) error {
			arguments, err := textOrStdin(wordOr(words, 1, "{}"), "the JSON", messageLimit)
			if err != nil {
				return err
			}
			request := engine.Request{Tool: strings.TrimSpace(words[0]), Arguments: []byte(arguments)}
			reply, err := a.invoke(cmd.Context(), request)
			if err != nil {
				return err
			}
			return a.printReply(reply)
		},
	}
	a.workspaceFlag(cmd)
	return cmd
}
