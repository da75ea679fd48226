package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

func (a *app) benchCommand() *cobra.Command {
	var args api.BenchArgs
	var yes bool
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure on this repository's own history which model to trust, and what it costs",
		Long: `Give each model the messages of this repository's newest commits as tasks, and judge its work
by those commits' own tests. The repository is never changed. Without --yes, triad finds the
tasks, shows the most that it may spend, and asks.`,
		Example: `  triad bench --dry-run
  triad bench --model MODEL1 --model MODEL2 --budget 2
  triad bench --tasks 30 --command "pytest -q" --yes --json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if args.Tasks < 1 {
				return usagef("--tasks must be 1 or more")
			}
			if yes || args.DryRun {
				return a.printTool(cmd.Context(), api.BenchTool, args)
			}
			return a.askThenBench(cmd.Context(), args)
		},
	}
	flags := cmd.Flags()
	listFlag(cmd, &args.Models, "model",
		"a model's `ID`; may be repeated (default: the worker's, the main model and the team)")
	flags.IntVar(&args.Tasks, "tasks", 10, "use the newest `N` commits that make a task")
	repeatedFlag(cmd, &args.Commands, "command",
		"a test `COMMAND`; may be repeated (default: the project's, else suggested)")
	flags.BoolVar(&args.DryRun, "dry-run", false, "find the tasks, and call no model")
	flags.BoolVarP(&yes, "yes", "y", false, "spend without asking")
	a.workspaceFlag(cmd)
	budgetFlag(cmd, &args.Budget)
	_ = cmd.RegisterFlagCompletionFunc("model", a.complete(modelIDs))
	return cmd
}

// askThenBench finds the tasks first, which is free, so that the user knows what the money is for.
func (a *app) askThenBench(ctx context.Context, args api.BenchArgs) error {
	search := args
	search.DryRun = true
	reply, err := a.tool(ctx, api.BenchTool, search)
	if err != nil {
		return err
	}
	found := decode[api.BenchResult](reply)
	if found.Planned == nil {
		return a.printReply(reply)
	}
	args.Prior = found.RunID
	if len(found.Planned.Models) == 0 {
		return a.printTool(ctx, api.BenchTool, args) // it is refused, with the way to set up a model
	}
	for _, warning := range found.Warnings {
		note("Warning: %s", show.Line(warning))
	}
	note("%s", describeSpend(found))
	answer, err := ask.New(os.Stdin, os.Stderr).Line("Go on? (yes, no)", "no")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return usagef("no model was called; answer yes, or give --yes, to run the bench")
	}
	return a.printTool(ctx, api.BenchTool, args)
}

func describeSpend(found api.BenchResult) string {
	planned := found.Planned
	text := fmt.Sprintf("Tasks found: %d. Each goes to: %s.\n", len(found.Tasks),
		show.Line(strings.Join(planned.Models, ", ")))
	if planned.Budget == 0 {
		return text + "There is no limit to what this may spend, since runBudget is 0; --budget sets one."
	}
	text += fmt.Sprintf("This may spend at most %g %s.", planned.Budget, planned.Currency)
	if len(planned.Unpriced) > 0 {
		text += " That leaves out the models of unknown price: " + show.Line(strings.Join(planned.Unpriced, ", ")) + "."
	}
	return text
}
