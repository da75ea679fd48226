package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"triad/engine/internal/project/sandbox/gocache"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/shell"
	"triad/engine/internal/project/sandbox/view"
)

const defaultTimeout = 10 * time.Minute

// prepare completes a job with its plan and environment and, unless it is to be an overlay, its view.
func (r request) prepare(ctx context.Context, job *launcher.Job, at *place) (err error) {
	job.Timeout = cmp.Or(max(r.Timeout, 0), defaultTimeout)
	job.ReadTests = r.ReadTests
	job.Only, job.OnFirstPass, job.AnnouncePass = r.Only, r.OnFirstPass, r.ReadTests && r.OnFirstPass != nil
	for _, entry := range r.changes {
		entry.Old = nil // The supervisor has no use for it.
		job.Changes = append(job.Changes, entry)
	}
	job.Limits = launcher.Limits{Processes: r.MaxProcesses, MemoryMB: r.MaxMemoryMB}
	job.Sealed = r.narrowed
	job.Shell, _ = shell.Find(r.Shell) // checkCommands has refused those that have none
	if usual, _ := shell.Find(""); usual.Name == shell.Bash || usual.Name == shell.Sh {
		job.ScriptShell = usual.Path
	}
	if self, err := os.Executable(); err == nil && isFile(self) {
		job.Helper = self
	}
	r.ReadPaths = slices.Concat(r.Origin.Show, r.ReadPaths)
	r.Env = slices.Concat(r.Origin.Env, r.Env)
	backend := job.Backend.Traits()
	job.Plan, err = policy.New(policy.Request{
		Root: at.root, Folder: r.Folder, ReadPaths: r.ReadPaths, TriadHome: r.Home,
		Views: filepath.Dir(job.Scratch), InPlace: backend.InPlace, Program: r.program.needs(),
		WorkspaceOnly: r.narrowed, Hide: r.Origin.Hide,
	})
	if err != nil {
		return err
	}
	job.Plan.TestKeys = r.ReadTests
	if r.narrowed {
		job.Plan.Narrow(ctx, r.hidden)
	}
	env := job.Plan.Env(!r.Network && backend.Confines)
	if backend.InPlace {
		job.Dir, job.GoCache = job.Plan.Root, job.Plan.GoCache
		env.SetFolders(job.Plan.Home, "/tmp")
		env.Add(r.Env)
	} else if err := prepareCopy(ctx, job, at, env, r.Env); err != nil {
		return err
	}
	r.program.addTo(job, env)
	job.Env = env.List()
	return nil
}

func prepareCopy(ctx context.Context, job *launcher.Job, at *place, env policy.Env, settings []string) error {
	plan := job.Plan
	plan.CoverSecrets()
	at.copy = cmp.Or(at.copy, &view.Copy{})
	copied := at.copy
	if err := copied.Update(ctx, plan, at.copyDir()); err != nil {
		return err
	}
	job.Temp = at.Temp
	if err := os.Mkdir(job.Temp, 0o700); err != nil {
		return err
	}
	home := plan.Home
	if job.Backend.Traits().Confines {
		home = filepath.Join(job.Scratch, "home")
		if err := view.Furnish(plan, home); err != nil {
			return err
		}
		// Java ignores HOME and TMPDIR, and the real folders are closed.
		env["JAVA_TOOL_OPTIONS"] = `-Djava.io.tmpdir="` + job.Temp + `" -Duser.home="` + home + `"`
	}
	job.Dir = copied.Path(plan.Root)
	job.GoCache = filepath.Join(job.Scratch, "go-build")
	env.SetFolders(home, job.Temp)
	env["GOCACHE"] = job.GoCache
	readable := copied.Borrowed
	if job.Helper != "" {
		env["GOCACHEPROG"] = gocache.Command(job.Helper, copied.Path(plan.GoCache), job.GoCache)
		readable = append(readable, policy.Resolve(job.Helper))
	}
	for _, path := range readable {
		plan.Rules = append(plan.Rules, policy.Rule{Path: path, Access: policy.Shown})
	}
	// uv would build the project again for its new place, from a cache that it cannot have here.
	const venv = "/.venv/pyvenv.cfg"
	if env["UV_OFFLINE"] != "" && (isFile(plan.Root+venv) || isFile(plan.Base+venv)) {
		env["UV_NO_SYNC"] = "1"
	}
	env.Add(settings)
	copied.Relocate(env)
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
