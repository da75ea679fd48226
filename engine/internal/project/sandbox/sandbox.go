// Package sandbox runs the user's commands on a throw-away view of a workspace plus a changeset,
// where they cannot change the workspace, read keys or reach the network.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/shell"
	"triad/engine/internal/project/sandbox/view"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// Options are the `sandbox` settings.
type Options struct {
	Mode      string        // auto (also when empty), copy or off
	Network   bool          // commands share the machine's network
	ReadPaths []string      // absolute, from ~, or from the workspace; a secret file named here is not masked
	Env       []string      // NAME or NAME=value
	Timeout   time.Duration // for each command; ten minutes when zero
	Ports     []int         // of the machine's loopback, which commands may reach while the network is closed
	Shell     string        // auto (also when empty), bash, powershell or cmd
	// MaxProcesses and MaxMemoryMB bound each command with all that it starts. Zero stands for the default.
	MaxProcesses, MaxMemoryMB int
	Home                      string // triad's home, hidden wherever it is
	// Origin is set where the workspace is a copy of another folder.
	Origin Origin
	// Folder is where Run and Edit start their commands: the workspace if empty, or a folder above it.
	Folder string
	// Watch lists files outside the changeset, for Result.Regenerated.
	Watch []string
	// ReadTests asks the test runners for single results, and takes colour codes out of the output.
	ReadTests bool
	// Only, if set, has the runners run only some tests. It needs ReadTests.
	Only *testreport.Selection
	// OnFirstPass, if set, is called when a test of the last command has passed, others still run, and
	// every command before it has succeeded. That may never happen. It needs ReadTests, and must not block.
	OnFirstPass func()
	// Views, if set, keeps a copy of the workspace for the next call.
	Views *Views
}

// Origin says how all commands, a model's own too, see the project that a workspace was copied from.
type Origin struct {
	// Hide are files and folders that cannot be read, but for the folders of Show inside them.
	Hide, Show []string
	// Env leads toolchains to the copy.
	Env []string
}

// Result is what became of one command.
type Result struct {
	Command  string `json:"command"`
	Exit     int    `json:"exit"` // 124 after a time-out, 128+N after signal N
	Ms       int64  `json:"ms"`
	Output   string `json:"output"` // stdout and stderr: head and tail, at most 64 KB, valid UTF-8
	TimedOut bool   `json:"timedOut,omitempty"`
	// Altered lists the changed files that the command altered in the view. This result and all later
	// ones then speak of bytes other than the changeset's.
	Altered []string `json:"altered,omitempty"`
	// Regenerated lists the files of Options.Watch to which the command gave other bytes than the workspace has.
	Regenerated []string `json:"regenerated,omitempty"`
	// Hindrance is set for a failure that the set-up has certainly caused: why, and what mends it.
	Hindrance string `json:"hindrance,omitempty"`
	// Hint is the same where the cause is only a guess. It must never stop a run.
	Hint string `json:"hint,omitempty"`
	// Missing is a file that the command names, and that its test runner did not find, as a path from the workspace.
	Missing string `json:"missing,omitempty"`
	// Tests is nil where no known runner was seen.
	Tests *testreport.Report `json:"tests,omitempty"`

	// restored is Launched.Restored.
	restored []string
	// variable is the one whose lack Hint blames, where a second run can make that certain.
	variable string
}

// maxCommandBytes stays below what Linux takes as one argument.
const maxCommandBytes = 100_000

// Run runs every command, in order, in one view of root plus changes. A command's failure is a
// Result; the error is for a missing sandbox, a failure of the launcher, or the end of ctx.
func Run(
	ctx context.Context, opts Options, root string, changes workspace.Changeset, commands []string,
) ([]Result, Report, error) {
	opts.Env = append(policy.FreshRuns(), opts.Env...)
	return request{Options: opts, root: root, changes: changes, commands: commands}.run(ctx)
}

// request is one use of a view.
type request struct {
	Options
	root     string
	changes  workspace.Changeset
	commands []string
	// program, if set, runs in the place of the commands.
	program *Program
	// narrowed is set for a model's own command, which must not see the hidden files.
	narrowed bool
	hidden   []string
	// inspect, if set, looks at the view after the commands. The copy is nil under an overlay.
	inspect func(*launcher.Job, *view.Copy) error
}

