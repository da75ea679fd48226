package workspace

import (
	"context"
	"io"
	"io/fs"
	"sync"
)

// Binaries returns the files that Expand passes over because they hold a NUL, so that a review can
// account for them. Each comes with its first bytes. It stops at MaxFiles.
func (w *Workspace) Binaries(ctx context.Context, selected Writable) (map[string]string, error) {
	var mu sync.Mutex
	starts := map[string]string{}
	for _, glob := range selected.Patterns {
		err := w.walk(ctx, globRoot(glob), nil, func(file string, kind fs.FileMode) {
			if !kind.IsRegular() || !matchesGlob(glob, file) || w.isSecret(file) || !isPlainPath(file) || !w.isBinary(file) {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if len(starts) < MaxFiles {
				starts[file] = w.start(file)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return starts, nil
}

func (w *Workspace) start(file string) string {
	f, err := w.files.OpenFile(file, readFlags, 0)
	if err != nil {
		return "" // whoever reads the file says what is wrong with it
	}
	defer f.Close()
	var start [8000]byte
	n, _ := io.ReadFull(f, start[:])
	return string(start[:n])
}
