package main

import (
	"github.com/spf13/cobra"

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
			if args.Task, err = textOrStdin(words[0], "the task", textLimit); err != nil {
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
