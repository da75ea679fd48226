package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/hosts"
	"triad/cmd/triad/internal/setup"
	"triad/engine"
	"triad/engine/api"
)

func (a *app) initCommand() *cobra.Command {
	var choices setup.Choices
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up a vendor, its key, its models and a host",
		Long: `Pick a vendor, enter its key, choose models from its list, test them and register in a host.
What a flag answers is not asked. With no terminal nothing is asked, and the key comes from
the vendor's usual variable, else from stdin. Run it again to add a vendor or change a model.`,
		Example: `  triad init
  triad init --vendor deepseek --host claude < key.txt
  triad init --vendor openai --review-model gpt-6.2-sol < key.txt
  triad init --programs
  triad init --base-url http://127.0.0.1:8080/v1 --model qwen < /dev/null`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.quiet = true
			outcome, err := a.guide(cmd.Context(), choices).Run()
			if err != nil {
				return err
			}
			if !outcome.OK {
				a.exit = engine.ExitFailed
			}
			return a.print(outcome, outcome.String())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&choices.Vendor, "vendor", "",
		"a `PRESET`, such as deepseek, openai or ollama; custom for any other")
	flags.StringVar(&choices.BaseURL, "base-url", "", "the endpoint's `URL`, where it is not the vendor's own")
	flags.StringVar(&choices.Protocol, "protocol", "",
		"the `WIRE`: openai, openai-responses, anthropic or gemini (default: the vendor's)")
	flags.StringVar(&choices.ID, "id", "", "the endpoint's `ID` (default: the vendor's)")
	flags.StringVar(&choices.Model, "model", "", "the `MODEL` for each job that has no flag of its own")
	flags.StringVar(&choices.PlanModel, "plan-model", "", "the `MODEL` that plans")
	flags.StringVar(&choices.ExecuteModel, "execute-model", "", "the `MODEL` that writes")
	flags.StringVar(&choices.ReviewModel, "review-model", "", "the `MODEL` that reviews")
	flags.StringVar(&choices.Host, "host", "", "the `HOST` to register in: "+strings.Join(hosts.Names(), ", "))
	flags.BoolVar(&choices.Programs, "programs", false,
		"make a team of the agent programs on PATH: codex, claude, gemini and opencode")
	flags.BoolVar(&choices.NoTest, "no-test", false, "do not test the models")
	_ = cmd.RegisterFlagCompletionFunc("vendor", a.complete(presetIDs))
	_ = cmd.RegisterFlagCompletionFunc("protocol", oneOf("openai", "openai-responses", "anthropic", "gemini"))
	_ = cmd.RegisterFlagCompletionFunc("host", oneOf(hosts.Names()...))
	return cmd
}

func (a *app) guide(ctx context.Context, choices setup.Choices) *setup.Guide {
	guide := &setup.Guide{Choices: choices, Hosts: hosts.Names(), ReadKey: readKey, Out: os.Stderr}
	if isTerminal(os.Stdin) {
		guide.Person = ask.New(os.Stdin, os.Stderr)
	}
	guide.Install = func(host string, out io.Writer) error { return a.install(ctx, host, false, out) }
	if runtime.GOOS == "windows" {
		guide.Unconfine = func(dir string) error {
			_, err := a.project(ctx, dir, map[string]any{"sandbox": map[string]any{"mode": "off"}})
			return err
		}
	}
	guide.Call = func(tool string, arguments, result any) error {
		reply, err := a.tool(ctx, tool, arguments)
		if err != nil {
			return err
		}
		info := decode[api.RunInfo](reply)
		switch {
		case info.Error != nil:
			return refusal{*info.Error, reply.Exit, nil}
		case info.RunID != "" && info.Status != api.StatusDone:
			return ask.ErrStopped
		}
		return json.Unmarshal(reply.Structured, result)
	}
	return guide
}
