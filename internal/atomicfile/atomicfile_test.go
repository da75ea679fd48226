//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectAlone asserts what a file holds, and that nothing lies beside it.
func expectAlone(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	if beside, _ := os.ReadDir(filepath.Dir(path)); string(data) != want || len(beside) != 1 {
		t.Fatalf("got %q among %v, want %q alone", data, beside, want)
	}
}

func TestWriteMakesFoldersAndGivesTheExactMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	must(t, Write(path, []byte("text"), 0o666))
	expectAlone(t, path, "text")
	file, _ := os.Stat(path)
	folder, _ := os.Stat(filepath.Dir(path))
	if file.Mode().Perm() != 0o666 || folder.Mode().Perm() != 0o700 {
		t.Fatal(file.Mode(), folder.Mode())
	}
}

func TestAFailureAtAnyStepLeavesTheOldFile(t *testing.T) {
	var steps []string
	for failAt := 0; ; failAt++ {
		path := filepath.Join(t.TempDir(), "file")
		must(t, WriteUnsynced(path, []byte("old"), 0o600))
		steps = nil
		step := func(operation, _ string) error {
			if steps = append(steps, operation); len(steps) == failAt+1 {
				return syscall.ENOSPC
			}
			return nil
		}
		err := Disk{Before: step}.Replace(path, []byte("new"), 0o600, func() error { return step("ready", "") })
		if err == nil {
			expectAlone(t, path, "new")
			break
		}
		if expectAlone(t, path, "old"); !errors.Is(err, syscall.ENOSPC) {
			t.Fatal(err)
		}
	}
	if want := []string{"mkdir", "create", "write", "sync", "ready", "rename", "sync"}; !slices.Equal(steps, want) {
		t.Fatalf("got %v, want %v", steps, want)
	}
}

func TestALinkStaysALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	must(t, os.Symlink("hop", link))
	must(t, os.Symlink("dotfiles/file", filepath.Join(dir, "hop")))
	for _, text := range []string{"made", "replaced"} {
		must(t, Write(link, []byte(text), 0o600))
		expectAlone(t, filepath.Join(dir, "dotfiles", "file"), text)
	}
	must(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	if Write(filepath.Join(dir, "loop"), nil, 0o600) == nil {
		t.Fatal("a link to itself was written")
	}
}
