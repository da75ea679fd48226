package view

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// cloneFile shares the file's blocks until one side writes. That works within one APFS volume only.
func cloneFile(from, to string, mode fs.FileMode) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyFile(from, to, mode)
}
