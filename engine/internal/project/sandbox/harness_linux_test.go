package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// TestMain lets the test binary serve as the program that commands run.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "helper" {
		m.Run()
		return
	}
	if err := helpers[os.Args[2]](os.Args[3:]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

var helpers = map[string]func(args []string) error{
	"send": func(args []string) error {
		conn, err := net.DialTimeout(args[0], args[1], time.Second)
		if err == nil {
			_, err = conn.Write([]byte("hello"))
		}
		return err
	},
	"listen": func([]string) error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			_, err = net.Dial("tcp", listener.Addr().String())
		}
		return err
	},
	"unix": func(args []string) error {
		_, err := net.Listen("unix", args[0])
		return err
	},
	"rename":  func(args []string) error { return os.Rename(args[0], args[1]) },
	"serve":   serveOneRun,
	"mounted": runWithMountInside,
}

type files map[string]string

// box is a workspace and the settings to run in it with.
type box struct {
	testing.TB
	Options
	root    string
	overlay bool
}

// onBoth runs a test on each Linux back end.
func onBoth(t *testing.T, test func(*testing.T, *box)) {
	t.Run("overlay", func(t *testing.T) { test(t, newBox(t, "auto", "overlay")) })
	t.Run("landlock", func(t *testing.T) { test(t, newBox(t, "copy", "landlock")) })
}

// onAll adds the unconfined mode.
func onAll(t *testing.T, test func(*testing.T, *box)) {
	onBoth(t, test)
	t.Run("off", func(t *testing.T) { test(t, newBox(t, "off", "off")) })
}

func newBox(t testing.TB, mode, backend string) *box {
	b := &box{TB: t, Options: Options{Mode: mode, Timeout: 5 * time.Minute}, root: t.TempDir(), overlay: backend == "overlay"}
	if report := Probe(t.Context(), b.Options); report.Backend != backend {
		lacking(t, "the "+backend+" back end: "+report.Reason)
	}
	return b
}

func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("CI lacks " + what)
	}
	t.Skip("needs " + what)
}

func need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			lacking(t, program)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(dir string, tree files) string {
	for name, text := range tree {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			check(os.Symlink(target, path))
		} else if strings.HasPrefix(text, "#!") {
			check(os.WriteFile(path, []byte(text), 0o755))
		} else {
			check(os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

// snapshot records the bytes, mode and time of everything in dir.
func snapshot(dir string) files {
	state := files{}
	check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		state[path] = fmt.Sprint(info.Mode(), info.ModTime())
		if info.Mode().IsRegular() {
			state[path] += fmt.Sprint(sha256.Sum256(must(os.ReadFile(path))))
		}
		return nil
	}))
	return state
}

// keepUnchanged returns a function that fails the test if dir has changed since.
func keepUnchanged(t testing.TB, dir string) func() {
	before := snapshot(dir)
	return func() {
		t.Helper()
		if after := snapshot(dir); !maps.Equal(before, after) {
			maps.DeleteFunc(after, func(path, state string) bool { return before[path] == state })
			t.Errorf("%s was changed: %.500v", dir, after)
		}
	}
}

func changeset(changed files) (changes workspace.Changeset) {
	for path, text := range changed {
		changes = append(changes, workspace.Entry{Path: path, New: []byte(text), Deleted: text == "", Mode: 0o644})
	}
	return changes
}

// run checks that the workspace stays byte for byte the same. A changed file without text is deleted.
func (b *box) run(changed files, commands ...string) []Result {
	b.Helper()
	defer keepUnchanged(b, b.root)()
	results, _, err := Run(b.Context(), b.Options, b.root, changeset(changed), commands)
	if err != nil {
		b.Fatal(err)
	}
	return results
}

func (b *box) passes(changed files, commands ...string) (output string) {
	b.Helper()
	for _, result := range b.run(changed, commands...) {
		if result.Exit != 0 || result.Hindrance+result.Hint != "" || result.Altered != nil {
			b.Fatalf("should pass: %+v", result)
		}
		output += result.Output
	}
	return output
}

func (b *box) hindered(command, setting string) {
	b.Helper()
	if result := b.run(nil, command)[0]; result.Exit == 0 || !strings.Contains(result.Hindrance, setting) {
		b.Fatalf("should be hindered, naming %q: %+v", setting, result)
	}
}

// hinted wants a guess, which must not stop a run.
func (b *box) hinted(command, setting string) {
	b.Helper()
	if result := b.run(nil, command)[0]; result.Hindrance != "" || !strings.Contains(result.Hint, setting) {
		b.Fatalf("should have only a hint, naming %q: %+v", setting, result)
	}
}

// helper returns the command that runs one of helpers.
func (b *box) helper(args ...string) string {
	self := must(os.Executable())
	b.ReadPaths = append(b.ReadPaths, self)
	return testreport.Quote(self) + " helper " + strings.Join(args, " ")
}

// outside runs a command on the real workspace, as its user did before calling triad.
func (b *box) outside(command string) {
	b.Helper()
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir = b.root
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
}
