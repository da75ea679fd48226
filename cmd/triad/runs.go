package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

func (a *app) runsCommand() *cobra.Command {
	return family("runs", "Look at past runs, and cancel, resume, apply or undo them",
		a.listCommand(), a.showCommand(),
		a.actionCommand("cancel", "Stop a run, in whichever process it is"), a.resumeCommand(),
		a.actionCommand("apply", "Write a finished run's patch into its workspace"),
		a.actionCommand("undo", "Restore the files that a run's patch changed"),
		a.statsCommand(), a.pruneCommand())
}

func (a *app) listCommand() *cobra.Command {
	var limit int
	var before string
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the newest runs", Args: noArguments,
		Example: "  triad runs list\n  triad runs list --limit 100 --before RUN",
		RunE: func(*cobra.Command, []string) error {
			if limit < 1 {
				return usagef("--limit must be 1 or more")
			}
			list, err := a.engine.Runs(limit, before)
			if err != nil {
				return err
			}
			return a.print(list, show.History(list))
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` runs")
	cmd.Flags().StringVar(&before, "before", "", "list the runs that are older than this `RUN`")
	_ = cmd.RegisterFlagCompletionFunc("before", a.complete(runIDs))
	return cmd
}

func (a *app) statsCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use: "stats", Short: "Sum the spend, and the accepted changes of each model and project", Args: noArguments,
		Example: "  triad runs stats\n  triad runs stats --days 0",
		RunE: func(*cobra.Command, []string) error {
			if days < 0 || days > mostDays {
				return usagef("--days must be from 1 to %d, or 0 for all", mostDays)
			}
			stats, err := a.engine.Stats(days)
			if err != nil {
				return err
			}
			return a.print(stats, show.Stats(stats, days))
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "sum the last `N` days, or all for 0")
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	var olderThan string
	var options api.PruneOptions
	cmd := &cobra.Command{
		Use: "prune", Short: "Drop the detail and the files of old runs", Args: noArguments,
		Long: `Drop the detail and the files of old runs. The ledger is kept, and so is every run
that can still be resumed or undone, with the runs that it builds on.`,
		Example: "  triad runs prune\n  triad runs prune --older-than 7d\n  triad runs prune --applied --dry-run",
		RunE: func(*cobra.Command, []string) error {
			age, err := parseAge(olderThan)
			if err != nil {
				return err
			}
			options.OlderThan = age
			report, err := a.engine.Prune(options)
			if err != nil {
				return err
			}
			return a.print(report, show.Pruned(report, options.Applied))
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "30d", "the `AGE` past which a run goes, such as 7d or 12h")
	cmd.Flags().BoolVar(&options.Applied, "applied", false,
		"take runs whose patch is applied too; they can then no longer be undone")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "list what would go, and remove nothing")
	return cmd
}

// mostDays is a century, well inside what a time.Duration holds.
const mostDays = 36500

// parseAge adds days to Go's durations. A bare number is refused, since its unit would be a guess.
func parseAge(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days >= 0 && days <= mostDays {
			return time.Duration(days * float64(day)), nil
		}
	} else if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return age, nil
	}
	return 0, usagef("--older-than %.40q is no age; give a number and a unit, such as 30d, 12h or 90m", text)
}

// aboutRun is a command whose one argument is a run's id.
func (a *app) aboutRun(verb, short string, do func(cmd *cobra.Command, runID string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " RUN", Short: short, Example: "  triad runs " + verb + " RUN",
		Args:              takes(1, 1, "one run's id, from `triad runs list`"),
		ValidArgsFunction: a.completeFirst(runIDs),
		RunE:              func(cmd *cobra.Command, words []string) error { return do(cmd, words[0]) },
	}
}

func (a *app) showCommand() *cobra.Command {
	var requests, result bool
	const short = "Draw a run as a tree, with each step's model, time and cost"
	cmd := a.aboutRun("show", short, func(cmd *cobra.Command, runID string) error {
		if result {
			return a.printTool(cmd.Context(), "tri_job", api.JobArgs{RunID: runID})
		}
		return a.printTree(cmd.Context(), runID, requests)
	})
	cmd.Example += "\n  triad runs show RUN --requests\n  triad runs show RUN --result"
	cmd.Flags().BoolVar(&requests, "requests", false, "list each step's requests, up to historyLimit")
	cmd.Flags().BoolVar(&result, "result", false, "print the run's result instead, waiting for it if need be")
	cmd.MarkFlagsMutuallyExclusive("requests", "result")
	return cmd
}

func (a *app) printTree(ctx context.Context, runID string, withRequests bool) error {
	graph, err := a.engine.Graph(runID)
	if err != nil {
		return err
	}
	tree := show.Tree{Graph: graph, Requests: map[string][]api.Request{}}
	for _, box := range graph.Boxes {
		if !withRequests || box.Calls == 0 {
			continue
		}
		detail, err := a.engine.Box(graph.RunID, box.Key)
		if err != nil {
			return err
		}
		tree.Requests[box.Key] = detail.Requests
	}
	if graph.Status == "done" {
		tree.Proof = a.proofOf(ctx, graph.RunID)
	}
	return a.print(tree, tree.String())
}

// proofOf is nil for a run whose result has no proof or cannot be read. Its tree is worth showing all the same.
func (a *app) proofOf(ctx context.Context, runID string) *api.Proof {
	reply, err := a.tool(ctx, "tri_job", api.JobArgs{Action: "wait", RunID: runID})
	if err != nil {
		return nil
	}
	var result struct {
		Proof  *api.Proof
		Result struct{ Proof *api.Proof }
	}
	if err := json.Unmarshal(reply.Structured, &result); err != nil {
		return nil
	}
	return cmp.Or(result.Proof, result.Result.Proof)
}

func (a *app) resumeCommand() *cobra.Command {
	job := api.JobArgs{Action: "resume"}
	const short = "Carry on a stopped run, without paying again for what it finished"
	cmd := a.aboutRun("resume", short, func(cmd *cobra.Command, runID string) error {
		job.RunID = runID
		reply, err := a.tool(cmd.Context(), "tri_job", job)
		if err != nil {
			return err
		}
		graph, err := a.engine.Graph(runID)
		if err == nil && graph.Tool == "team_delegate" {
			return a.printDelegation(cmd.Context(), reply)
		}
		return a.printReply(reply)
	})
	cmd.Example += "\n  triad runs resume RUN --budget 1.50"
	budgetFlag(cmd, &job.Budget)
	return cmd
}

// actionCommand exits 0 when the action was carried out, whatever the run's own verdict.
func (a *app) actionCommand(action, short string) *cobra.Command {
	return a.aboutRun(action, short, func(cmd *cobra.Command, runID string) error {
		reply, err := a.tool(cmd.Context(), "tri_job", api.JobArgs{Action: action, RunID: runID})
		if err != nil {
			return err
		}
		result := decode[show.Action](reply)
		// An apply or undo that fails is a refusal, which names no run. The run itself may well have stopped.
		notCancelled := action == "cancel" && (reply.IsError || result.Status == api.StatusInterrupted)
		if result.RunID == "" || result.Status == api.StatusRunning || notCancelled {
			return a.printReply(reply)
		}
		return a.print(reply.Structured, result.Describe(action))
	})
}
