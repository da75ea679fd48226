package main

import (
	"os"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
)

func (a *app) keyCommand() *cobra.Command {
	return family("key", "Store, erase and list API keys", &cobra.Command{
		Use:               "set ENDPOINT",
		Short:             "Store a key, from a hidden prompt or stdin",
		Long:              "Store a key for an endpoint or a preset, from a hidden prompt or stdin.\nA key is never an argument, where the shell's history and other users would see it.",
		Example:           "  triad key set deepseek\n  printenv DEEPSEEK_API_KEY | triad key set deepseek",
		Args:              takes(1, 1, "an endpoint alone, and reads the key from a hidden prompt or stdin"),
		ValidArgsFunction: a.completeFirst(endpointsAndPresets),
		RunE:              a.setKey,
	}, &cobra.Command{
		Use: "rm ENDPOINT", Aliases: []string{"remove"}, Short: "Erase a stored key", Example: "  triad key rm deepseek",
		Args:              takes(1, 1, "one endpoint"),
		ValidArgsFunction: a.completeFirst(endpointIDs),
		RunE: func(cmd *cobra.Command, words []string) error {
			if err := a.engine.RemoveKey(cmd.Context(), words[0]); err != nil {
				return err
			}
			return a.print(map[string]any{"ok": true, "endpoint": words[0]}, "Erased the stored key of "+words[0]+".")
		},
	}, &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "Say where each endpoint's key comes from", Example: "  triad key list", Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			keys, err := a.engine.Keys()
			if err != nil {
				return err
			}
			return a.print(map[string]any{"keys": keys}, show.Keys(keys))
		},
	})
}

func (a *app) setKey(cmd *cobra.Command, words []string) error {
	key, err := readKey("API key (hidden)")
	if err != nil {
		return err
	}
	where, err := a.engine.SetKey(cmd.Context(), words[0], key)
	if err != nil {
		return err
	}
	return a.print(map[string]any{"ok": true, "endpoint": words[0], "note": where}, where)
}

func readKey(prompt string) (string, error) {
	if isTerminal(os.Stdin) {
		return ask.Secret(os.Stdin, os.Stderr, prompt)
	}
	return readText(os.Stdin, "the key", configLimit)
}
