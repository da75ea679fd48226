package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

func (a *app) configCommand() *cobra.Command {
	return family("config", "Show, check and import the config", &cobra.Command{
		Use: "show", Short: "Print the config in force, with its defaults and without keys",
		Example: "  triad config show", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := a.tool(cmd.Context(), "tri_config", api.ConfigArgs{Action: "show"})
			if err != nil {
				return err
			}
			reply.Text = strings.TrimSuffix(strings.TrimPrefix(reply.Text, "```yaml\n"), "```")
			return a.printReply(reply)
		},
	}, &cobra.Command{
		Use: "validate", Short: "Check the config, and exit 2 if it is broken",
		Example: "  triad config validate", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.printTool(cmd.Context(), "tri_config", api.ConfigArgs{Action: "validate"})
		},
	}, &cobra.Command{
		Use: "path", Short: "Print where config.yaml is", Example: "  triad config path", Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			return a.print(map[string]string{"path": a.engine.ConfigPath()}, a.engine.ConfigPath())
		},
	}, &cobra.Command{
		Use:   "import FILE",
		Short: "Merge in the settings of a DeepSeek Harness plugin",
		Long: `Merge in the settings of dsh-tri-model, dsh-agent-router or dsh-agent-model-router,
and list what was dropped. A FILE of - is read from stdin.`,
		Example: "  triad config import settings.yaml",
		Args:    takes(1, 1, "one file, or - for stdin"),
		RunE:    a.importConfig,
	})
}

func (a *app) importConfig(cmd *cobra.Command, words []string) (err error) {
	file := os.Stdin
	if words[0] != "-" {
		file, err = os.Open(words[0])
		if err != nil {
			return usagef("cannot import: %w", err)
		}
		defer file.Close()
	}
	settings, err := readText(file, file.Name(), configLimit)
	if err != nil {
		return err
	}
	imported, err := a.engine.Import(cmd.Context(), []byte(settings))
	if err != nil {
		return err
	}
	return a.print(imported, show.Imported(imported))
}

func (a *app) keyCommand() *cobra.Command {
	return family("key", "Store, erase and list API keys", &cobra.Command{
		Use:   "set ENDPOINT",
		Short: "Store a key, from a hidden prompt or stdin",
		Long: `Store a key for an endpoint or a preset, from a hidden prompt or stdin.
A key is never an argument, where the shell's history and other users would see it.`,
		Example:           "  triad key set deepseek\n  printenv DEEPSEEK_API_KEY | triad key set deepseek",
		Args:              takes(1, 1, "an endpoint alone, and reads the key from a hidden prompt or stdin"),
		ValidArgsFunction: a.completeFirst(endpointsAndPresets),
		RunE:              a.setKey,
	}, &cobra.Command{
		Use:               "rm ENDPOINT",
		Aliases:           []string{"remove"},
		Short:             "Erase a stored key",
		Example:           "  triad key rm deepseek",
		Args:              takes(1, 1, "one endpoint"),
		ValidArgsFunction: a.completeFirst(endpointIDs),
		RunE: func(cmd *cobra.Command, words []string) error {
			if err := a.engine.RemoveKey(cmd.Context(), words[0]); err != nil {
				return err
			}
			return a.print(map[string]any{"ok": true, "endpoint": words[0]}, "Erased the stored key of "+words[0]+".")
		},
	}, &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "Say where each endpoint's key comes from",
		Example: "  triad key list", Args: noArguments,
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
