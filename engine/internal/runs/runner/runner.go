// Package runner owns the life of runs: it starts, waits for, cancels and resumes them, whichever
// process they are in.
package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/runs/upgrade"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/text/redact"
)

// closeWithin leaves a process time to exit within a second of being told to.
const closeWithin = 600 * time.Millisecond

var (
	errShutdown  = errors.New("triad stopped before the run was finished")
	errCancelled = errors.New("the run was cancelled")
)

// Runner is one process's runs.
type Runner struct {
	Home string
	// Workspace is the process's default workspace, if it was given one.
	Workspace string
	// Shell, if set, takes the place of settings.sandbox.shell.
	Shell   string
	Configs *config.Store
	Keys    *secret.Keys
	Tools   map[string]Tool

	opening    sync.Mutex
	dispatcher *dispatch.Dispatcher

	mu       sync.Mutex
	live     map[string]*live
	applying map[string]*live
	agents   int
	watching bool
	closed   bool
}

// Journal opens the database at its first use. A failure is not kept, so that mending it needs no restart.
func (r *Runner) Journal() (*journal.Store, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.dispatcher == nil {
		store, err := journal.Open(r.Home)
		if err != nil {
			return nil, err
		}
		if err := upgrade.Home(store, r.Home); err != nil {
			return nil, errors.Join(err, store.Close())
		}
		r.dispatcher = &dispatch.Dispatcher{Configs: r.Configs, Keys: r.Keys, Journal: store}
		r.unfinished() // takes back the applies and undos that dead processes have left
	}
	return r.dispatcher.Journal, nil
}

// setup reads today's config, and opens the workspace if there is one.
func (r *Runner) setup(root string) (setup run.Setup, err error) {
	setup = run.Setup{Dispatcher: r.dispatcher, Home: r.Home, Views: &sandbox.Views{}, Secrets: r.Keys.Redactor(nil)}
	setup.Config, err = r.Configs.Load()
	if err != nil || root == "" {
		return setup, err
	}
	setup.Project = setup.Config.Project(root)
	setup.Project.Sandbox.Shell = r.shell(setup.Project.Sandbox)
	setup.Config.Settings.Sandbox = setup.Project.Sandbox
	setup.Workspace, err = workspace.Open(root, r.Home)
	if err != nil {
		return setup, err
	}
	// A project's .env may name the very model that triad calls, which must not vanish from its results.
	var models strings.Builder
	for _, model := range setup.Config.Models {
		models.WriteString(model.ID + "\n")
	}
	files := setup.Workspace
	setup.Secrets = r.Keys.Redactor(func() *redact.Values { return files.SecretValues(models.String()) })
	files.Secrets = setup.Secrets
	return setup, nil
}

// shell lets a project's own setting stand, since its stored commands are written for that shell.
func (r *Runner) shell(project config.Sandbox) string {
	if project.Shell != r.Settings().Sandbox.Shell {
		return project.Shell
	}
	return cmp.Or(r.Shell, project.Shell)
}

// ShellName names the shell of the default workspace.
func (r *Runner) ShellName() string {
	project, _ := r.Configs.Applied(r.Workspace) // A config that cannot be read is reported by the first call.
	return sandbox.ShellName(r.shell(project.Sandbox))
}

// admit takes a place among the delegations of this process. The returned function frees it, and
// the setup's workspace.
func (r *Runner) admit(tool Tool, setup run.Setup) (leave func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	settings, places := setup.Config.Settings, 0
	switch {
	case r.closed:
		err = fault.New(fault.Capacity, "triad is shutting down; call again once it has restarted")
	case sandbox.InsideProgram():
		err = fault.New(fault.Guard, "this triad was started by an agent program that another triad launched, "+
			"so it starts no runs; do the work yourself")
	case tool.Agent && !settings.Agents:
		err = r.AgentsOff()
	case tool.Agent && r.agents >= settings.MaxParallel:
		err = fault.New(fault.Capacity,
			"at capacity: %s running, and maxParallel is %d; wait for one with tri_job, then call again",
			render.Count(r.agents, "delegation"), settings.MaxParallel)
	case tool.Agent:
		places = 1
	}
	r.agents += places
	return func() {
		setup.Close()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.agents -= places
	}, err
}

// AgentsOff is the refusal of an agent tool while settings.agents is false.
func (r *Runner) AgentsOff() error {
	return fault.New(fault.Config,
		"the agent tools are switched off; set settings.agents to true in %s to use them", r.Configs.Path())
}

// Close interrupts this process's runs, gives them a moment to save, and closes the database.
// An apply or undo that is under way is finished or taken back first, however long that takes.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.closed = true
	var stopping []*live
	for _, group := range []map[string]*live{r.live, r.applying} {
		for _, l := range group {
			l.cancel(errShutdown)
			stopping = append(stopping, l)
		}
	}
	r.mu.Unlock()
	workspace.AwaitWrites()
	ctx, cancel := context.WithTimeout(context.Background(), closeWithin)
	defer cancel()
	for _, l := range stopping {
		select {
		case <-l.done:
		case <-ctx.Done():
		}
	}
	r.opening.Lock()
	defer r.opening.Unlock()
	if r.dispatcher == nil {
		return nil
	}
	return r.dispatcher.Journal.Close()
}
