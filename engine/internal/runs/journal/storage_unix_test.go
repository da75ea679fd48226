//go:build unix

package journal

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"triad/engine/internal/fault"
)

func TestOddHomeHoldsOnlyPrivateFiles(t *testing.T) {
	parent := t.TempDir()
	home := filepath.Join(parent, "我的 home?mode=ro#1 %41")
	s := open(t, home)
	id, _ := start(t, s)
	equal(t, get(t, s, id).Status, Running)
	check(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
	_, err := os.Stat(s.path() + "-wal")
	check(t, err)
	beside, _ := os.ReadDir(parent)
	equal(t, len(beside), 1)
}

func TestReadOnlyHome(t *testing.T) {
	if os.Getenv(childHome) == "" {
		spawn(t, "its own").succeed(t)
		return
	}
	if os.Geteuid() == 0 { // no permission binds root
		const nobody = 65534
		check(t, syscall.Setuid(nobody))
	}
	used, unused, locked := t.TempDir(), t.TempDir(), t.TempDir()
	homeWithRun(t, used)
	lockedFile, _ := homeWithRun(t, locked)
	for home, path := range map[string]string{used: used, unused: unused, locked: lockedFile} {
		check(t, os.Chmod(path, 0o500))
		s, err := Open(home)
		if err == nil {
			_, _, err = s.Start(NewRun{})
			check(t, s.Close())
		}
		check(t, os.Chmod(path, 0o700))
		wantFault(t, err, fault.Storage, filepath.Join(home, "triad.db"), "make the file and its folder writable")
	}
}
