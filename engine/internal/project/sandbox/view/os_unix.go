//go:build unix

package view

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Mine reports whether this user owns the file.
func Mine(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return stamp{}
	}
	return stamp{inode: st.Ino, size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano()}
}

// isOpaque reports whether a folder in an overlay's upper layer hides the real one, which was deleted.
func isOpaque(path string) bool {
	mark := make([]byte, 1)
	_, err := unix.Lgetxattr(path, "user.overlay.opaque", mark)
	return err == nil && mark[0] == 'y'
}
