package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

func (a *app) delegateCommand() *cobra.Command {
	var args api.DelegateArgs
	var tasksPath string
	var noApply bool
	cmd := &cobra.Command{
		Use:   "delegate [TASK]",
		Short: "Have a model make a change, prove it with your tests, and apply it",
		Long: `Have a model make a change, prove it with your tests, and apply it if it is accepted.
With no TASK it mends the failing tests. A TASK of - is read from stdin.
Exit status: 0 accepted; 1 rejected; 3 unproven, unfinished, or kept out by a conflict.`,
		Example: `  triad delegate "Round prices half to even"
  triad delegate --command "pytest -q" --file src/
  triad delegate "Also handle negative prices" --prior RUN
  triad delegate --tasks today.yaml --budget 2`,
		Args:              takes(0, 1, "at most one task, in quotes, or - for stdin"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			if noApply {
				args.Apply = api.ApplyNever
			}
			if err := chooseTasks(cmd, &args, words, tasksPath); err != nil {
				return err
			}
			if err := a.chooseCommands(&args); err != nil {
				return err
			}
			a.progress = taskBoard(args.Tasks)
			reply, err := a.tool(cmd.Context(), "team_delegate", args)
			if err != nil {
				return err
			}
			return a.printDelegation(cmd.Context(), reply)
		},
	}
	flags := cmd.Flags()
	repeatedFlag(cmd, &args.Files, "file", "a `PATH`, folder or glob to change; may be repeated (default: all)")
	repeatedFlag(cmd, &args.Commands, "command",
		"a `COMMAND` that must pass; may be repeated (default: the project's)")
	repeatedFlag(cmd, &args.FixCommands, "fix-command", "a `COMMAND`, such as a formatter, whose edits join the patch")
	repeatedFlag(cmd, &args.KnownFailures, "known-failure", "a `TEST` that may go on failing, or a pattern with *")
	flags.StringVar(&args.Model, "model", "", "the `ID` of the model for the first attempts (default: the worker's)")
	flags.IntVar(&args.Candidates, "candidates", 0, "have `N` workers try side by side, and keep the first that passes")
	flags.StringVar(&args.Prior, "prior", "", "the `RUN` to go on from, whose files and commands are the defaults")
	flags.StringVar(&tasksPath, "tasks", "", "a YAML or JSON `FILE` that lists several tasks, or - for stdin")
	flags.BoolVar(&noApply, "no-apply", false, "keep the patch, for \"triad runs apply\"")
	_ = cmd.RegisterFlagCompletionFunc("model", a.complete(modelIDs))
	_ = cmd.MarkFlagFilename("tasks", "yaml", "yml", "json")
	a.runFlags(cmd, &args.RunArgs)
	return cmd
}

// chooseTasks falls back on the failing tests only when nothing is named: an empty "$TASK" must not start other work.
func chooseTasks(cmd *cobra.Command, args *api.DelegateArgs, words []string, tasksPath string) (err error) {
	if len(words) > 0 && words[0] == "-" && tasksPath == "-" {
		return usagef("stdin can hold the task or the list of tasks, but not both")
	}
	args.Task = api.MendFailingTests
	if cmd.Flags().Changed("tasks") {
		err = readTasks(tasksPath, args)
	}
	if err == nil && len(words) > 0 {
		args.Task, err = textOrStdin(words[0], "the task", textLimit)
	}
	if len(args.Files) == 0 && args.Prior == "" {
		args.Files = api.List{"."}
	}
	return err
}

// chooseCommands says which commands will judge the work, where the user has not named them.
func (a *app) chooseCommands(args *api.DelegateArgs) error {
	needsDefault := func(task api.Task) bool { return len(task.Commands) == 0 }
	eachHasItsOwn := len(args.Tasks) > 0 && !slices.ContainsFunc(args.Tasks, needsDefault)
	if len(args.Commands) > 0 || args.Prior != "" || eachHasItsOwn {
		return nil
	}
	dir, err := a.engine.Workspace()
	if err != nil {
		return err
	}
	project, err := a.engine.Project(dir)
	switch {
	case err != nil:
		return err
	case len(project.Commands) > 0:
		note("Checking with the project's commands: %s", strings.Join(project.Commands, "; "))
	case len(project.Suggested) > 0:
		args.Commands = project.Suggested
		note("Checking with %s. `triad project --command` saves your own choice.", strings.Join(args.Commands, "; "))
	case args.Task == api.MendFailingTests:
		return usagef("no test command is known for %s; give --command, or a task", dir)
	default:
		note("No test command is known here, so only a model can judge the change. --command names one.")
	}
	return nil
}

// printDelegation shows a batch's diff task by task. Its patch file will not do, since that holds secrets as they are.
func (a *app) printDelegation(ctx context.Context, reply engine.Reply) error {
	result := decode[api.DelegateResult](reply)
	for _, task := range result.Tasks {
		if a.json || task.Stat == nil || task.Stat.Files == 0 {
			continue
		}
		own, err := a.tool(ctx, "tri_job", api.JobArgs{RunID: task.RunID})
		if err != nil {
			return err
		}
		result.Changes.Diff += show.TaskDiff(task, decode[api.DelegateResult](own).Changes.Diff)
	}
	reply.Text = show.Delegation(result)
	if result.Proof != nil && result.Accepted == nil && reply.Exit == engine.ExitPassed {
		reply.Exit = engine.ExitUnsettled // a script must not go on as if the change were made
	}
	return a.printReply(reply)
}

// followUpCommand gives a follow-up as a person would type it.
func followUpCommand(next *api.Next) string {
	var call map[string]string
	err := json.Unmarshal(next.FollowUp, &call)
	if err == nil && next.Tool == "team_delegate" && len(call) == 2 && call["prior"] != "" {
		return fmt.Sprintf("triad delegate --prior %s %q", call["prior"], call["task"])
	}
	return fmt.Sprintf("triad call %s '%s'", next.Tool, strings.ReplaceAll(string(next.FollowUp), "'", `\u0027`))
}
