package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"triad/engine/api"
)

func (a *app) workspaceFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.options.Workspace, "workspace", "", "the `DIR` that paths are relative to (default: the host's project, else the working directory)")
	_ = cmd.MarkFlagDirname("workspace")
}

func budgetFlag(cmd *cobra.Command, budget **float64) {
	cmd.Flags().Func("budget", "the most that this run may cost, an `AMOUNT` up to runBudget", func(text string) error {
		amount, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(amount) || math.IsInf(amount, 0) || amount <= 0 {
			return usagef("give an amount above 0, such as 0.50")
		}
		*budget = &amount
		return nil
	})
}

// runFlags are those of every command that starts a run.
func (a *app) runFlags(cmd *cobra.Command, args *api.RunArgs) {
	a.workspaceFlag(cmd)
	budgetFlag(cmd, &args.Budget)
	cmd.Flags().StringVar(&args.OperationID, "operation-id", "", "the same `ID` with the same input returns the same run, at no cost")
}

// listFlag collects names that are separated by commas, or given one flag at a time.
func listFlag(cmd *cobra.Command, list *api.List, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			*list = append(*list, strings.TrimSpace(item))
		}
		return nil
	})
}
