package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"path"

	"triad/engine/internal/fault"
)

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
	return clean, nil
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
