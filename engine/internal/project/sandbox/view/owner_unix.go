//go:build unix

package view

import (
	"io/fs"
	"os"
	"syscall"
)

// Mine reports whether this user owns the file.
func Mine(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
