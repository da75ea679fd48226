package view

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"triad/engine/internal/project/sandbox/policy"
)

// Copy is a private copy of the workspace and its enclosing repository. It never holds hard links,
// through which a write would reach the original. The zero value is empty, and Update fills it.
type Copy struct {
	plan *policy.Plan
	// trees are the real folders that are copied. They keep their places below top, for which dir stands.
	trees    []string
	top, dir string
	contents node
	// Borrowed lists the stores of git objects, which are linked to instead of copied.
	Borrowed []string
}

// node is a file, link or folder of the copy.
type node struct {
	// source is the original's stamp. It is zero where the copy must be made anew each time,
	// as when it names its own place.
	source, copied stamp
	children       map[string]*node // nil unless it is a folder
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

// borrowObjects makes the empty folder to stand for the store of git objects at path.
func borrowObjects(path, to string) error {
	info := filepath.Join(to, "info")
	return errors.Join(os.Mkdir(info, 0o755), os.WriteFile(filepath.Join(info, "alternates"), []byte(path+"\n"), 0o644))
}

// isLink also knows Windows' junctions, which Go calls irregular, as it does the files that OneDrive keeps.
func isLink(path string, kind fs.FileMode) bool {
	if kind != fs.ModeIrregular {
		return kind == fs.ModeSymlink
	}
	_, err := os.Readlink(path)
	return err == nil
}

// link copies a link so that it leads into the copy if it led into the original, and else where it did.
func (c *Copy) link(path, to string) (verbatim bool, err error) {
	original, err := os.Readlink(path)
	if err != nil {
		return false, err
	}
	target := original
	beside := filepath.Join(filepath.Dir(path), target)
	if !filepath.IsAbs(target) && !policy.Within(c.plan.Base, beside) {
		target = beside
	}
	target = c.Path(target)
	return target == original, makeLink(path, target, to)
}

// file keeps mode and time, so that build tools find their earlier output fresh. A file that had to
// be rewritten is new, and so what was built from it is built again.
func (c *Copy) file(path, to string, in region) (verbatim bool, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return false, err
	}
	if cover, covered := c.plan.Covers[path]; covered {
		return false, os.WriteFile(to, cover, info.Mode().Perm())
	}
	if relocate := relocationOf(path, in); relocate != nil && info.Size() <= maxRelocatedBytes {
		text, err := os.ReadFile(path)
		if err != nil {
			return false, err
		}
		if bytes.IndexByte(text, 0) < 0 {
			if moved := relocate(c, path, text); !bytes.Equal(moved, text) {
				return false, os.WriteFile(to, moved, info.Mode().Perm())
			}
		}
	}
	if err := cloneFile(path, to, info.Mode().Perm()); err != nil {
		return false, err
	}
	return true, os.Chtimes(to, info.ModTime(), info.ModTime())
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

// stamp differs after any change to a file, because no program can set the time of the last change.
// The zero stamp vouches for nothing.
type stamp struct {
	inode                   uint64
	size, modified, changed int64
}

// holds reports whether the file at path is as it was when s was taken.
func (s stamp) holds(path string) bool { return s != stamp{} && s == stampOf(path) }

// asOf returns s if every change after the given time is sure to alter it, and else the zero stamp.
func (s stamp) asOf(when time.Time) stamp {
	step := tick
	if s.changed%int64(time.Second) == 0 {
		step = 2 * time.Second
	}
	if when.Sub(time.Unix(0, s.changed)) < step {
		return stamp{}
	}
	return s
}
