package main

import (
	"github.com/spf13/cobra"

	"triad/engine/api"
)

func (a *app) doctorCommand() *cobra.Command {
	var args api.DoctorArgs
	cmd := &cobra.Command{
		Use:   "doctor [MODEL]",
		Short: "Ask each model for one word, and try the sandbox",
		Long: "Ask each model, or one, for one word, and try the sandbox. " +
			"The requests are paid for like any other.",
		Example:           "  triad doctor\n  triad doctor cheap",
		Args:              takes(0, 1, "at most one model's id"),
		ValidArgsFunction: a.completeFirst(modelIDs),
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) > 0 {
				args.Model = words[0]
			}
			return a.printTool(cmd.Context(), "tri_doctor", args)
		},
	}
	cmd.Flags().StringVar(&args.Model, "model", "", "the same as MODEL")
	_ = cmd.Flags().MarkHidden("model")
	budgetFlag(cmd, &args.Budget)
	return cmd
}

func (a *app) modelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "models [ENDPOINT]",
		Short:             "List the models that each endpoint offers",
		Example:           "  triad models\n  triad models deepseek",
		Args:              takes(0, 1, "at most one endpoint's id"),
		ValidArgsFunction: a.completeFirst(endpointIDs),
		RunE: func(cmd *cobra.Command, words []string) error {
			args := api.ConfigArgs{Action: "list-models", ID: wordOr(words, 0, "")}
			return a.printTool(cmd.Context(), "tri_config", args)
		},
	}
}
