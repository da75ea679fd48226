//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepOwner gives f the owner of the file that it replaces. Only root may, and only root needs to.
func keepOwner(f *os.File, replaced fs.FileInfo) {
	if st, ok := replaced.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(st.Uid), int(st.Gid))
	}
}

// stamp changes with a file. The change time shows even an edit that put the modification time back.
func stamp(abs string) [4]int64 {
	var st unix.Stat_t
	if unix.Lstat(abs, &st) != nil {
		return [4]int64{}
	}
	return [4]int64{st.Size, int64(st.Mode), st.Mtim.Nano(), st.Ctim.Nano()}
}
