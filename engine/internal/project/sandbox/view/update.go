package view

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/project/sandbox/policy"
)

// Update makes the folder dir equal to the plan's view. If dir holds this copy as commands left it,
// only the files that have changed on either side are copied again, and all that was added goes.
func (c *Copy) Update(ctx context.Context, plan *policy.Plan, dir string) error {
	c.plan, c.dir = plan, dir
	c.trees = []string{plan.Base}
	c.top = filepath.Dir(plan.Base)
	c.Borrowed = nil
	for _, tree := range append([]string{plan.GitDir}, plan.Beside...) {
		if tree == "" || filepath.VolumeName(tree) != filepath.VolumeName(plan.Base) {
			continue
		}
		c.trees = append(c.trees, tree)
		for !policy.Within(c.top, tree) {
			c.top = filepath.Dir(c.top)
		}
	}
	u := &update{Copy: c}
	u.workers, ctx = errgroup.WithContext(ctx)
	u.workers.SetLimit(4 * runtime.GOMAXPROCS(0))
	err := u.folder(ctx, c.top, dir, &c.contents, aboveTrees)
	err = cmp.Or(u.workers.Wait(), err)
	// A command's write must not fall in the same tick of the clock as the last one here.
	time.Sleep(time.Until(u.lastWrite.Add(tick)))
	return err
}

type update struct {
	*Copy
	workers *errgroup.Group

	mu        sync.Mutex
	lastWrite time.Time
}

// folder brings the folder to up to date with the real folder from. Commands may have put anything in
// its place, so nothing is written below it until it is known to be a folder and no link.
func (u *update) folder(ctx context.Context, from, to string, n *node, in region) error {
	if err := cmp.Or(ctx.Err(), ensureFolder(to)); err != nil {
		return err
	}
	entries, in := u.entries(from, in)
	borrowed := u.holdsGitObjects(from)
	if borrowed {
		entries = nil
	}
	if err := prune(to, entries, n); err != nil {
		return err
	}
	if borrowed {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.Borrowed = append(u.Borrowed, from)
		return borrowObjects(from, to)
	}
	for _, entry := range entries {
		from, to, child := within(from, entry.Name()), within(to, entry.Name()), n.children[entry.Name()]
		visit := func() error { return u.folder(ctx, from, to, child, in) }
		if !entry.IsDir() {
			if _, covered := u.plan.Covers[from]; !covered && child.source.holds(from) && child.copied.holds(to) {
				continue
			}
			visit = func() error { return u.replace(from, to, entry.Type(), child, in) }
		}
		started := u.workers.TryGo(visit)
		if !started {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return nil
}

// within is filepath.Join for a clean folder and a plain name, which it does not spend time cleaning.
func within(dir, name string) string {
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

func ensureFolder(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return os.Mkdir(path, 0o755)
	case !info.IsDir():
		return cmp.Or(os.Remove(path), os.Mkdir(path, 0o755))
	case info.Mode() != fs.ModeDir|0o755:
		return os.Chmod(path, 0o755)
	}
	return nil
}

// entries lists what the copy of a real folder should hold, and says in which region that lies.
func (u *update) entries(dir string, in region) ([]fs.DirEntry, region) {
	if in == aboveTrees && !slices.Contains(u.trees, dir) {
		return u.waysToTrees(dir), aboveTrees
	}
	entries, _ := os.ReadDir(dir) // A folder that is not the user's to read is copied empty.
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		path := within(dir, entry.Name())
		isSpecial := entry.Type()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0
		return isSpecial || u.plan.Omitted[path] || entry.IsDir() && u.plan.AccessTo(path) == policy.Hidden
	})
	return entries, regionOf(entries, in)
}

func (u *update) waysToTrees(dir string) (entries []fs.DirEntry) {
	for _, way := range u.trees {
		if !policy.Within(dir, way) {
			continue
		}
		for filepath.Dir(way) != dir {
			way = filepath.Dir(way)
		}
		info, err := os.Lstat(way)
		if err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == info.Name() }) {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries
}

func (u *update) holdsGitObjects(dir string) bool {
	parent := filepath.Dir(dir)
	return filepath.Base(dir) == "objects" && (filepath.Base(parent) == ".git" || parent == u.plan.GitDir)
}

// prune gives n a child for each entry, and removes all else from the folder dir.
func prune(dir string, entries []fs.DirEntry, n *node) error {
	earlier := n.children
	n.children = make(map[string]*node, len(entries))
	for _, entry := range entries {
		child := earlier[entry.Name()]
		if child == nil || entry.IsDir() != (child.children != nil) {
			child = &node{}
		}
		n.children[entry.Name()] = child
	}
	present, err := os.ReadDir(dir)
	for _, entry := range present {
		if n.children[entry.Name()] == nil {
			err = cmp.Or(err, removeAll(within(dir, entry.Name())))
		}
	}
	return err
}

func (u *update) replace(from, to string, kind fs.FileMode, n *node, in region) (err error) {
	if err := removeAll(to); err != nil {
		return err
	}
	source, verbatim := stampOf(from).asOf(time.Now()), false
	if isLink(from, kind) {
		verbatim, err = u.link(from, to)
	} else {
		verbatim, err = u.file(from, to, in)
	}
	now := time.Now()
	*n = node{copied: stampOf(to).asOf(now.Add(tick))}
	if verbatim && err == nil {
		n.source = source
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if now.After(u.lastWrite) {
		u.lastWrite = now
	}
	return unlessUnreadable(err)
}
