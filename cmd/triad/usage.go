package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

// usagef refuses a mistake in how a command was called.
func usagef(format string, args ...any) error {
	reason := api.Error{Kind: invalidArgument, Message: fmt.Errorf(format, args...).Error()}
	return refusal{reason, engine.ExitUsage, nil}
}

func (a *app) badFlag(cmd *cobra.Command, err error) error {
	a.json = slices.Contains(os.Args, "--json") // parsing stopped at the bad flag
	return usagef("%w; see `%s --help`", err, cmd.CommandPath())
}

// takes checks the number of arguments. It never repeats one, since a stray argument may be a key.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= least && len(args) <= most {
			return nil
		}
		example, _, _ := strings.Cut(cmd.Example, "\n")
		return usagef("`%s` takes %s, as in: %s", cmd.CommandPath(), what, strings.TrimSpace(example))
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	return takes(0, 0, "no arguments")(cmd, args)
}

// wordOr returns an optional argument, or else its default.
func wordOr(words []string, i int, otherwise string) string {
	if i < len(words) {
		return words[i]
	}
	return otherwise
}

// family is a command that only holds others.
func family(name, short string, commands ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, command := range commands {
		example, _, _ := strings.Cut(command.Example, "\n")
		examples = append(examples, example)
	}
	parent := &cobra.Command{Use: name, Short: short, Example: strings.Join(examples, "\n"), RunE: needsSubcommand}
	parent.AddCommand(commands...)
	return parent
}

// needsSubcommand refuses a mistyped subcommand, which cobra would answer with the help and status 0.
func needsSubcommand(cmd *cobra.Command, _ []string) error {
	var names []string
	for _, command := range cmd.Commands() {
		names = append(names, command.Name())
	}
	return usagef("`%s` takes one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
}

func (a *app) workspaceFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.options.Workspace, "workspace", "",
		"the `DIR` that paths are relative to (default: the host's project, else the working directory)")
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
	cmd.Flags().StringVar(&args.OperationID, "operation-id", "",
		"the same `ID` with the same input returns the same run, at no cost")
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

const invalidArgument = "invalid_argument"

// refusal is a command that was not carried out.
type refusal struct {
	reason api.Error
	exit   int
	next   *api.Next
}

func (r refusal) Error() string { return r.reason.Message }

// refusalOf returns nil for a reply about a run, which is printed whatever became of the run.
func refusalOf(reply engine.Reply) error {
	info := decode[api.RunInfo](reply)
	if reply.IsError && info.RunID == "" && info.Error != nil {
		return refusal{*info.Error, reply.Exit, info.Next}
	}
	return nil
}

// refuse reports the error that ended a command.
func (a *app) refuse(err error) {
	if errors.Is(err, syscall.EPIPE) {
		return // the reader has had enough, as head does
	}
	refused := a.explain(err)
	a.exit = refused.exit
	if a.json {
		value := api.Refusal{Status: api.StatusError, Error: refused.reason, Next: refused.next}
		if err := show.JSON(os.Stdout, value); err == nil {
			return
		}
	}
	note("triad: %s", refused.reason.Message)
	noteNext(refused.next)
}

func (a *app) explain(err error) refusal {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused
	}
	if errors.Is(err, ask.ErrStopped) {
		return refusal{api.Error{Kind: api.StatusInterrupted, Message: err.Error()}, engine.ExitUnsettled, nil}
	}
	reason := api.Error{Kind: "internal", Message: err.Error()}
	if a.engine != nil {
		reason = a.engine.Explain(err)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == os.Stdout.Name() {
		return refusal{reason, engine.ExitUnsettled, nil}
	}
	// The engine gives its own errors a kind. Those of cobra, init and install are about how triad was called.
	if reason.Kind == "internal" {
		reason.Kind = invalidArgument
	}
	return refusal{reason, engine.ExitUsage, nil}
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
