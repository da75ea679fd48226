package main

import (
	"errors"
	"math"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"triad/server/web"
)

func (a *app) uiCommand() *cobra.Command {
	var port int
	var noOpen bool
	cmd := &cobra.Command{
		Use:     "ui",
		Short:   "Open a local page to edit the team and watch runs",
		Long:    "Serve a page on 127.0.0.1 to edit the team and watch runs, until Ctrl-C.\nIts URL is printed on stdout, and holds the token that lets a browser in.",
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
	if opener.Run() != nil {
		note("No browser could be started; open the URL yourself. Ctrl-C stops the page.")
	}
}
