package testreport

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The runners' names, as a Report gives them. The hooks name pytest, unittest, jest, vitest and mocha.
const (
	goTest    = "go test"
	nodeTest  = "node --test"
	cargoTest = "cargo test"
	maven     = "maven"
	junit     = "junit"
	tap       = "tap"
)

//go:embed hooks/*.py hooks/*.cjs hooks/*.tmpl
var hooks embed.FS

// toolchain says how the runners of one language are asked for single results.
type toolchain struct {
	// folder is the name of its own folder among the watcher's files.
	folder string
	// programs get a stand-in on PATH, if they are installed.
	programs string
	// Starts is a shell pattern for the arguments, with a space at each end, that start the runner Name.
	// Unless is one for arguments under which nothing may be asked.
	Name, Starts, Unless string
	// Variable gains the value that ask returns, before the user's own and with Separator between them.
	// That holds for the whole command if Everywhere is set,
	// and otherwise only for the runner, where the variable is set.
	Variable, Separator string
	Everywhere          bool
	// ask writes what the runner will load into dir. Its error errCannotAsk leaves the toolchain alone.
	ask func(w *Watcher, dir string) (value string, err error)
}

var errCannotAsk = errors.New("this runner cannot be asked here")

var toolchains = []toolchain{
	{
		folder:     "python",
		programs:   "python python3 pytest py.test coverage django-admin uv poetry pdm pipenv hatch",
		ask:        askPython,
		Variable:   "PYTHONPATH",
		Separator:  string(filepath.ListSeparator),
		Everywhere: true,
	},
	{
		// Coverage tools pass over a folder of this name. Node's permission model would refuse to load the hook.
		folder:     "node_modules",
		programs:   "node",
		ask:        askNode,
		Name:       nodeTest,
		Starts:     `*" --test "*`,
		Unless:     `*" --permission "* | *" --experimental-permission "*`,
		Variable:   "NODE_OPTIONS",
		Separator:  " ",
		Everywhere: true,
	},
	{
		// GOFLAGS is not set everywhere, because Makefiles pass it to `go build`, which refuses -exec.
		folder:    "go",
		programs:  "go",
		ask:       askGo,
		Name:      goTest,
		Starts:    `" test "* | " -C "*" test "*`,
		Unless:    `*" -exec"* | *" -c "*`,
		Variable:  "GOFLAGS",
		Separator: " ",
	},
	{
		folder:   "cargo",
		programs: "cargo",
		ask:      askCargo,
		Name:     cargoTest,
		Starts:   `" test "* | " t "* | " "[+-]*" test "*`,
		Unless:   `*" --no-run "* | *" --logfile"*`,
	},
	{
		folder:   "maven",
		programs: "mvn",
		ask:      func(*Watcher, string) (string, error) { return "", nil },
		Name:     maven,
		Starts:   `*" test "* | *" verify "*`,
	},
}

func copyHooks(dir, pattern string) error {
	names, _ := fs.Glob(hooks, "hooks/"+pattern) // Only a malformed pattern is an error.
	for _, name := range names {
		text, err := hooks.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// askPython also hooks the view's virtual environments, whose programs are run without a look at PATH.
func askPython(w *Watcher, dir string) (string, error) {
	line := fmt.Sprintf(
		"import os, sys; %q in os.environ or 'triad_tests' in sys.modules or "+
			"(sys.path.append(%q), __import__('triad_tests'))\n",
		insideTest,
		dir,
	)
	for _, venv := range w.subfolders(".") {
		if _, err := w.View.Stat(venv + "/pyvenv.cfg"); err != nil {
			continue
		}
		for _, version := range w.subfolders(venv + "/lib") {
			hook := version + "/site-packages/triad-tests.pth"
			_ = w.View.Remove(hook)                         // A pipe of this name would block the write.
			_ = w.View.WriteFile(hook, []byte(line), 0o644) // PYTHONPATH still serves most commands.
		}
	}
	return dir, copyHooks(dir, "*.py")
}

// subfolders lists what may be folders in a folder of the view. Unlike fs.Glob, it never opens a named pipe.
func (w *Watcher) subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(w.View.Name(), dir))
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
	return paths
}

