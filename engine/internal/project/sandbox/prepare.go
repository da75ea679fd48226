package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"triad/engine/internal/project/sandbox/gocache"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/view"
)

const defaultTimeout = 10 * time.Minute

// prepare completes a job with its plan and environment and, unless it is to be an overlay, its view.
func prepare(ctx context.Context, job *launcher.Job, opts Options, at *place) (err error) {
	job.Network, job.Timeout = opts.Network, cmp.Or(max(opts.Timeout, 0), defaultTimeout)
	if job.Shell, err = shell(); err != nil {
		return err
	}
	if self, err := os.Executable(); err == nil && isFile(self) {
		job.Helper = self
	}
	job.ReadTests = opts.ReadTests
	inPlace := job.Backend == launcher.Overlay
	job.Plan, err = policy.New(policy.Request{Root: at.root, ReadPaths: opts.ReadPaths, TriadHome: opts.Home, Views: filepath.Dir(job.Scratch), InPlace: inPlace, Program: opts.program.needs()})
	if err != nil {
		return err
	}
	env := job.Plan.Env(!opts.Network && job.Backend != launcher.Off)
	if inPlace {
		job.Dir, job.GoCache = job.Plan.Root, job.Plan.GoCache
		env.SetFolders(job.Plan.Home, "/tmp")
		env.Add(opts.Env)
	} else if err := prepareCopy(ctx, job, at, env, opts.Env); err != nil {
		return err
	}
	opts.program.addTo(job, env)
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
	home := plan.Home
	if job.Backend != launcher.Off {
		home = filepath.Join(job.Scratch, "home")
		if err := view.Furnish(plan, home); err != nil {
			return err
		}
	}
	job.Dir, job.GoCache = copied.Path(plan.Root), filepath.Join(job.Scratch, "go-build")
	env.SetFolders(home, filepath.Join(job.Scratch, "tmp"))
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
	if env["UV_OFFLINE"] != "" && (isFile(filepath.Join(plan.Root, ".venv", "pyvenv.cfg")) || isFile(filepath.Join(plan.Base, ".venv", "pyvenv.cfg"))) {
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
