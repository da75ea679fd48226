// Package treetest makes and inspects real folders and git repositories for tests.
package treetest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// T is what both testing and rapid offer.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Must ends the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Need skips a test whose program is missing, or fails it in CI.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", program)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
}

// Write puts files, by slash-separated name, under dir.
func Write(t T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if !CanBeNamed(name) {
			t.Skipf("no file can be named %q here", name)
		}
		Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

// Read returns the regular files under dir with their bytes, and each folder as its name and a slash.
func Read(t T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		} else if err == nil && e.IsDir() && name != "." {
			files[name+"/"] = ""
		}
		return err
	}))
	return files
}

// Git runs git in dir, without the user's own config, and returns its output.
func Git(t T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com",
		"-c", "init.defaultBranch=main", "-c", "core.excludesFile=" + os.DevNull,
		"-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v: %s", args, err, stderr.String())
	}
	return string(out)
}

// CanBeNamed reports whether this system allows a file of that name.
func CanBeNamed(name string) bool {
	return runtime.GOOS != "windows" || !strings.ContainsAny(name, `<>:"|?*`)
}
