package main

import (
	"context"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"triad/server"
)

// leastInlineBytes is the least that the inlineBytes setting takes.
const leastInlineBytes = 256

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on stdin and stdout",
		Long: `Serve MCP on stdin and stdout. A bare triad does the same when stdin is no terminal.
When stdin closes or a signal arrives, unfinished runs are saved and can be resumed.`,
		Example: "  triad serve\n  triad serve --workspace ~/project --wait 240",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	a.workspaceFlag(cmd)
	cmd.Flags().Func("wait", "`SECONDS` that a call waits before it answers \"running\" (default: waitSeconds)", func(text string) error {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > day.Seconds() {
			return usagef("give a number of seconds from 0 to %.0f", day.Seconds())
		}
		a.options.Wait = new(time.Duration(seconds * float64(time.Second)))
		return nil
	})
	cmd.Flags().Func("inline-bytes", "shorten a result past `N` bytes (default: inlineBytes)", func(text string) (err error) {
		a.options.InlineBytes, err = strconv.Atoi(text)
		if err != nil || a.options.InlineBytes < leastInlineBytes {
			return usagef("give a number of bytes, at least %d", leastInlineBytes)
		}
		return nil
	})
	return cmd
}

const day = 24 * time.Hour

func (a *app) serve(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	served := a.engine
	a.engine, a.json = nil, false // Serve closes the engine, and stdout is for MCP alone
	return server.Serve(ctx, served, buildVersion(), os.Stdin, os.Stdout)
}
