// Package view makes the throw-away tree in which commands run, and notices what they do to it.
package view

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"triad/engine/internal/project/workspace"
)

// Stage writes a changeset into the view. The os.Root keeps a link from leading a write outside.
func Stage(root *os.Root, changes workspace.Changeset) error {
	// Deletions go first, since a new folder may take a deleted file's name. A file may also take a folder's,
	// where the changeset leads to another revision.
	for _, entry := range changes {
		info, err := root.Lstat(entry.Path)
		if err != nil {
			continue
		}
		if info.IsDir() && !entry.Deleted {
			err = root.RemoveAll(entry.Path)
		} else {
			err = removeIn(root, entry.Path)
		}
		if err != nil {
			return fmt.Errorf("replacing %s: %w", entry.Path, err)
		}
	}
	for _, entry := range changes {
		if err := errors.Join(dropBytecode(root, entry.Path), write(root, entry)); err != nil {
			return fmt.Errorf("writing %s: %w", entry.Path, err)
		}
	}
	return nil
}

func write(root *os.Root, entry workspace.Entry) error {
	if entry.Deleted {
		return nil
	}
	if err := root.MkdirAll(path.Dir(entry.Path), 0o755); err != nil {
		return err
	}
	mode := cmp.Or(entry.Mode.Perm(), 0o644)
	if err := root.WriteFile(entry.Path, entry.New, mode); err != nil {
		return err
	}
	// The kernel's own stamp lags the clock, and cargo or make skip a file that is no newer than their output.
	now := time.Now()
	return errors.Join(root.Chmod(entry.Path, mode), root.Chtimes(entry.Path, now, now))
}

// dropBytecode removes what Python compiled from a file. Python trusts it when size and whole
// second agree, or, for the unchecked kind, always.
func dropBytecode(root *os.Root, source string) error {
	stem, isPython := strings.CutSuffix(path.Base(source), ".py")
	if !isPython {
		return nil
	}
	dir := path.Join(path.Dir(source), "__pycache__")
	var compiled []fs.DirEntry
	if info, err := root.Stat(dir); err == nil && info.IsDir() { // To open a named pipe would block.
		compiled, _ = fs.ReadDir(root.FS(), dir)
	}
	for _, file := range compiled {
		if strings.HasPrefix(file.Name(), stem+".") {
			if err := removeIn(root, path.Join(dir, file.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Differing lists the files of a changeset that the view no longer holds as they were staged.
func Differing(root *os.Root, changes workspace.Changeset) []string {
	var paths []string
	for _, entry := range changes {
		if !intact(root, entry) {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func intact(root *os.Root, entry workspace.Entry) bool {
	info, err := root.Lstat(entry.Path)
	if entry.Deleted {
		return err != nil || info.IsDir()
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(entry.New)) {
		return false
	}
	data, err := root.ReadFile(entry.Path)
	return err == nil && bytes.Equal(data, entry.New)
}
