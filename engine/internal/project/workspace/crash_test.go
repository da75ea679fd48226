package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"triad/engine/internal/fault"
)

// actions are what the tests below interrupt.
var actions = map[string]func(fixture) error{
	"apply":   func(f fixture) error { return f.Apply(context.Background(), f.patch(sample), nil) },
	"undo":    func(f fixture) error { return errOf(f.Undo(context.Background(), f.patch(sample), nil)) },
	"recover": func(f fixture) error { return f.mendProject() },
	"adopt":   func(f fixture) error { return f.adopt(filepath.Join(f.state, "intent.json")) },
}

// atChange calls strike at one change to the disk. point is its number, or its operation and its file's name.
func (f fixture) atChange(point string, strike func() error) {
	count := -1
	f.beforeChange = func(operation, name string) error {
		if count++; point == strconv.Itoa(count) || point == operation+" "+filepath.Base(name) {
			return strike()
		}
		return nil
	}
}

// Points of the sample's apply and undo: after the first file has changed, and after the last.
const (
	firstSwapped = "remove deleted"
	allSwapped   = "rename applied.json"
)

// TestDyingProcess is the process that die starts. It exits with no clean-up.
func TestDyingProcess(t *testing.T) {
	dir := os.Getenv("DIE_IN")
	if dir == "" {
		t.Skip("runs only as a child of the crash tests")
	}
	f := fixture{t: t, home: filepath.Join(dir, "home"), record: filepath.Join(dir, "home", "runs", "1", "applied.json")}
	var err error
	f.Workspace, err = Peek(filepath.Join(dir, "project"), f.home)
	must(t, err)
	f.atChange(os.Getenv("DIE_AT"), func() error { os.Exit(9); return nil })
	must(t, actions[os.Getenv("DIE_DURING")](f))
}

// die runs an action in a process of its own, and reports whether that got as far as the point.
func (f fixture) die(action, point string) bool {
	cmd := exec.Command(os.Args[0], "-test.run=^TestDyingProcess$")
	cmd.Env = append(os.Environ(), "DIE_DURING="+action, "DIE_AT="+point, "DIE_IN="+filepath.Dir(f.Root), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 9 {
		f.t.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

// stopAt leaves what a death would, without the cost of a process: from the point on, nothing reaches the disk.
func (f fixture) stopAt(action, point string) {
	if runtime.GOOS == "windows" && point == "sync unfinished" {
		f.t.Skipf("Windows syncs no folder")
	}
	f.atChange(point, func() error {
		f.beforeChange = func(string, string) error { return syscall.EIO }
		return syscall.EIO
	})
	if actions[action](f) == nil {
		f.t.Fatalf("%s never came to %s", action, point)
	}
	f.beforeChange = nil
}

// fail runs an action with one failing change to the disk, and checks that its report is true at once.
func (f fixture) fail(action, point string) (reached bool) {
	before := withoutLitter(f.tree())
	f.atChange(point, func() error { reached = true; return syscall.ENOSPC })
	err := actions[action](f)
	f.beforeChange = nil
	if action == "recover" || action == "adopt" {
		return reached
	}
	want := withoutLitter(map[string]files{"apply": newTree, "undo": oldTree}[action])
	if err != nil {
		want = before
		expectFault(f.t, err, fault.Storage, "nothing was written")
		expectFault(f.t, err, fault.Storage, "no space left")
	}
	if got := withoutLitter(f.tree()); !maps.Equal(got, want) {
		f.t.Fatalf("%s, failing at %s, returned %v and left %q", action, point, err, got)
	}
	return reached
}

// withoutLitter leaves out folders and staged files.
func withoutLitter(tree files) files {
	tree = maps.Clone(tree)
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasSuffix(name, "/") || strings.Contains(name, ".triad-") })
	return tree
}

// expectWhole checks, after a recovery, that the tree is all that the record says, and that no note is left over.
func (f fixture) expectWhole() (applied bool) {
	applied = Applied(f.record)
	tree := f.tree()
	for _, folder := range map[bool][]string{false: {"made/", "made/deep/"}, true: {"kept/"}}[applied] {
		delete(tree, folder) // an empty folder that cannot be removed is no reason to fail
	}
	if want := map[bool]files{false: oldTree, true: newTree}[applied]; !maps.Equal(tree, want) {
		f.t.Fatalf("applied is %t, and the workspace has %q", applied, tree)
	}
	for _, pattern := range []string{filepath.Join(intentsFolder(f.home), "*"), f.record + "?*"} {
		if notes, _ := filepath.Glob(pattern); len(notes) > 0 {
			f.t.Fatalf("left over: %q", notes)
		}
	}
	return applied
}

// The numbers of points are stated in docs/patches.md.
func TestEachChangeToTheDiskFailsAndDiesInTurn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the counts of points include syncs of folders, which Windows lacks")
	}
	applied := func(f fixture) { must(f.t, actions["apply"](f)) }
	setAside := func(f fixture) {
		f.stopAt("apply", firstSwapped)
		must(f.t, f.setAside(f.openIntents()[0]))
	}
	for name, c := range map[string]struct {
		before func(fixture)
		action string
		points int
		// outcomes is 2 where the points lie on both sides of a commit.
		outcomes int
	}{
		"an apply":                  {func(fixture) {}, "apply", 33, 2},
		"an undo":                   {applied, "undo", 33, 2},
		"recovering an apply":       {func(f fixture) { f.stopAt("apply", allSwapped) }, "recover", 21, 1},
		"recovering an undo":        {func(f fixture) { applied(f); f.stopAt("undo", allSwapped) }, "recover", 19, 1},
		"adopting an old apply":     {func(f fixture) { f.leaveAsTheFirstRelease() }, "adopt", 10, 1},
		"finishing what was left":   {setAside, "apply", 30, 1},
		"taking back what was left": {setAside, "undo", 29, 1},
	} {
		for mode, interrupt := range map[string]func(fixture, string, string) bool{"error": fixture.fail, "death": fixture.die} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				point, outcomes := 0, map[bool]bool{}
				for ; ; point++ {
					f := sampleFixture(t)
					if c.before(f); !interrupt(f, c.action, strconv.Itoa(point)) {
						break
					}
					outcomes[f.recoverWhole(c.action, strings.HasSuffix(name, "left"))] = true
				}
				if point != c.points || len(outcomes) != c.outcomes {
					t.Errorf("%d points with the outcomes %v", point, outcomes)
				}
			})
		}
	}
}

// recoverWhole does what the next process would. What was set aside before stays so until the action succeeds.
func (f fixture) recoverWhole(action string, wasSetAside bool) (applied bool) {
	must(f.t, AdoptIntents(f.home, func(string) string { return f.Root }))
	left := Recover(f.home)
	if status, _ := StatusOf(f.record); wasSetAside && status.Transaction == "" {
		expectText(f.t, fmt.Sprint(len(left), withoutLitter(f.tree())), fmt.Sprint(1, files{"edited": "new\n", "kept/deleted": "gone\n"}))
		must(f.t, actions[action](f))
		left = Recover(f.home)
	}
	if len(left) > 0 {
		f.t.Fatalf("still unfinished: %+v", left)
	}
	return f.expectWhole()
}
