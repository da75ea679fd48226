package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/hosts"
	"triad/engine"
)

func (a *app) installCommand() *cobra.Command {
	var printOnly bool
	names := strings.Join(hosts.Names(), ", ")
	cmd := &cobra.Command{
		Use:   "install HOST",
		Short: "Register triad in an agent host",
		Long: "Register triad in an agent host, with the wait and the result size that suit it.\n" +
			"The hosts are " + names + ".",
		Example:           "  triad install claude\n  triad install dsh --print",
		Args:              takes(1, 1, "one of "+names),
		ValidArgsFunction: a.completeFirst(func(context.Context, *engine.Engine) []string { return hosts.Names() }),
		RunE: func(cmd *cobra.Command, words []string) error {
			if !a.json {
				return a.install(cmd.Context(), words[0], printOnly, os.Stdout)
			}
			var said strings.Builder
			if err := a.install(cmd.Context(), words[0], printOnly, &said); err != nil {
				note("%s", said.String())
				return err
			}
			return a.print(map[string]any{"host": words[0], "installed": !printOnly, "text": said.String()}, "")
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the command or the snippet, and change nothing")
	return cmd
}

func (a *app) install(ctx context.Context, host string, printOnly bool, out io.Writer) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	options := hosts.Options{Host: host, Binary: binary, Print: printOnly, Out: out}
	user, _ := os.UserHomeDir()
	if a.engine.Home() != filepath.Join(user, ".triad") {
		options.TriadHome = a.engine.Home()
	}
	return hosts.Install(ctx, options)
}
