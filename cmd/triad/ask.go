package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"triad/engine/api"
)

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
			if args.Question, err = textOrStdin(words[0], "the question", textLimit); err != nil {
				return err
			}
			return a.printTool(cmd.Context(), "tri_ask", args)
		},
	}
	listFlag(cmd, &args.Models, "model", "a model's `ID`; may be repeated (default: the prior's models, else mainModelId)")
	repeatedFlag(cmd, &args.Files, "file", "a file, folder or glob to show, by its `PATH`; may be repeated")
	exploreFlag(cmd, &args.Explore, "let the models read and search the workspace")
	cmd.Flags().StringVar(&args.Prior, "prior", "", "the `RUN` of an earlier question or review, to follow it up")
	_ = cmd.RegisterFlagCompletionFunc("model", a.complete(modelIDs))
	a.runFlags(cmd, &args.RunArgs)
	return cmd
}

// repeatedFlag collects values that may hold commas themselves.
func repeatedFlag(cmd *cobra.Command, list *api.List, name, usage string) {
	cmd.Flags().Func(name, usage, func(value string) error {
		*list = append(*list, value)
		return nil
	})
}

// exploreFlag leaves the argument unset unless it is given, since its default depends on the call.
func exploreFlag(cmd *cobra.Command, explore **bool, usage string) {
	cmd.Flags().BoolFunc("explore", usage, func(text string) error {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return usagef("give true or false")
		}
		*explore = &value
		return nil
	})
}
