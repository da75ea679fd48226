package main

import (
	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/show"
)

func (a *app) pricesCommand() *cobra.Command {
	return family("prices", "Show and update the prices on which the caps rest", &cobra.Command{
		Use:               "show [MODEL]",
		Short:             "Print each configured model's prices, with their source and date",
		Example:           "  triad prices show\n  triad prices show cheap",
		Args:              takes(0, 1, "at most one model's id"),
		ValidArgsFunction: a.completeFirst(modelIDs),
		RunE: func(_ *cobra.Command, words []string) error {
			list, err := a.engine.Prices(wordOr(words, 0, ""))
			if err != nil {
				return err
			}
			return a.print(list, show.Prices(list))
		},
	}, a.updatePricesCommand())
}

func (a *app) updatePricesCommand() *cobra.Command {
	var from string
	var yes bool
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Fetch today's prices",
		Long: `Fetch the price feed of pydantic's genai-prices into prices.json in triad's home, and name the
configured models whose price moved. Nothing else ever fetches it.`,
		Example: "  triad prices update\n  triad prices update --from data.json",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			update, err := a.engine.UpdatePrices(cmd.Context(), from, yes)
			if err != nil {
				return err
			}
			return a.print(update, show.PriceUpdate(update))
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "read the feed from this `FILE` or URL")
	cmd.Flags().BoolVar(&yes, "yes", false, "take a fall to zero or to under a fifth")
	return cmd
}
