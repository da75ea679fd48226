package view

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/project/sandbox/policy"
)

// Copy is a private copy of the workspace and its enclosing repository. It never holds hard links,
// through which a write would reach the original.
type Copy struct {
	plan *policy.Plan
	// trees are the real folders that are copied. They keep their places below top, for which dir stands.
	trees    []string
	top, dir string
	// Borrowed lists the stores of git objects, which are linked to instead of copied.
	Borrowed []string
}

// NewCopy copies the plan's view into the folder parent.
func NewCopy(ctx context.Context, plan *policy.Plan, parent string) (*Copy, error) {
	c := &Copy{plan: plan, trees: []string{plan.Base}, top: filepath.Dir(plan.Base), dir: parent}
	if plan.GitDir != "" && filepath.VolumeName(plan.GitDir) == filepath.VolumeName(plan.Base) {
		c.trees = append(c.trees, plan.GitDir)
		for !policy.Within(c.top, plan.GitDir) {
			c.top = filepath.Dir(c.top)
		}
	}
	for _, tree := range c.trees {
		if err := c.tree(ctx, tree); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Copy) tree(ctx context.Context, dir string) error {
	files, ctx := errgroup.WithContext(ctx)
	files.SetLimit(2 * runtime.GOMAXPROCS(0))
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unlessUnreadable(err)
		case entry.IsDir():
			return c.folder(path)
		case entry.Type() == fs.ModeSymlink:
			return unlessUnreadable(c.link(path))
		case entry.Type().IsRegular():
			files.Go(func() error { return unlessUnreadable(c.file(path)) })
		}
		return ctx.Err()
	})
	return cmp.Or(files.Wait(), err)
}

// unlessUnreadable lets the copy go on without a file that vanished or that is not the user's to read.
func unlessUnreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// Path returns the place in the copy of a real path, or the path itself if it lies outside.
func (c *Copy) Path(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	for _, spelling := range []string{path, policy.Resolve(path)} {
		if slices.ContainsFunc(c.trees, func(tree string) bool { return policy.Within(tree, spelling) }) {
			return filepath.Join(c.dir, strings.TrimPrefix(spelling, c.top))
		}
	}
	return path
}

func (c *Copy) folder(path string) error {
	if c.plan.AccessTo(path) == policy.Hidden {
		return fs.SkipDir
	}
	if err := os.MkdirAll(c.Path(path), 0o755); err != nil {
		return err
	}
	if parent, name := filepath.Split(path); name != "objects" || filepath.Base(parent) != ".git" && filepath.Clean(parent) != c.plan.GitDir {
		return nil
	}
	c.Borrowed = append(c.Borrowed, path)
	info := filepath.Join(c.Path(path), "info")
	if err := errors.Join(os.Mkdir(info, 0o755), os.WriteFile(filepath.Join(info, "alternates"), []byte(path+"\n"), 0o644)); err != nil {
		return err
	}
	return fs.SkipDir
}

// link copies a link so that it leads into the copy if it led into the original, and else where it did.
func (c *Copy) link(path string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if beside := filepath.Join(filepath.Dir(path), target); !filepath.IsAbs(target) && !policy.Within(c.plan.Base, beside) {
		target = beside
	}
	return os.Symlink(c.Path(target), c.Path(path))
}

// file keeps mode and time, so that build tools find their earlier output fresh.
func (c *Copy) file(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	to := c.Path(path)
	if cover, covered := c.plan.Covers[path]; covered {
		return os.WriteFile(to, cover, info.Mode().Perm())
	}
	if info.Name() == ".git" {
		return c.gitLink(path, to)
	}
	if err := cloneFile(path, to, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// gitLink copies the file that leads from a worktree to its repository, so that it leads to the repository's copy.
func (c *Copy) gitLink(path, to string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if dir, ok := strings.CutPrefix(string(text), "gitdir: "); ok {
		text = []byte("gitdir: " + c.Path(strings.TrimSpace(dir)) + "\n")
	}
	return os.WriteFile(to, text, 0o644)
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(mode), target.Close())
}