func (r request) run(ctx context.Context) ([]Result, Report, error) {
	backend, report := findBackend(ctx, r.Options)
	if ctx.Err() != nil || !report.Available || len(r.commands) == 0 {
		return nil, report, cmp.Or(ctx.Err(), report.Err())
	}
	if err := r.checkCommands(); err != nil {
		return nil, report, err
	}
	endTurn, err := takePorts(ctx, r.ports())
	if err != nil {
		return nil, report, cmp.Or(ctx.Err(), err)
	}
	defer endTurn()
	results, err := r.runOn(ctx, backend)
	if err == nil {
		err = r.confirmVariables(ctx, backend, results)
	}
	if ctx.Err() != nil || err != nil {
		return nil, report, cmp.Or(ctx.Err(), withAdvice(err, backend))
	}
	return results, report, nil
}

// CheckCommands refuses commands that cannot be run, or in which the shell would lose a failure.
func CheckCommands(opts Options, commands []string) error {
	return request{Options: opts, commands: commands}.checkCommands()
}

func (r request) checkCommands() error {
	sh, missing := shell.Find(r.Shell)
	for i, command := range r.commands {
		if len(command) > maxCommandBytes || strings.ContainsRune(command, 0) {
			return fault.New(fault.Sandbox,
				"commands[%d] holds a NUL or more than %d bytes: put it in a script", i, maxCommandBytes)
		}
		if err := cmp.Or(missing, sh.Check(command)); err != nil && r.program == nil {
			return err
		}
	}
	return nil
}

// ShellName names the shell in which commands run under a value of sandbox.shell.
func ShellName(setting string) string {
	sh, _ := shell.Find(setting)
	return cmp.Or(sh.Name, setting)
}

// withAdvice adds to a failure of the launcher what may mend it.
func withAdvice(err error, backend launcher.Backend) error {
	advice := "Check that the temporary folder (TMPDIR) has room for a copy of the workspace"
	switch {
	case err == nil || fault.KindOf(err) == fault.Sandbox:
		return err
	case errors.Is(err, launcher.ErrDiskFull):
		return fault.New(fault.Sandbox, "%w, so their results say nothing about the code. "+
			"Free space in %s, or set TMPDIR to a larger disk", err, os.TempDir())
	case backend.Traits().InPlace:
		advice = "If the workspace holds a mount or other users' files, set sandbox.mode: copy"
	}
	return fault.New(fault.Sandbox, "the sandbox could not be set up: %w. %s", err, advice)
}

func (r request) runOn(ctx context.Context, backend launcher.Backend) (_ []Result, err error) {
	at, err := r.Views.take(r.root)
	if err != nil {
		return nil, fault.New(fault.Sandbox,
			"no folder for the sandbox's view: %w. Set TMPDIR to a folder that you can write", err)
	}
	defer func() { r.Views.release(at, err == nil) }()
	job := &launcher.Job{Backend: backend, Scratch: at.Dir, Network: r.Network, Ports: r.ports(), Commands: r.commands}
	job.Watch = r.Watch
	outcomes, err := job.Launch(ctx, func() error { return r.prepare(ctx, job, at) })
	if err != nil {
		return nil, err
	}
	if r.inspect != nil {
		if err := r.inspect(job, at.copy); err != nil {
			return nil, fault.New(fault.Sandbox, "what the commands wrote cannot be read: %w. "+
				"Use commands that leave the workspace's folder in place", err)
		}
	}
	results := make([]Result, len(outcomes))
	for i, o := range outcomes {
		results[i] = Result{
			Command: r.commands[i], Exit: o.Exit, Ms: o.Ms, Output: o.Output, TimedOut: o.TimedOut,
			Altered: o.Altered, Regenerated: view.Outdated(r.root, o.Written), Tests: o.Tests, restored: o.Restored,
		}
		if o.Exit != 0 && r.program == nil && !r.narrowed {
			failure{Job: job, CommandResult: o, command: r.commands[i]}.explain(&results[i])
		}
	}
	return results, nil
}
