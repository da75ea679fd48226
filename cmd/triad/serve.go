package main

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triad/server"
	"triad/server/web"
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
	const wait = "`SECONDS` that a call waits before it answers \"running\" (default: waitSeconds)"
	cmd.Flags().Func("wait", wait, func(text string) error {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > day.Seconds() {
			return usagef("give a number of seconds from 0 to %.0f", day.Seconds())
		}
		a.options.Wait = new(time.Duration(seconds * float64(time.Second)))
		return nil
	})
	const inlineBytes = "shorten a result past `N` bytes (default: inlineBytes)"
	cmd.Flags().Func("inline-bytes", inlineBytes, func(text string) (err error) {
		a.options.InlineBytes, err = strconv.Atoi(text)
		if err != nil || a.options.InlineBytes < leastInlineBytes {
			return usagef("give a number of bytes, at least %d", leastInlineBytes)
		}
		return nil
	})
	cmd.Flags().Func("shell", "run commands in this `SHELL` (default: sandbox.shell)", func(text string) error {
		a.options.Shell = strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains([]string{"auto", "bash", "powershell", "cmd"}, a.options.Shell) {
			return usagef("give auto, bash, powershell or cmd")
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
	a.engine = nil // Serve closes it
	a.json = false // stdout is for MCP alone
	return server.Serve(ctx, served, buildVersion(), os.Stdin, os.Stdout)
}

func (a *app) uiCommand() *cobra.Command {
	var port int
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open a local page to edit the team and watch runs",
		Long: `Serve a page on 127.0.0.1 to edit the team and watch runs, until Ctrl-C.
Its URL is printed on stdout, and holds the token that lets a browser in.`,
		Example: "  triad ui\n  triad ui --port 7700 --no-open",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if port < 0 || port > math.MaxUint16 {
				return usagef("--port must be from 1 to %d, or 0 for a free one", math.MaxUint16)
			}
			ctx, stop := untilStopped(cmd.Context())
			defer stop()
			var unprinted error
			err := web.Serve(ctx, a.engine, port, func(url string) {
				unprinted = a.print(map[string]string{"url": url}, url)
				if unprinted != nil {
					stop()
				} else if !noOpen {
					go openBrowser(url)
				}
			})
			return errors.Join(err, unprinted)
		},
	}
	cmd.Flags().IntVar(&port, "port", 0, "serve on port `N` (default: a free one)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "do not open a browser")
	a.workspaceFlag(cmd)
	return cmd
}

func openBrowser(url string) {
	opener := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", url)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if err := opener.Run(); err != nil {
		note("No browser could be started; open the URL yourself. Ctrl-C stops the page.")
	}
}
