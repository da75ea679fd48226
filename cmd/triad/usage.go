package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triad/engine"
	"triad/engine/api"
)

// usagef refuses a mistake in how a command was called.
func usagef(format string, args ...any) error {
	return refusal{api.Error{Kind: invalidArgument, Message: fmt.Errorf(format, args...).Error()}, engine.ExitUsage}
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
