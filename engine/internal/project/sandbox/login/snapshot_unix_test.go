//go:build unix

package login

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var must = treetest.Must

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// contents returns the files and links below dir. What was set aside is under "aside", whatever its time.
func contents(t *testing.T, dir string) files {
	aside, found := regexp.MustCompile(`^`+AsideFolder+`/[^/]+`), files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		key := aside.ReplaceAllString(name, "aside")
		if target, notLink := os.Readlink(filepath.Join(dir, name)); notLink == nil {
			found[key] = "-> " + target
		} else if data, notFile := os.ReadFile(filepath.Join(dir, name)); notFile == nil {
			found[key] = strings.TrimSpace(string(data[:min(len(data), 8)]))
		}
		return err
	}))
	return found
}

func TestRestore(t *testing.T) {
	for _, c := range []struct {
		name, before, launch, changed string
		want                          files
	}{
		{"a file that was only touched", "echo a > a.md", "touch -t 200001010000 a.md", "", files{"a.md": "a"}},
		{"an edit that keeps size and time", "echo a > 说明.md; touch -t 200001010000 说明.md", "echo b > 说明.md; touch -t 200001010000 说明.md",
			"说明.md", files{"说明.md": "a", "aside/说明.md": "b"}},
		{"a deleted folder", "mkdir -p hooks/deep; echo a > hooks/deep/a", "rm -r hooks", "hooks/deep/a", files{"hooks/deep/a": "a"}},
		{"a folder in a file's place", "echo a > config", "rm config; mkdir config; echo b > config/b",
			"config config/b", files{"config": "a", "aside/config/b": "b"}},
		{"a link in a folder's place", "mkdir hooks state; echo a > hooks/a", "rm -r hooks; ln -s state hooks",
			"hooks hooks/a", files{"hooks/a": "a", "aside/hooks": "-> state"}},
		{"a closed folder", "mkdir hooks", "echo b > hooks/b; chmod 0 hooks", "hooks/b", files{"aside/hooks/b": "b"}},
		{"a file that became a program", "echo a > state", "chmod +x state", "state", files{"aside/state": "a"}},
		{"a linked login renewed as a file", "ln -s ../vault auth.json", "rm auth.json; echo b > auth.json", "", files{"auth.json": "b"}},
		{"a linked login led elsewhere", "ln -s ../vault auth.json", "rm auth.json; ln -s ../other auth.json",
			"auth.json", files{"auth.json": "-> ../vault", "aside/auth.json": "-> ../other"}},
		{"a cache and its neighbour", "mkdir -p skills/own; echo a > skills/own/a", "echo b > skills/own/a; echo b > skills/owner",
			"skills/owner", files{"skills/own/a": "a", "aside/skills/owner": "b"}},
		{"a skipped entry", "echo a > skipped.toml", "echo b > skipped.toml", "", files{"skipped.toml": "b"}},
		{"files too large to save", "for f in a.md b.md; do dd if=/dev/null of=$f bs=1024 seek=4097; done", "echo b > b.md",
			"b.md", files{"a.md": strings.Repeat("\x00", 8), "aside/b.md": "b"}},
		{"a file where changes are set aside", "", "echo b > a.md; echo b > " + AsideFolder, "a.md", files{AsideFolder: "b"}},
		{"a link where changes are set aside", "", "echo b > a.md; mkdir commands; ln -s commands " + AsideFolder, "a.md", files{"aside/a.md": "b"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			shell(t, dir, c.before)
			snapshot, err := Take(dir, []string{"skipped.toml"})
			must(t, err)
			shell(t, dir, c.launch)
			paths, err := snapshot.Restore([]string{"skills/own"})
			must(t, err)
			changed := strings.ReplaceAll(strings.Join(paths, " "), dir+"/", "")
			if got := contents(t, dir); changed != c.changed || !maps.Equal(got, c.want) {
				t.Errorf("changed %q, and left %q", changed, got)
			}
		})
	}
}

func TestRestorePutsModesBack(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "touch a.sh; chmod 750 a.sh; chmod 700 .")
	snapshot, err := Take(dir, nil)
	must(t, err)
	shell(t, dir, "chmod 777 a.sh .")
	_, err = snapshot.Restore(nil)
	must(t, err)
	for name, want := range map[string]fs.FileMode{"a.sh": 0o750, ".": 0o700} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

// mustWait reports whether a launch has to wait for its turn.
func mustWait(t *testing.T, alone bool, paths ...string) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	turn, err := TakeTurn(ctx, paths, alone)
	turn.End()
	return errors.Is(err, context.DeadlineExceeded)
}

func TestLaunchesShareAFolderUnlessOneMustBeAlone(t *testing.T) {
	for _, c := range []struct {
		before                       string
		asks, alone, nextAsks, waits bool
	}{
		{"", false, false, false, false},
		{"", false, false, true, true},
		{"", true, true, false, true},
		{"ln -s missing link", false, true, false, true},
	} {
		free, dir := t.TempDir(), t.TempDir()
		shell(t, dir, c.before)
		turn, err := TakeTurn(t.Context(), []string{dir, dir, filepath.Join(dir, "missing")}, c.asks)
		must(t, err)
		if turn.Alone != c.alone || c.waits && !mustWait(t, c.nextAsks, free, dir) {
			t.Errorf("%+v: alone is %t, or the next launch did not wait", c, turn.Alone)
		}
		if c.waits {
			turn.End()
		}
		// A lock that was left behind, on either folder, would hang this.
		next, err := TakeTurn(t.Context(), []string{free, dir}, c.nextAsks)
		must(t, err)
		next.End()
		turn.End()
	}
}
