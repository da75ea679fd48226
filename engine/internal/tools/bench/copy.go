package bench

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"triad/engine/internal/fault"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/change"
)

// parentCopy is a repository without history that holds the files of a commit's parent, and the
// dependencies as they are installed today.
type parentCopy struct {
	// top is the copy of the repository, and root that of the folder which the commands run from.
	top, root string
	// setup has the config under which commands see the dependencies, and nothing that holds the answer.
	setup    run.Setup
	commands []string
	// commit is the real change, which only the judging sees.
	commit workspace.Changeset
	// lacksRoot says that the commit made the project's folder, or moved it to where it is.
	lacksRoot bool
}

func (b *bench) copyParent(ctx context.Context, commit Commit) (*parentCopy, error) {
	top := filepath.Join(b.folder, short(commit.Parent)+"-"+short(commit.ID)[:4], filepath.Base(b.history.Top))
	c := &parentCopy{top: top, root: filepath.Join(top, b.history.Prefix), setup: b.scope.Setup, commands: b.Commands}
	var err error
	c.commit, err = b.history.Changes(ctx, commit.Parent, commit.ID)
	if err != nil {
		return nil, err
	}
	_ = os.RemoveAll(top) // a killed process may have left it; what cannot be removed fails below
	submodules, err := b.history.Export(ctx, commit.Parent, top,
		slices.Concat(b.installed.copied, b.installed.virtualEnvs))
	if err != nil {
		return nil, err
	}
	c.lacksRoot = !exists(c.root)
	err = c.addDependencies(ctx, b.history.Top, b.installed, submodules)
	if err != nil {
		return nil, fault.New(fault.Storage, "cannot copy the dependencies to %s: %w", top, err)
	}
	c.root, err = filepath.EvalSymlinks(c.root)
	cfg := withoutFallback(*b.scope.Config)
	cfg.Origin = b.installed.origin(b.history, top)
	c.setup.Project = config.Applied{}
	c.setup.Config, c.setup.Views = &cfg, &sandbox.Views{}
	return c, err
}

// withoutFallback keeps a task with the model that is being measured. A role that falls back on its own model has no
// fallback.
func withoutFallback(cfg config.Config) config.Config {
	worker, _ := team.Named(&cfg, "worker") // a built-in role
	cfg.Roles = slices.Clone(cfg.Roles)
	i := slices.IndexFunc(cfg.Roles, isWorker)
	if i < 0 {
		i = len(cfg.Roles)
		cfg.Roles = append(cfg.Roles, config.Role{Name: worker.Name})
	}
	cfg.Roles[i].FallbackModelID = worker.ModelID
	return cfg
}

func isWorker(role config.Role) bool { return strings.EqualFold(role.Name, "worker") }

func (c *parentCopy) remove() {
	c.setup.Views.Close()
	_ = os.RemoveAll(filepath.Dir(c.top)) // the bench removes its whole folder at the end
}

// run runs the commands on the parent plus a changeset.
func (c *parentCopy) run(ctx context.Context, changes workspace.Changeset) ([]sandbox.Result, error) {
	options := change.SandboxOptions(c.setup)
	options.ReadTests = true
	results, _, err := sandbox.Run(ctx, options, c.root, changes, c.commands)
	return results, err
}

func (c *parentCopy) addDependencies(ctx context.Context, from string, found installed, submodules []string) error {
	// This comes first, so that a vendor folder which it finds is the parent's own.
	for _, folder := range found.goModules {
		if err := c.useInstalledModules(from, folder); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(found.copied, submodules) {
		if err := c.addTree(ctx, from, name, found.nodePackages); err != nil {
			return err
		}
	}
	// A virtual environment records its own path, so it stays where it is.
	for _, name := range found.virtualEnvs {
		err := os.Symlink(filepath.Join(from, name), filepath.Join(c.top, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.MkdirAll(c.root, 0o700)
}

// useInstalledModules gives a Go module today's go.mod and go.sum if the parent or the commit required something
// else. Go takes exact versions, and only today's are sure to be in its cache.
func (c *parentCopy) useInstalledModules(from, folder string) error {
	dir, manifests := filepath.Join(c.top, folder), []string{"go.mod", "go.sum"}
	inRoot, _ := filepath.Rel(c.root, dir) // both lie in the copy
	isManifest := func(name string) bool {
		return slices.Contains(manifests, path.Base(name)) && path.Dir(name) == filepath.ToSlash(inRoot)
	}
	today, _ := os.ReadFile(filepath.Join(from, folder, "go.mod"))
	old, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // a missing one requires something else
	isVendored := exists(filepath.Join(dir, "vendor", "modules.txt"))
	isRenamed := old != nil && modfile.ModulePath(old) != modfile.ModulePath(today)
	isCurrent := old != nil && requirements(old) == requirements(today) && len(only(c.commit, isManifest)) == 0
	if isVendored || isRenamed || isCurrent || !exists(dir) {
		return nil
	}
	c.commit = only(c.commit, func(name string) bool { return !isManifest(name) })
	for _, name := range manifests {
		text, _ := os.ReadFile(filepath.Join(from, folder, name)) // without dependencies, there is no go.sum
		_ = os.Remove(filepath.Join(dir, name))                   // the parent may lack it, or have a link there
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func requirements(goMod []byte) (list string) {
	file, err := modfile.ParseLax("go.mod", goMod, nil)
	if err != nil {
		return string(goMod)
	}
	for _, required := range file.Require {
		list += required.Mod.String() + "\n"
	}
	return list
}

// builtFromSource are folders among the dependencies in which tools keep today's source, compiled.
var builtFromSource = []string{".git", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", "__pycache__"}

// addTree copies a file or a folder of the real work tree. An installed copy of one of the project's own
// packages becomes a link to the package's old source.
func (c *parentCopy) addTree(ctx context.Context, from, name string, ownPackages map[string]string) error {
	return filepath.WalkDir(filepath.Join(from, name), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		to := c.top + strings.TrimPrefix(path, from)
		slashed := filepath.ToSlash(path)
		own, isOwn := ownPackages[slashed[strings.LastIndex(slashed, "/node_modules/")+1:]]
		switch {
		case isOwn:
			err = link(filepath.Join(c.top, own), to)
		case slices.Contains(builtFromSource, entry.Name()):
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		case entry.Type() == fs.ModeSymlink:
			err = c.addLink(from, path, to)
		case entry.Type().IsRegular():
			err = addFile(path, to)
		}
		if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
			err = nil // the parent tracks this path, or lacks its folder
		}
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

func link(target, at string) error {
	relative, err := filepath.Rel(filepath.Dir(at), target)
	if err != nil {
		return err
	}
	return os.Symlink(relative, at)
}

// addLink makes a link that led into the real work tree lead into the copy, and any other where it did.
func (c *parentCopy) addLink(from, path, to string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	if inside, ok := strings.CutPrefix(target+string(filepath.Separator), from+string(filepath.Separator)); ok {
		return link(filepath.Join(c.top, inside), to)
	}
	return os.Symlink(target, to)
}

// addFile links where it can. No write reaches the original through such a link, since commands run on
// a view of the copy and a bench applies no patch.
func addFile(path, to string) error {
	err := os.Link(path, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm())
}
