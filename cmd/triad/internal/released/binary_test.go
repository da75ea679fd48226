package released

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const moduleRoot = "../../../.."

var givenBinary = flag.String("binary", "", "use the triad at this absolute `path` instead of building one")

// scratch lasts as long as the tests, and holds the built binary.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "triad-released"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

var buildToday = sync.OnceValues(func() (string, error) {
	// go test keeps a passing result until something that the test itself opened has changed. It cannot
	// see what the compiler reads, so the folders of the source are opened here.
	err := filepath.WalkDir(moduleRoot, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return build(moduleRoot)
})

// today returns the binary under test.
func today(t *testing.T) string {
	t.Helper()
	binary, err := buildToday()
	must(t, err)
	return binary
}

// build leaves the race detector out, because the tests start the binary some hundreds of times.
func build(source string) (string, error) {
	if *givenBinary != "" {
		return *givenBinary, nil
	}
	dir, err := os.MkdirTemp(scratch, "bin")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "triad.exe") // Windows needs the ending, and no other system minds it.
	_, err = runIn(source, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/triad")
	return binary, err
}

func runIn(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return output(cmd)
}

// output returns what a command printed. Its error includes what the command complained of.
func output(cmd *exec.Cmd) (string, error) {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, complaint.String())
	}
	return string(printed), err
}

// forEachRelease runs a subtest for each folder of testdata.
func forEachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	t.Helper()
	for _, dir := range filesMatching(t, "testdata/*") {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

// filesMatching fails when nothing matches, since a test of no data would pass.
func filesMatching(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("no test data matches %s", pattern)
	}
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
