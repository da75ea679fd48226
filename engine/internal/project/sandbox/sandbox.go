// Package sandbox runs the user's commands on a throw-away view of a workspace plus a changeset,
// where they cannot change the workspace, read keys or reach the network.
package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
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
	Home      string        // triad's home, hidden wherever it is
	// ReadTests asks the test runners for single results, and takes colour codes out of the output.
	ReadTests bool
	// Views, if set, keeps a copy of the workspace for the next call.
	Views *Views

	// program, if set, runs in the place of the commands.
	program *Program
}

// Report names the back end and the promises that hold on it.
type Report struct {
	Backend       string `json:"backend"` // overlay, landlock, seatbelt, off or none
	Available     bool   `json:"available"`
	WorkspaceSafe bool   `json:"workspaceSafe"`
	KeysHidden    bool   `json:"keysHidden"`
	NoNetwork     bool   `json:"noNetwork"`
	Loopback      bool   `json:"loopback"`
	Reason        string `json:"reason,omitempty"` // why this is not the best back end, or a promise is missing
	Advice        string `json:"advice,omitempty"`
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
	// Hindrance is set for a failure that the sandbox seems to have caused: why, and what mends it.
	Hindrance string `json:"hindrance,omitempty"`
	// Tests is nil where no known runner was seen.
	Tests *testreport.Report `json:"tests,omitempty"`

	// restored is Launched.Restored.
	restored []string
}

// Err returns the refusal to run commands, or nil if they can be run.
func (r Report) Err() error {
	if r.Available {
		return nil
	}
	return fault.New(fault.Sandbox, "commands cannot be run: %s. %s", r.Reason, r.Advice)
}

// maxCommandBytes stays below what Linux takes as one argument.
const maxCommandBytes = 100_000

// Run runs every command, in order, in one view of root plus changes. A command's failure is a
// Result; the error is for a missing sandbox, a failure of the launcher, or the end of ctx.
func Run(ctx context.Context, opts Options, root string, changes workspace.Changeset, commands []string) ([]Result, Report, error) {
	return runAndInspect(ctx, opts, root, changes, commands, nil)
}

// inspector looks at a view after its commands. The copy is nil under an overlay.
type inspector func(*launcher.Job, *view.Copy) error

func runAndInspect(ctx context.Context, opts Options, root string, changes workspace.Changeset, commands []string, inspect inspector) ([]Result, Report, error) {
	report := Probe(ctx, opts)
	if ctx.Err() != nil {
		return nil, report, ctx.Err()
	}
	if !report.Available || len(commands) == 0 {
		return nil, report, report.Err()
	}
	for i, command := range commands {
		if len(command) > maxCommandBytes || strings.ContainsRune(command, 0) {
			return nil, report, fault.New(fault.Sandbox, "commands[%d] holds a NUL or more than %d bytes: put it in a script", i, maxCommandBytes)
		}
	}
	backend := launcher.Backend(report.Backend)
	results, err := run(ctx, backend, opts, root, changes, commands, inspect)
	switch {
	case ctx.Err() != nil:
		return nil, report, ctx.Err()
	case err == nil || fault.KindOf(err) == fault.Sandbox:
		return results, report, err
	case errors.Is(err, launcher.ErrDiskFull):
		return nil, report, fault.New(fault.Sandbox, "%w, so their results say nothing about the code. Free space in %s, or set TMPDIR to a larger disk", err, os.TempDir())
	case backend == launcher.Overlay:
		return nil, report, fault.New(fault.Sandbox, "the sandbox could not be set up: %w. If the workspace holds a mount or other users' files, set sandbox.mode: copy", err)
	}
	return nil, report, fault.New(fault.Sandbox, "the sandbox could not be set up: %w. Check that the temporary folder (TMPDIR) has room for a copy of the workspace", err)
}

func run(ctx context.Context, backend launcher.Backend, opts Options, root string, changes workspace.Changeset, commands []string, inspect inspector) (_ []Result, err error) {
	at, err := opts.Views.take(root)
	if err != nil {
		return nil, fault.New(fault.Sandbox, "no folder for the sandbox's view: %w. Set TMPDIR to a folder that you can write", err)
	}
	defer func() { opts.Views.release(at, err == nil) }()
	job := &launcher.Job{Backend: backend, Scratch: at.Dir, Changes: withoutOldBytes(changes), Commands: commands}
	outcomes, err := launcher.Launch(ctx, backend, opts.Network, func() (*launcher.Job, error) { return job, prepare(ctx, job, opts, at) })
	if err != nil {
		return nil, err
	}
	if inspect != nil {
		if err := inspect(job, at.copy); err != nil {
			return nil, fault.New(fault.Sandbox, "what the commands wrote cannot be read: %w. Use commands that leave the workspace's folder in place", err)
		}
	}
	results := make([]Result, len(outcomes))
	for i, o := range outcomes {
		results[i] = Result{Command: commands[i], Exit: o.Exit, Ms: o.Ms, Output: o.Output, TimedOut: o.TimedOut, Altered: o.Altered, Tests: o.Tests, restored: o.Restored}
		if o.Exit != 0 {
			results[i].Hindrance = hindrance(job, o.Output)
		}
	}
	return results, nil
}

func withoutOldBytes(changes workspace.Changeset) workspace.Changeset {
	lean := make(workspace.Changeset, len(changes))
	for i, entry := range changes {
		entry.Old = nil
		lean[i] = entry
	}
	return lean
}
