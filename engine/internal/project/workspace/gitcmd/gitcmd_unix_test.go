//go:build unix

package gitcmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace/treetest"
)

func newRepository(t *testing.T, file string) string {
	treetest.Need(t, "git")
	t.Setenv("HOME", t.TempDir())
	dir := t.TempDir()
	treetest.Write(t, dir, map[string]string{file: "text"})
	treetest.Git(t, dir, "init", "-q", "--template=")
	treetest.Git(t, dir, "add", ".")
	return dir
}

func TestTheServersGitVariablesDoNotRedirectIt(t *testing.T) {
	dir, other := newRepository(t, "文件"), newRepository(t, "other")
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other, ".git", "index"))
	if out, err := Command(t.Context(), dir, "ls-files", "-z").Output(); err != nil || string(out) != "文件\x00" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTheRepositorysFileMonitorIsNotRun(t *testing.T) {
	dir, mark := newRepository(t, "a"), filepath.Join(t.TempDir(), "ran")
	treetest.Git(t, dir, "config", "core.fsmonitor", "touch '"+mark+"'; false")
	treetest.Must(t, Command(t.Context(), dir, "ls-files").Run())
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("the monitor ran")
	}
	treetest.Git(t, dir, "ls-files")
	if _, err := os.Stat(mark); err != nil {
		t.Skip("this git would not have run it anyway")
	}
}

func TestNoRemoteIsReachedThoughTheConfigAllowsIt(t *testing.T) {
	dir, remote := newRepository(t, "a"), newRepository(t, "b")
	treetest.Git(t, dir, "config", "protocol.file.allow", "always")
	if out, err := Command(t.Context(), dir, "ls-remote", remote).CombinedOutput(); err == nil || !strings.Contains(string(out), "not allowed") {
		t.Errorf("got %q, %v", out, err)
	}
}
