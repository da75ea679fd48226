// Package atomicfile replaces files in one step: the new bytes go to a file beside the old one, which a
// rename then puts in its place. A reader, or the disk after a crash, has the old file or the new one whole.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path with a file that has exactly the given permissions, and returns once it is on disk.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Disk{}.Replace(path, data, mode, nil)
}

// WriteUnsynced is Write for a file that can be made again, and so need not outlast a power cut.
func WriteUnsynced(path string, data []byte, mode fs.FileMode) error {
	return Disk{unsynced: true}.Replace(path, data, mode, nil)
}

// Replace is Write with a last step. ready, if not nil, is called when the new bytes are safe and only
// the rename is left; its error leaves the file as it was. Missing folders are made, for the user alone.
func (d Disk) Replace(path string, data []byte, mode fs.FileMode, ready func() error) error {
	path, err := linkTarget(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := d.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The name is random because several processes may be replacing the same file.
	temp := filepath.Join(dir, ".triad-"+rand.Text()+".tmp")
	err = d.Stage(temp, data, mode, func(f *os.File) error { return f.Chmod(mode) })
	if err == nil && ready != nil {
		err = ready()
	}
	if err == nil {
		err = d.Rename(temp, path)
	}
	if err != nil {
		_ = d.Remove(temp) // the first failure is the one to tell
		return err
	}
	_ = d.SyncFolder(dir) // the file has been replaced, and an error would say otherwise
	return nil
}

// linkTarget follows links, so that one into a repository of dotfiles stays a link,
// even if its target is yet to be made.
func linkTarget(path string) (string, error) {
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // it is no link, and writing it reports any other fault
	}
	if resolved, err := filepath.EvalSymlinks(path); !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return linkTarget(target)
}
