package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Disk has the single steps of a replacement, for a caller that replaces several files as one.
// The zero value works on the whole file system.
type Disk struct {
	// Root, if set, confines the steps to a folder. Replace does not take one.
	Root *os.Root
	// Before, if set, is called ahead of each change to the disk, and its error fails that change.
	// Tests fail and die there.
	Before func(operation, name string) error

	unsynced bool
}

// files is what an os.Root and the whole file system have in common.
type files interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	MkdirAll(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
}

type anywhere struct{}

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (anywhere) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (anywhere) Rename(from, to string) error                 { return os.Rename(from, to) }
func (anywhere) Remove(name string) error                     { return os.Remove(name) }

func (d Disk) files() files {
	if d.Root != nil {
		return d.Root
	}
	return anywhere{}
}

func (d Disk) do(operation, name string, change func() error) error {
	if d.Before != nil {
		if err := d.Before(operation, name); err != nil {
			return &fs.PathError{Op: operation, Path: name, Err: err}
		}
	}
	return change()
}

// Stage creates the file temp with data, and returns once that is on disk. adjust, if not nil, may set
// its owner and mode first. After an error the caller removes temp.
func (d Disk) Stage(temp string, data []byte, perm fs.FileMode, adjust func(*os.File) error) error {
	var f *os.File
	err := d.do("create", temp, func() (err error) {
		f, err = d.files().OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		return err
	})
	if err != nil {
		return err
	}
	if adjust != nil {
		err = adjust(f)
	}
	if err == nil {
		err = d.do("write", temp, func() error { _, err := f.Write(data); return err })
	}
	if err == nil && !d.unsynced {
		err = d.do("sync", temp, f.Sync)
	}
	return errors.Join(err, f.Close())
}

// inUseErrors are those with which Windows refuses a file that an editor or a virus scanner has open:
// ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
var inUseErrors = map[string][]error{"windows": {syscall.Errno(5), syscall.Errno(32)}}[runtime.GOOS]

// patience is how long a file may be in use.
const patience = 2 * time.Second

// doWhenFree repeats a change for as long as its file is in use.
func (d Disk) doWhenFree(operation, name string, change func() error) error {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, patience/10) {
		err := d.do(operation, name, change)
		if !isAny(err, inUseErrors...) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Rename puts a file in the place of another.
func (d Disk) Rename(from, to string) error {
	return d.doWhenFree("rename", to, func() error { return d.files().Rename(from, to) })
}

// Remove deletes a file or an empty folder. One that is not there is no error.
func (d Disk) Remove(name string) error {
	err := d.doWhenFree("remove", name, func() error { return d.files().Remove(name) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// MkdirAll makes a folder and those above it.
func (d Disk) MkdirAll(dir string, perm fs.FileMode) error {
	return d.do("mkdir", dir, func() error { return d.files().MkdirAll(dir, perm) })
}

// SyncFolder makes the renames and removals in a folder outlast a power cut. A folder that is gone or
// cannot be read, and a system that cannot sync folders, are no error.
func (d Disk) SyncFolder(dir string) error {
	if d.unsynced || runtime.GOOS == "windows" {
		return nil
	}
	err := d.do("sync", dir, func() error {
		f, err := d.files().OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
	if isAny(err, fs.ErrNotExist, syscall.ENOTDIR, fs.ErrPermission, syscall.EINVAL, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