func askNode(_ *Watcher, dir string) (string, error) {
	hook := filepath.ToSlash(filepath.Join(dir, "node.cjs"))
	if strings.ContainsAny(hook, ` "`) {
		hook = `"` + strings.ReplaceAll(hook, `"`, `\"`) + `"`
	}
	return "--require=" + hook, copyHooks(dir, "*.cjs")
}

// askGo also puts the flag in a file of Go's settings, which reaches a go command that is not found through PATH.
func askGo(w *Watcher, dir string) (string, error) {
	flag, err := w.goExecFlag(dir)
	if err != nil {
		return "", err
	}
	var settings []byte
	home := w.Env["HOME"]
	places := []string{
		w.Env["GOENV"], home + "/.config/go/env", home + "/Library/Application Support/go/env",
		w.Env["APPDATA"] + "/go/env",
	}
	for _, path := range places {
		if file, err := filepath.EvalSymlinks(path); err == nil && path != "" {
			settings = readRegular(file)
			break
		}
	}
	if own := w.Env["GOFLAGS"]; own == w.GoFlags || runtime.GOOS == "windows" && own != "" {
		// The variable would hide the file's flags, and Windows has no stand-in to add to it.
		w.GoFlags = own
		delete(w.Env, "GOFLAGS")
	}
	w.Env["GOENV"] = filepath.Join(dir, "env")
	return flag, os.WriteFile(w.Env["GOENV"], fmt.Appendf(settings, "\nGOFLAGS=%s %s\n", flag, w.GoFlags), 0o644)
}

// goExecFlag names the helper itself where no script can stand for it. Go takes quoted words, but no escapes.
func (w *Watcher) goExecFlag(dir string) (string, error) {
	wrapper, err := w.writeWrapper(dir, goTest)
	if errors.Is(err, errCannotAsk) && w.Helper != "" && !strings.ContainsAny(w.Helper+w.logs(), `'"`) {
		return fmt.Sprintf(`'-exec="%s" %s "%s" "%s"'`, w.Helper, WrapArgument, goTest, w.logs()), nil
	}
	return "-exec=" + wrapper, err
}

// askCargo names the wrapper as the runner of this machine's own targets, unless the user has a runner.
func askCargo(w *Watcher, dir string) (string, error) {
	if w.hasCargoRunner() {
		return "", errCannotAsk
	}
	wrapper, err := w.writeWrapper(dir, cargoTest)
	if err != nil {
		return "", err
	}
	processor := map[string]string{"amd64": "X86_64", "arm64": "AARCH64"}[runtime.GOARCH]
	systems := map[string][]string{"linux": {"UNKNOWN_LINUX_GNU", "UNKNOWN_LINUX_MUSL"}, "darwin": {"APPLE_DARWIN"}}
	for _, system := range systems[runtime.GOOS] {
		w.Env["CARGO_TARGET_"+processor+"_"+system+"_RUNNER"] = wrapper
		w.wrapsCargo = true
	}
	return "", nil
}

func (w *Watcher) hasCargoRunner() bool {
	for name := range w.Env {
		if strings.HasPrefix(name, "CARGO_TARGET_") && strings.HasSuffix(name, "_RUNNER") {
			return true
		}
	}
	folders := []string{w.Env["CARGO_HOME"], filepath.Join(w.Env["HOME"], ".cargo")}
	for dir := w.View.Name(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".cargo"))
	}
	for _, dir := range folders {
		for _, name := range []string{"config", "config.toml"} {
			if cargoRunnerSetting().Match(readRegular(filepath.Join(dir, name))) {
				return true
			}
		}
	}
	return false
}

// writeWrapper writes the script through which go or cargo runs each test binary. Both split its path at spaces.
func (w *Watcher) writeWrapper(dir, runner string) (string, error) {
	path := filepath.Join(dir, "wrapper")
	if w.Helper == "" || w.Shell == "" || runtime.GOOS == "windows" || strings.ContainsAny(path, " \t'\"") {
		return "", errCannotAsk
	}
	script := fmt.Sprintf(
		"#!%s\n[ -z \"$%s\" ] || exec \"$@\"\nexec %s %s %s %s \"$@\"\n",
		w.Shell,
		insideTest,
		Quote(w.Helper),
		WrapArgument,
		Quote(runner),
		Quote(w.logs()),
	)
	return path, os.WriteFile(path, []byte(script), 0o755)
}

// Quote makes one word of the shell out of any text.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
