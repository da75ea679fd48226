// Command triad puts several vendors' models to work as a team: for an agent host over MCP, and for people here.
package main

import (
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"triad/engine"
)

func main() {
	// A closed pipe must fail the write rather than end the process before it has saved. Ignoring the
	// signal instead would pass that on to the user's commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a := &app{}
	if err := a.root().Execute(); err != nil {
		a.refuse(err)
	}
	if err := a.close(); err != nil {
		note("triad: %v", err)
	}
	os.Exit(a.exit)
}

// app is what the commands share.
type app struct {
	options engine.Options
	engine  *engine.Engine
	json    bool
	// quiet is set by a command that tells of its progress itself.
	quiet bool
	// progress, if set, takes the place of a line for each step.
	progress func(string)
	exit     int
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "triad",
		Short: "Put several vendors' models to work as a team, and check the result",
		Long: `triad puts several vendors' models to work as a team, and checks the result.
It is an MCP server for your agent host, and these commands are the same tools for people.

Exit status: 0 passed, or done with no check asked for; 1 did not pass;
2 bad usage or config; 3 inconclusive, paused or unfinished.`,
		Example: `  triad demo                      see it work, with no key
  triad init                      set up a vendor and a host
  triad delegate "Round prices half to even"
  triad review --git main`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			a.engine, err = engine.New(a.options)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) {
				return cmd.Help()
			}
			return a.serve(cmd.Context())
		},
	}
	root.SetVersionTemplate("triad {{.Version}}\n")
	root.SetFlagErrorFunc(a.badFlag)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the structured result")
	addGroup(root, "Work:", a.delegateCommand(), a.runCommand(), a.reviewCommand(), a.askCommand(),
		a.callCommand(), a.runsCommand(), a.benchCommand(), a.uiCommand())
	addGroup(root, "Set-up:", a.demoCommand(), a.initCommand(), a.keyCommand(), a.configCommand(),
		a.projectCommand(), a.modelsCommand(), a.pricesCommand(), a.doctorCommand())
	addGroup(root, "Hosts:", a.installCommand(), a.serveCommand())
	root.AddCommand(a.versionCommand())
	addCompletion(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

func (a *app) close() error {
	if a.engine == nil {
		return nil
	}
	closing := a.engine
	a.engine = nil
	return closing.Close()
}

// version is set for a release, with -ldflags "-X main.version=…".
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  triad version", Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			build := map[string]string{
				"version": buildVersion(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH,
			}
			return a.print(build, "triad "+buildVersion())
		},
	}
}
