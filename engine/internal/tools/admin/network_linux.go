package admin

import (
	"slices"

	"golang.org/x/sys/unix"
)

// networkKinds are NFS, the three kinds of SMB, AFS, Ceph, and 9P, over which WSL reaches Windows's disks.
var networkKinds = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
	unix.AFS_FS_MAGIC, unix.AFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.V9FS_MAGIC,
}

// onNetwork reports whether a folder is on a network file system.
func onNetwork(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && slices.Contains(networkKinds, uint32(info.Type))
}
