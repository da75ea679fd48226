package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/demo"
	"triad/engine"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See a rework, and a gamed fix being caught, with scripted models and no key",
		Long: `See a review send a draft back, and proof catch a fix that only ends the test early.
The models are scripted, so nothing is spent. It all happens in a scratch folder, which is removed.`,
		Example: "  triad demo",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			var story io.Writer = os.Stdout
			if a.json {
				story = io.Discard
			}
			results, err := demo.Run(ctx, story)
			if err != nil {
				return refusal{a.engine.Explain(err), engine.ExitUnsettled, nil}
			}
			if a.json {
				return a.print(results, "")
			}
			return nil
		},
	}
}
