package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/login"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/view"
	"triad/engine/internal/project/workspace"
)

// Program is an agent program. It runs in a view as a command does, but with the network and its own login.
type Program struct {
	// Args start with the program's absolute path.
	Args  []string
	Input string
	// Env is added to a command's environment, in the form of Options.Env. In a value, {{tmp}} stands for
	// the launch's own temporary folder.
	Env []string
	// Login holds the absolute paths that the program really writes, and Settings those that it only reads.
	Login, Settings []string
	// LoginOnTop says that no folder inside a login folder holds the login.
	LoginOnTop bool
	// Caches are folders inside a login folder that the program rewrites at each start.
	Caches []string
	// Stdout and Stderr are given its output as it comes.
	Stdout, Stderr func([]byte)

	turn login.Turn
}

// Task is the files that a program works on. Without a workspace it runs in an empty folder.
type Task struct {
	Workspace *workspace.Workspace
	Changes   workspace.Changeset
	// Allow accepts the files whose edits are kept. Nil accepts none.
	Allow func(path string) bool
	// Hidden lists the files and folders that Shell leaves out of the view, as slash paths from the workspace.
	Hidden []string
	// Original, if set, gives a file's bytes from before the launch, where it knows them.
	Original func(path string) ([]byte, bool)
}

// Launched is what became of a program.
type Launched struct {
	Exit     int
	TimedOut bool
	Stderr   string
	Edits    Edits
	// Restored lists the program's own settings that changed, and were put back.
	Restored []string
	Report   Report
}

// Launch runs a program in a view of the task's files. The error is as that of Run.
func Launch(ctx context.Context, opts Options, program Program, task Task) (launched Launched, err error) {
	opts.Network, opts.ReadTests, opts.Ports, opts.Folder = true, false, nil, ""
	// What the user passes to commands, which have no network, is not meant for a program that has.
	opts.Env = slices.DeleteFunc(slices.Clone(opts.Env), namesSecret)
	program.turn, err = program.takeTurn(ctx, opts)
	if err != nil {
		err = fault.New(fault.Sandbox, "the program's login folder cannot be locked: %w. Keep it on a local disk", err)
		return launched, cmp.Or(ctx.Err(), err)
	}
	defer program.turn.End()
	req := request{Options: opts, changes: task.Changes, commands: program.Args[:1], program: &program}
	if task.Workspace != nil {
		req.root = task.Workspace.Root
		req.inspect = task.editsSince(time.Now(), &launched.Edits)
	} else {
		req.root, err = os.MkdirTemp("", "triad-empty-")
		if err != nil {
			return launched, fault.New(fault.Sandbox,
				"no folder to start the program in: %w. Set TMPDIR to a folder that you can write", err)
		}
		defer os.RemoveAll(req.root)
	}
	results, report, err := req.run(ctx)
	launched.Report = report
	if err == nil {
		r := results[0]
		launched.Exit, launched.TimedOut, launched.Stderr, launched.Restored = r.Exit, r.TimedOut, r.Output, r.restored
	}
	return launched, err
}

func (p *Program) takeTurn(ctx context.Context, opts Options) (login.Turn, error) {
	backend, report := findBackend(ctx, opts)
	if !report.WorkspaceSafe {
		return login.Turn{}, nil
	}
	paths := make([]string, len(p.Login))
	for i, path := range p.Login {
		paths[i] = policy.Resolve(path)
	}
	// Where settings cannot be kept read-only, a launch beside this one would take its changes for the user's.
	return login.TakeTurn(ctx, paths, !backend.Traits().Nests)
}

func (t Task) editsSince(began time.Time, edits *Edits) func(*launcher.Job, *view.Copy) error {
	return func(job *launcher.Job, copied *view.Copy) (err error) {
		f := &editFinder{Task: t}
		*edits, err = f.find(job, copied, func(path string) bool {
			return t.Allow != nil && t.Allow(path) && f.knowsBase(path, began)
		})
		return err
	}
}

// knowsBase is false for a file that the user changed while the program ran, unless its earlier bytes
// are known. A patch made on the user's new bytes would undo that change without a conflict.
func (f *editFinder) knowsBase(name string, began time.Time) bool {
	if _, staged := f.staged[name]; staged {
		return true
	}
	if _, known := f.originalOf(name); known {
		return true
	}
	info, err := os.Lstat(f.real(name))
	return err != nil || info.ModTime().Before(began) || info.ModTime().After(time.Now())
}

func (f *editFinder) originalOf(name string) ([]byte, bool) {
	if f.Original == nil {
		return nil, false
	}
	return f.Original(name)
}

// needs is nil for commands.
func (p *Program) needs() *policy.Program {
	if p == nil {
		return nil
	}
	return &policy.Program{
		Args: p.Args, Login: p.Login, Settings: p.Settings, LoginOnTop: p.LoginOnTop, FollowLinks: p.turn.Alone,
	}
}

// The marks of a process inside a program. One is on PATH, since Codex passes its MCP servers little else.
const insideVariable, insideFolder = "TRIAD_INSIDE_PROGRAM", "/nonexistent/inside-triad"

// addTo makes a job the program's.
func (p *Program) addTo(job *launcher.Job, env policy.Env) {
	if p == nil {
		return
	}
	job.Program = &launcher.Program{Args: p.Args, Input: p.Input, Caches: p.Caches, Stdout: p.Stdout, Stderr: p.Stderr}
	for _, setting := range p.Env {
		env.Add([]string{strings.ReplaceAll(setting, "{{tmp}}", env["TMPDIR"])})
	}
	env[insideVariable], env["PWD"] = "1", job.Dir
	env["PATH"] += string(os.PathListSeparator) + insideFolder
}

// InsideProgram reports whether this process was started by a program that triad launched.
func InsideProgram() bool {
	return os.Getenv(insideVariable) != "" || strings.Contains(os.Getenv("PATH"), insideFolder)
}
