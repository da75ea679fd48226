//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// stamp changes with a file.
func stamp(abs string) [4]int64 {
	info, err := os.Lstat(abs)
	if err != nil {
		return [4]int64{}
	}
	return [4]int64{info.Size(), int64(info.Mode()), info.ModTime().UnixNano()}
}
