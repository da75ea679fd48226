package workspace

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/project/workspace/ignore"
)

// overlay holds the changed files of a view, by path.
type overlay = map[string]Entry

// walker visits, on several goroutines, all that is not ignored. It follows no link, and enters neither
// .git nor triad's home.
type walker struct {
	w       *Workspace
	changes overlay // a changed .gitignore takes effect at once
	visit   func(path string, kind fs.FileMode)
	group   errgroup.Group
}

// walk starts at the canonical folder start, which is searched even if it is ignored.
func (w *Workspace) walk(ctx context.Context, start string, changes overlay, visit func(string, fs.FileMode)) error {
	k := &walker{w: w, changes: changes, visit: visit}
	k.group.SetLimit(runtime.GOMAXPROCS(0))
	k.folder(ctx, start, k.rulesAt(start))
	_ = k.group.Wait() // no task fails
	return ctx.Err()
}

// rulesAt returns the rules that reach the folder where a walk starts.
func (k *walker) rulesAt(start string) ignore.Rules {
	if rules := ignore.Above(k.w.abs(start)); rules != nil {
		return rules
	}
	return k.rulesAbove(start) // outside a repository the workspace's own rules still count
}

func (k *walker) rulesAbove(dir string) ignore.Rules {
	if dir == "." {
		return nil
	}
	rules := k.withOwnRules(path.Dir(dir), k.rulesAbove(path.Dir(dir)))
	if rules.Ignores(filepath.ToSlash(k.w.abs(dir)), true) {
		return nil
	}
	return rules
}

func (k *walker) withOwnRules(dir string, rules ignore.Rules) ignore.Rules {
	name := path.Join(dir, ".gitignore")
	if e, changed := k.changes[name]; changed {
		return rules.With(k.w.abs(dir), string(e.New))
	}
	return rules.With(k.w.abs(dir), ignore.Load(k.w.abs(name)))
}

func (k *walker) folder(ctx context.Context, dir string, rules ignore.Rules) {
	if ctx.Err() != nil {
		return
	}
	abs := k.w.abs(dir)
	entries, _ := os.ReadDir(abs) // a folder that cannot be listed has nothing to show
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(".git") {
		rules = ignore.Repository(abs)
	}
	if _, changed := k.changes[path.Join(dir, ".gitignore")]; changed || has(".gitignore") {
		rules = k.withOwnRules(dir, rules)
	}
	prefix := filepath.ToSlash(abs) + "/"
	for _, e := range entries {
		full := prefix + e.Name()
		rel := full[len(k.w.Root)+1:]
		switch {
		case isGitName(e.Name()) || rules.Ignores(full, e.IsDir()):
		case !e.IsDir():
			k.visit(rel, e.Type())
		case k.w.inHome(rel):
		default:
			started := k.group.TryGo(func() error { k.folder(ctx, rel, rules); return nil })
			if !started {
				k.folder(ctx, rel, rules)
			}
		}
	}
}

// isListed reports whether an agent may be told of something that a walk has found.
func (w *Workspace) isListed(path string, kind fs.FileMode) bool {
	return kind.IsRegular() && !w.isSecret(path) && isPlainPath(path)
}

// list returns, sorted, the view's files under the canonical folder dir that keep accepts.
func (v *View) list(ctx context.Context, dir string, changes overlay, keep func(path string) bool) ([]string, error) {
	var mu sync.Mutex
	var paths []string
	// A walk enters the folder that it starts in, and obeys a .gitignore that the agent has changed.
	strays := dir != "." || slices.ContainsFunc(slices.Collect(maps.Keys(changes)), func(file string) bool {
		return path.Base(file) == ".gitignore"
	})
	err := v.w.walk(ctx, dir, changes, func(path string, kind fs.FileMode) {
		_, changed := changes[path]
		if !changed && keep(path) && v.w.isListed(path, kind) && (!strays || !v.hides(path)) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, path)
		}
	})
	for path, e := range changes {
		if !e.Deleted && isWithin(dir, path) && keep(path) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, strings.Compare)
	return paths, err
}
