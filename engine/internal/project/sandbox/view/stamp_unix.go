//go:build linux || darwin

package view

import "golang.org/x/sys/unix"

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
