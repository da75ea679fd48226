package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"triad/engine/internal/fault"
)

const newFileMode = 0o644

// stage writes an entry's new bytes to temp, ready to take the file's place with its mode and owner.
func (w *Workspace) stage(temp string, e Entry) error {
	if err := w.files.MkdirAll(path.Dir(temp), 0o777); err != nil {
		return err
	}
	f, err := w.files.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(e.Mode.Perm(), newFileMode))
	if err != nil {
		return err
	}
	if info, err := w.files.Lstat(e.Path); err == nil {
		keepOwner(f, info)
	}
	if e.Mode != 0 { // the umask has no say in a mode that a file already had
		err = f.Chmod(e.Mode.Perm())
	}
	return errors.Join(err, writeAndClose(f, e.New))
}

func writeAndClose(f *os.File, data []byte) error {
	_, err := f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

// syncFolder makes renames in a folder outlast a power cut, on the file systems that can.
func syncFolder(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// saveJSON replaces one of triad's own files in one step. The caller holds the workspace's lock.
func saveJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(name+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := writeAndClose(f, data); err != nil {
		return err
	}
	defer syncFolder(filepath.Dir(name))
	return os.Rename(f.Name(), name)
}

// loadJSON returns the zero value for a file that is not there.
func loadJSON[T any](name string) (T, error) {
	var value T
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return value, fault.New(fault.Storage, "cannot read %s: %w; check the workspace's files, then remove it", name, err)
	}
	return value, nil
}
