//go:build unix

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWindowsGetsGitsBashAndNeverWSLs(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"System32/bash", "Git/cmd/git", "Git/bin/bash", "msys/bash"} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ system, first, second, want string }{
		{"windows", "System32", "Git/cmd", "Git/bin/bash"}, {"windows", "msys", "Git/cmd", "msys/bash"},
		{"windows", "System32", "none", ""}, {"linux", "System32", "Git/cmd", "System32/bash"},
	} {
		t.Setenv("PATH", filepath.Join(root, c.first)+":"+filepath.Join(root, c.second))
		if path, found := findBash(c.system); found != (c.want != "") || found && path != filepath.Join(root, c.want) {
			t.Errorf("%+v: got %s", c, path)
		}
	}
}
