// Package engine is the one table of calls behind MCP, the command line and the local page.
package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/runner"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/tools/admin"
)

// Options configure an Engine. The zero value suits a user's own home.
type Options struct {
	// Home holds the config, the database and the runs; it defaults to $TRIAD_HOME, else ~/.triad.
	Home string
	// Workspace is the default for calls that name none.
	Workspace string
	// Wait and InlineBytes, when set, take the place of waitSeconds and inlineBytes.
	Wait        *time.Duration
	InlineBytes int
	// Shell, when set, takes the place of settings.sandbox.shell.
	Shell string
}

// Engine carries out calls. It is safe for concurrent use.
type Engine struct {
	options Options
	runner  *runner.Runner
}

// New does no file, database, keyring or network work: each is left to the first call that needs it.
func New(options Options) (*Engine, error) {
	home, err := resolveHome(options.Home)
	if err != nil {
		return nil, err
	}
	keys := secret.NewKeys(home)
	return &Engine{options, &runner.Runner{
		Home: home, Workspace: options.Workspace, Shell: options.Shell,
		Keys: keys, Configs: config.NewStore(home, keys), Tools: runTools(),
	}}, nil
}

func resolveHome(home string) (string, error) {
	if home == "" {
		home = strings.TrimSpace(os.Getenv("TRIAD_HOME"))
	}
	if home == "" {
		home = "~/.triad"
	}
	// Hosts pass variables from JSON files, where no shell expands a tilde.
	if rest, ok := strings.CutPrefix(home, "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fault.New(fault.Config,
				"there is no home folder to keep triad's files in; set TRIAD_HOME: %w", err)
		}
		home = filepath.Join(user, rest)
	}
	return filepath.Abs(home)
}

// Home returns the folder of triad's files.
func (e *Engine) Home() string { return e.runner.Home }

// AgentsEnabled reports whether the team_* and agent_* tools are switched on.
func (e *Engine) AgentsEnabled() bool { return e.runner.Settings().Agents }

// Shell names the shell in which commands run in the default workspace.
func (e *Engine) Shell() string { return e.runner.ShellName() }

// Close interrupts the runs of this engine, which can then be resumed. It returns within a second.
func (e *Engine) Close() error { return e.runner.Close() }

// Prices returns the prices of one configured model or, for an empty id, of all.
func (e *Engine) Prices(modelID string) (api.PriceList, error) {
	return admin.ShowPrices(e.runner.Configs, modelID)
}

// UpdatePrices reads the price feed from a file or a URL, or from its usual address if from is empty.
// It acts as the user: no tool leads here. A steep fall in a price is taken only with takeFalls.
func (e *Engine) UpdatePrices(ctx context.Context, from string, takeFalls bool) (api.PriceUpdate, error) {
	return admin.UpdatePrices(ctx, e.runner.Configs, from, takeFalls)
}
