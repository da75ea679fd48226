package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"triad/engine/internal/fault"
	"triad/internal/atomicfile"
)

const newFileMode = 0o644

// disk makes every change to the workspace's files, and homeDisk every change to triad's notes of them.
func (w *Workspace) disk() atomicfile.Disk {
	return atomicfile.Disk{Root: w.files, Before: w.beforeChange}
}
func (w *Workspace) homeDisk() atomicfile.Disk { return atomicfile.Disk{Before: w.beforeChange} }

// stage writes an entry's new bytes to temp, ready to take the file's place with its mode and owner.
func (w *Workspace) stage(temp string, e Entry) error {
	if e.Deleted {
		return nil
	}
	if err := w.disk().MkdirAll(path.Dir(temp), 0o777); err != nil {
		return err
	}
	return w.disk().Stage(temp, e.New, cmp.Or(e.Mode.Perm(), newFileMode), func(f *os.File) error {
		if info, err := w.files.Lstat(e.Path); err == nil {
			keepOwner(f, info)
		}
		if e.Mode == 0 {
			return nil
		}
		return f.Chmod(e.Mode.Perm()) // the umask has no say in a mode that a file already had
	})
}

// stageJSON writes one of triad's own files under a name from which a rename will take it.
func (w *Workspace) stageJSON(temp string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = w.homeDisk().MkdirAll(filepath.Dir(temp), 0o700)
	}
	if err != nil {
		return err
	}
	return w.homeDisk().Stage(temp, data, 0o600, nil)
}

// loadJSON returns the zero value for a file that is not there.
func loadJSON[T any](name string) (T, error) {
	var value T
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return value, fault.New(fault.Storage, "cannot read %s: %w; check the workspace's files, then remove it",
			name, err)
	}
	return value, nil
}

func present(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}

// realPath gives one of triad's own files the same name in every process, whichever link leads to the home.
func realPath(name string) string {
	abs, err := filepath.Abs(name)
	if err == nil {
		abs, err = resolveLinks(abs)
	}
	if err != nil {
		return name // using the file reports what is wrong with it
	}
	return abs
}

// CheckNew reports why CreateNew would refuse the name.
func (w *Workspace) CheckNew(name string) error {
	_, err := w.newName(name)
	return err
}

func (w *Workspace) newName(name string) (string, error) {
	clean, err := w.Clean(name)
	if err != nil {
		return "", err
	}
	if _, err := w.files.Lstat(clean); err == nil {
		return "", taken(name)
	}
	return clean, w.checkNotSparse(context.Background(), []string{clean})
}

func taken(name string) error {
	return fault.New(fault.Conflict, "%s already exists and is never overwritten: choose a new name", name)
}

// CreateNew makes a file, and its folders, where there is none. The file appears whole or not at all.
func (w *Workspace) CreateNew(name string, data []byte) (abs string, err error) {
	clean, err := w.newName(name)
	if err != nil {
		return "", err
	}
	temp := path.Join(path.Dir(clean), ".triad-"+rand.Text()+".tmp")
	defer func() { _ = w.files.Remove(temp) }()
	err = w.stage(temp, Entry{Path: clean, New: data})
	if err == nil {
		err = w.files.Link(temp, clean) // unlike a rename, a link fails if the name was taken meanwhile
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return "", taken(name)
	case err != nil:
		return "", fault.New(fault.Storage, "cannot write %s: %w", name, err)
	}
	return w.abs(clean), nil
}
