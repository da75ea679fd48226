//go:build linux || darwin

package launcher

import (
	"os"

	"golang.org/x/sys/unix"
)

func spaceOf(dir string) (disk space, known bool) {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return space{}, false
	}
	free := stat.Bavail
	if os.Geteuid() == 0 {
		free = stat.Bfree // Root may use the reserve.
	}
	return space{free: free * uint64(stat.Bsize), size: stat.Blocks * uint64(stat.Bsize), noInodes: stat.Files > 0 && stat.Ffree == 0}, true
}
