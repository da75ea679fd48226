package sandbox

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"triad/engine/internal/fault"
)

// shell prefers bash for its pipefail, without which `go test | tail` always passes.
func shell() ([]string, error) {
	if path, found := findBash(runtime.GOOS); found {
		return []string{path, "-o", "pipefail", "-c"}, nil
	}
	for _, name := range []string{"sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path, "-c"}, nil
		}
	}
	return nil, fault.New(fault.Sandbox, "neither bash nor sh is on PATH: install one (on Windows it comes with Git, and WSL's does not count)")
}

// findBash passes over WSL's bash on Windows, which runs commands in another system with other toolchains.
// Git's is then looked for beside git, since its installer puts only git on PATH.
func findBash(system string) (path string, found bool) {
	path, err := exec.LookPath("bash")
	folder := strings.ToLower(filepath.Base(filepath.Dir(path)))
	if system != "windows" || err == nil && folder != "system32" && folder != "windowsapps" {
		return path, err == nil
	}
	git, err := exec.LookPath("git")
	if err == nil {
		path, err = exec.LookPath(filepath.Join(filepath.Dir(git), "..", "bin", "bash"))
	}
	return path, err == nil
}
