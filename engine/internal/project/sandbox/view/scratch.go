package view

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"triad/engine/internal/project/sandbox/policy"
)

// Scratch is the folder that holds all that one run writes. Its owner keeps a lock beside it, so
// that a later run can tell when the owner has died.
type Scratch struct {
	Dir string
	// Temp is for the TMPDIR of a copy, and exists only once it is made. It lies apart, under a short name, because
	// the path of a Unix socket holds about 100 bytes.
	Temp string
	lock *flock.Flock
}

// NewScratch makes a scratch folder, with a folder "tmp" in it, and clears stale ones away.
func NewScratch() (*Scratch, error) {
	views, err := OwnFolder(os.TempDir(), "triad-views-")
	if err != nil {
		return nil, err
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

// OwnFolder returns this user's folder in one that all users share.
func OwnFolder(shared, prefix string) (string, error) {
	dir := filepath.Join(policy.Resolve(shared), fmt.Sprint(prefix, os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !Mine(info) {
		return "", fmt.Errorf("%s is not a folder of this user's", dir)
	}
	return dir, nil
}

func scratchAt(dir string) *Scratch {
	temp := filepath.Join(policy.Resolve(shortTemp()), fmt.Sprintf("t.%.6s", filepath.Base(dir)))
	return &Scratch{dir, temp, flock.New(dir + ".lock")}
}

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
	if info, err := os.Lstat(s.Temp); err == nil && Mine(info) {
		_ = removeAll(s.Temp)
	}
	_ = removeAll(s.Dir)
	_ = s.lock.Close()
	_ = os.Remove(s.lock.Path())
}
