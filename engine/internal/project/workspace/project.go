package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Enclosing finds the project of which root is one package, or else returns root. Tests reach up into it
// for node_modules, go.work or a shared target folder. Without git, the outermost manifest marks it.
// A project is never triad's home, and never holds the user's home or the temporary folder.
func Enclosing(root, triadHome string) string {
	manifests := []string{"package.json", "pnpm-workspace.yaml", "go.work", "go.mod", "Cargo.toml", "pyproject.toml"}
	userHome, _ := os.UserHomeDir() // without one there is none to keep out
	project := root
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		has := func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		}
		if dir == triadHome || encloses(dir, userHome) || encloses(dir, os.TempDir()) {
			break
		}
		if has(".git") {
			return dir
		}
		if slices.ContainsFunc(manifests, has) {
			project = dir
		}
	}
	return project
}

func encloses(dir, folder string) bool {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	_, inside := relativeTo(dir, folder)
	return inside
}

// Fingerprint returns a value that changes whenever a file does that is tracked or not ignored, in the
// workspace or in the project around it. It reads no contents.
func (w *Workspace) Fingerprint(ctx context.Context) (string, error) {
	var mu sync.Mutex
	var sum [sha256.Size]byte
	var seen sync.Map
	add := func(abs string) {
		_, again := seen.LoadOrStore(abs, true)
		if again {
			return
		}
		facts := []byte(abs)
		for _, n := range stamp(abs) {
			facts = binary.LittleEndian.AppendUint64(facts, uint64(n))
		}
		one := sha256.Sum256(facts)
		mu.Lock()
		defer mu.Unlock()
		for i := range sum { // the order of the walk must not matter
			sum[i] ^= one[i]
		}
	}
	var listing sync.WaitGroup
	listing.Go(func() {
		for _, path := range trackedFiles(ctx, w.project.Root) {
			add(w.project.abs(path))
		}
	})
	// The workspace has a walk of its own, since the project may ignore all of it.
	err := w.walk(ctx, ".", nil, func(path string, _ fs.FileMode) { add(w.abs(path)) })
	if own, _ := relativeTo(w.project.Root, w.Root); own != "." && err == nil {
		err = w.project.walk(ctx, ".", nil, func(path string, _ fs.FileMode) {
			if !isWithin(own, path) {
				add(w.project.abs(path))
			}
		})
	}
	listing.Wait()
	return hex.EncodeToString(sum[:]), cmp.Or(err, ctx.Err())
}

// EditedSince lists the workspace's files that are not ignored, and were written at or after a moment.
func (w *Workspace) EditedSince(ctx context.Context, moment time.Time) (paths []string, err error) {
	var mu sync.Mutex
	moment = moment.Add(-clockGrain)
	err = w.walk(ctx, ".", nil, func(path string, _ fs.FileMode) {
		if info, err := os.Lstat(w.abs(path)); err == nil && info.ModTime().After(moment) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, path)
		}
	})
	slices.Sort(paths)
	return paths, err
}

// clockGrain is how far a file's time may lag behind the clock, on the coarsest of file systems.
const clockGrain = 2 * time.Second
