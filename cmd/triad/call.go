package main

import (
	"strings"

	"github.com/spf13/cobra"

	"triad/engine"
)

func (a *app) callCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call any tool as a host would, and wait for the end",
		Long: `Call any tool as a host would, and wait for the end. JSON of - is read from stdin.
The guards on tri_config hold, and a result past inlineBytes is shortened.`,
		Example: `  triad call tri_config '{"action":"presets"}'
  triad call team_roles
  triad call team_delegate - < job.json`,
		Args:              takes(1, 2, "a tool's name, and its arguments as one JSON object in quotes"),
		ValidArgsFunction: a.completeFirst(toolNames),
		RunE: func(cmd *cobra.Command, words []string) error {
			arguments, err := textOrStdin(append(words, "{}")[1], "the JSON", messageLimit)
			if err != nil {
				return err
			}
			reply, err := a.invoke(cmd.Context(), engine.Request{Tool: strings.TrimSpace(words[0]), Arguments: []byte(arguments)})
			if err != nil {
				return err
			}
			return a.printReply(reply)
		},
	}
	a.workspaceFlag(cmd)
	return cmd
}
