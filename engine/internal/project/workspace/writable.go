package workspace

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triad/engine/internal/fault"
)

// ErrNotAllowed is in the chain of the error for a write outside Writable.
var ErrNotAllowed = errors.New("not allowed")

// Writable says which files a View may change. The zero value allows none.
type Writable struct {
	Any   bool     `json:"any,omitempty"`
	Files []string `json:"files,omitempty"`
	// Patterns are globs from the workspace's root, as Select makes them. They allow new files too.
	Patterns []string `json:"patterns,omitempty"`
}

// Allows reports whether a file, by its canonical name, may be changed.
func (w Writable) Allows(path string) bool {
	return w.Any || w.Matches(path) || slices.Contains(w.Files, path)
}

// Matches reports whether one of the patterns covers a file.
func (w Writable) Matches(path string) bool {
	return slices.ContainsFunc(w.Patterns, func(glob string) bool { return matchesGlob(glob, path) })
}

// IsEmpty reports whether no file may be changed.
func (w Writable) IsEmpty() bool { return !w.Any && len(w.Files) == 0 && len(w.Patterns) == 0 }

// Named returns the files that no pattern covers.
func (w Writable) Named() []string { return slices.DeleteFunc(slices.Clone(w.Files), w.Matches) }

// String lists the named files and the patterns. It stays the same when a matching file is added.
func (w Writable) String() string { return strings.Join(slices.Concat(w.Named(), w.Patterns), ", ") }

// writable returns the canonical name of a file that the view may change.
func (v *View) writable(name string) (string, error) {
	file, err := v.w.Clean(name)
	reaches := func(glob string) bool { return matchesGlob(glob, file) && !v.w.ignores(globRoot(glob), file) }
	switch {
	case err != nil || v.may.Any || slices.Contains(v.may.Files, file):
		return file, err
	case v.may.IsEmpty():
		return "", fault.New(fault.Guard, "changing %s is %w: you may change no file; "+
			"say in your report what should change", file, ErrNotAllowed)
	case !v.may.Matches(file):
		return "", fault.New(fault.Guard, "changing %s is %w: you may change only %.2000s; "+
			"if the task needs another file, say so in your report",
			file, ErrNotAllowed, v.may)
	case !slices.ContainsFunc(v.may.Patterns, reaches):
		return "", fault.New(fault.Guard, "changing %s is %w: the repository ignores it; "+
			"change the source that it comes from", file, ErrNotAllowed)
	}
	return file, nil
}

// globRoot is the folder that holds every match of a glob.
func globRoot(glob string) string {
	root, _ := doublestar.SplitPattern(glob)
	return root
}

// ignores reports whether a walk from the folder start would pass over a file, which need not exist.
func (w *Workspace) ignores(start, file string) bool {
	k := &walker{w: w}
	rules, dir := k.rulesAt(start), start
	for name := range strings.SplitSeq(strings.TrimPrefix(file, start+"/"), "/") {
		rules = k.withOwnRules(dir, rules)
		dir = path.Join(dir, name)
		if rules.Ignores(filepath.ToSlash(w.abs(dir)), dir != file) {
			return true
		}
	}
	return false
}
