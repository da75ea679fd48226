//go:build unix

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const binary = "/opt/my 工具/triad"

// scratch gives a test an empty home, project and PATH, and returns a host's file there.
func scratch(t *testing.T, name string) (path string) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, variable := range []string{"PATH", "DSH_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, "")
	}
	job, err := prepare(Options{Host: name})
	check(t, err)
	check(t, os.MkdirAll(filepath.Dir(job.path), 0o700))
	return job.path
}

func install(t *testing.T, options Options) (string, error) {
	var out strings.Builder
	options.Out = &out
	if options.Binary == "" {
		options.Binary = binary
	}
	err := Install(t.Context(), options)
	return out.String(), err
}

func mustInstall(t *testing.T, options Options) string {
	t.Helper()
	out, err := install(t, options)
	check(t, err)
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got := read(t, path); got != want {
		t.Errorf("%s holds:\n%s\nwant:\n%s", filepath.Base(path), got, want)
	}
}

func backups(t *testing.T, path string) []string {
	t.Helper()
	found, err := filepath.Glob(path + ".triad-*.bak")
	check(t, err)
	return found
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
