package view

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"triad/engine/internal/project/sandbox/policy"
)

// Scratch is the folder that holds all that one run writes. Its owner keeps a lock beside it, so
// that a later run can tell when the owner has died.
type Scratch struct {
	Dir  string
	lock *flock.Flock
}

// NewScratch makes a scratch folder, with a folder "tmp" in it, and clears stale ones away.
func NewScratch() (*Scratch, error) {
	views := filepath.Join(policy.Resolve(os.TempDir()), fmt.Sprint("triad-views-", os.Getuid()))
	if err := os.MkdirAll(views, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(views); err != nil || !info.IsDir() || !Mine(info) {
		return nil, fmt.Errorf("%s is not a folder of this user's", views)
	}
	sweep(views)
	s := scratchAt(filepath.Join(views, rand.Text()[:10]))
	if err := s.lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(s.Dir, "tmp"), 0o700); err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

func scratchAt(dir string) *Scratch { return &Scratch{dir, flock.New(dir + ".lock")} }

func sweep(views string) {
	entries, _ := os.ReadDir(views)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		s := scratchAt(filepath.Join(views, entry.Name()))
		stale, _ := s.lock.TryLock()
		if stale {
			s.Remove()
		}
	}
}

// Remove deletes the folder. What resists is left for the next run to try.
func (s *Scratch) Remove() {
	_ = removeAll(s.Dir)
	_ = s.lock.Close()
	_ = os.Remove(s.lock.Path())
}

// removeAll also removes folders that their owner may not write, as overlays and Go's module cache leave them.
func removeAll(path string) error {
	if err := os.RemoveAll(path); err == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
