package admin

import "golang.org/x/sys/unix"

// onNetwork reports whether a folder is on a network file system.
func onNetwork(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && info.Flags&unix.MNT_LOCAL == 0
}
