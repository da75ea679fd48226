//go:build unix

package workspace

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

func TestFIFOsHangNothing(t *testing.T) {
	f := newFixture(t, files{"a": "x"})
	treetest.Git(t, f.Root, "init")
	treetest.Git(t, f.Root, "add", "a")
	for _, name := range []string{"pipe", ".gitignore"} {
		must(t, syscall.Mkfifo(f.abs(name), 0o600))
	}
	v := f.View(nil, anything)
	for _, err := range []error{errOf(v.Text("pipe")), errOf(v.Write("pipe", "x")), errOf(f.load("pipe", 1)), f.CheckNew("pipe")} {
		expectFault(t, err, fault.Argument, "not a regular file")
	}
	expectText(t, recorder(t, v)(v.Grep(t.Context(), "x", "", "", 0, 0)), "a:1:x\n")
	must(t, errOf(f.Fingerprint(t.Context())))
}

func TestApplyReachesNothingThroughLinks(t *testing.T) {
	f := sampleFixture(t)
	outside := t.TempDir()
	must(t, os.Link(f.abs("edited"), outside+"/twin"))
	for _, target := range []string{outside, "kept"} {
		must(t, os.Symlink(target, f.abs("made")))
		expectFault(t, f.Apply(t.Context(), f.patch(sample), nil), fault.Conflict, "made/deep/added")
		must(t, os.Remove(f.abs("made")))
	}
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	expectText(t, fmt.Sprint(treetest.Read(t, outside)), "map[twin:old\n]")
}

func TestApplyAndUndoKeepModeAndOwner(t *testing.T) {
	f := sampleFixture(t)
	must(t, os.Chmod(f.abs("edited"), 0o775))
	must(t, os.Chmod(f.abs("kept/deleted"), 0o600))
	_ = os.Chown(f.abs("edited"), 1234, 1234) // only root can
	facts := func(name string) string {
		info, err := os.Stat(f.abs(name))
		must(t, err)
		return fmt.Sprint(info.Mode(), info.Sys().(*syscall.Stat_t).Uid)
	}
	edited, deleted := facts("edited"), facts("kept/deleted")
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	expectText(t, facts("edited"), edited)
	must(t, errOf(f.Undo(t.Context(), f.patch(sample), nil)))
	expectText(t, facts("edited")+facts("kept/deleted"), edited+deleted)
}
