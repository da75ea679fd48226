// Package manifest suggests a project's test commands from the files at its top, such as go.mod or
// package.json. It runs nothing, and no text of those files becomes part of a command.
package manifest

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Suggest returns one test command for each language that a folder has a manifest of. A Makefile counts
// only where there is no other, since its target usually runs the same tests again.
func Suggest(dir string) []string {
	f := folder(dir)
	commands := []string{f.golang(), f.python(), f.node(), f.rust(), f.maven()}
	commands = slices.DeleteFunc(commands, func(command string) bool { return command == "" })
	if target := f.makeTarget(); len(commands) == 0 && target != "" {
		return []string{"make " + target}
	}
	return commands
}

type folder string

func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(string(f), name))
		return err == nil && info.Mode().IsRegular()
	})
}

// read joins the files that exist, up to the first MiB of each.
func (f folder) read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		if !f.has(name) {
			continue // opening a named pipe would wait for good
		}
		if file, err := os.Open(filepath.Join(string(f), name)); err == nil {
			data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
			text.WriteString(strings.TrimPrefix(string(data), "\ufeff") + "\n")
			file.Close()
		}
	}
	return text.String()
}

func (f folder) golang() string {
	switch {
	case f.has("go.mod"):
		return "go test ./..."
	case f.has("go.work"):
		return "go test work"
	}
	return ""
}

func (f folder) hasPythonTests() bool {
	return slices.ContainsFunc([]string{".", "tests", "test"}, func(dir string) bool {
		if info, err := os.Stat(filepath.Join(string(f), dir)); err != nil || !info.IsDir() {
			return false
		}
		entries, _ := os.ReadDir(filepath.Join(string(f), dir))
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			name, isPython := strings.CutSuffix(entry.Name(), ".py")
			return isPython && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test"))
		})
	})
}

func (f folder) python() string {
	manifests := []string{"pyproject.toml", "setup.cfg", "setup.py", "tox.ini"}
	configured := f.has("pytest.ini", "conftest.py", "tests/conftest.py")
	if !configured && !f.has(manifests...) && !f.has("manage.py") && !f.hasPythonTests() {
		return ""
	}
	requirements := append(manifests, "requirements.txt", "requirements-dev.txt")
	named := configured || strings.Contains(f.read(requirements...), "pytest")
	python, pytest := "python3", "pytest"
	if runtime.GOOS == "windows" {
		python = "python"
	}
	_, err := exec.LookPath("pytest")
	installed := err == nil
	venvs := []string{"venv/bin/python", "venv/Scripts/python.exe", ".venv/bin/python", ".venv/Scripts/python.exe"}
	for _, own := range venvs {
		if f.has(own) {
			python, pytest = own, own+" -m pytest"
			installed = f.has(strings.Replace(own, "python", "pytest", 1))
		}
	}
	switch {
	case f.has("manage.py") && !named:
		return python + " manage.py test"
	case named || installed:
		return pytest + " -q"
	}
	return python + " -m unittest"
}

func (f folder) node() string {
	var manifest struct {
		Scripts        struct{ Test string }
		PackageManager string
	}
	_ = json.Unmarshal([]byte(f.read("package.json")), &manifest) // a broken one suggests nothing
	if manifest.Scripts.Test == "" || strings.Contains(manifest.Scripts.Test, "no test specified") {
		return ""
	}
	switch manager, _, _ := strings.Cut(manifest.PackageManager, "@"); {
	case manager == "pnpm" || f.has("pnpm-lock.yaml"):
		return "pnpm test"
	case manager == "yarn" || f.has("yarn.lock"):
		return "yarn test"
	case manager == "bun" || f.has("bun.lock", "bun.lockb"):
		return "bun run test"
	}
	return "npm test"
}

func (f folder) rust() string {
	switch {
	case strings.Contains(f.read("Cargo.toml"), "[workspace]"):
		return "cargo test --workspace"
	case f.has("Cargo.toml"):
		return "cargo test"
	}
	return ""
}

func (f folder) maven() string {
	if f.has("pom.xml") {
		return "mvn -o test" // offline, as the sandbox is
	}
	return ""
}

func (f folder) makeTarget() string {
	rules := f.read("GNUmakefile", "makefile", "Makefile")
	for _, target := range []string{"test", "tests", "check"} {
		if regexp.MustCompile(`(?m)^([\w-]+ +)*` + target + `( +[\w-]+)* *::?($|[^=:])`).MatchString(rules) {
			return target
		}
	}
	return ""
}
