package view

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"slices"

	"triad/engine/internal/project/workspace"
)

// Digest stands for a file's bytes.
type Digest [sha256.Size]byte

// Watch returns the function that finds which of the files have been written since its last call, each with
// the digest of its new bytes. It reads no other file.
func Watch(root *os.Root, paths []string) (written func() map[string]Digest) {
	known := make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		known[i], _ = root.Lstat(path) // a file may not exist yet
	}
	return func() map[string]Digest {
		digests := map[string]Digest{}
		for i, path := range paths {
			was := known[i]
			now, err := root.Lstat(path)
			known[i] = now
			if err != nil || was != nil && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) {
				continue
			}
			digest, readable := digestOf(root, path)
			if readable {
				digests[path] = digest
			}
		}
		return digests
	}
}

// Outdated lists the written files that the real folder holds otherwise, or not at all.
func Outdated(dir string, written map[string]Digest) []string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(written)), func(path string) bool {
		digest, _ := digestOf(root, path)
		return digest == written[path]
	})
}

// digestOf reads a regular file that is small enough for a patch.
func digestOf(root *os.Root, path string) (_ Digest, readable bool) {
	info, err := root.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > workspace.MaxFileBytes {
		return Digest{}, false
	}
	data, err := root.ReadFile(path)
	return sha256.Sum256(data), err == nil
}
