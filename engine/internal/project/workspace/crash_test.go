package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestCrashingProcess is the process that the crash tests start. It exits, with no clean-up, at a given checkpoint.
func TestCrashingProcess(t *testing.T) {
	var action string
	var left int
	if _, err := fmt.Sscan(os.Getenv("CRASH_AT"), &action, &left); err != nil {
		t.Skip("runs only as a child of the crash tests")
	}
	f := fixtureIn(t, os.Getenv("CRASH_IN"), nil)
	f.checkpoint = func() {
		if left--; left < 0 {
			os.Exit(9)
		}
	}
	if action == "apply" {
		must(t, f.Apply(context.Background(), sample, f.record, nil))
	} else {
		must(t, errOf(f.Undo(context.Background(), f.record)))
	}
}

// crash reports whether the action got as far as the checkpoint.
func (f fixture) crash(action string, checkpoint int) bool {
	cmd := exec.Command(os.Args[0], "-test.run=^TestCrashingProcess$")
	cmd.Env = append(os.Environ(), fmt.Sprint("CRASH_AT=", action, " ", checkpoint), "CRASH_IN="+filepath.Dir(f.Root), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != 9 {
		f.t.Fatalf("%v: %s", err, out)
	}
	return err != nil
}

func (f fixture) reopen() {
	w, err := Open(f.Root, f.home)
	must(f.t, err)
	must(f.t, w.Close())
}

func TestCrashAtEachPointLeavesAllOldOrAllNew(t *testing.T) {
	for _, action := range []string{"apply", "undo"} {
		outcomes := map[bool]int{}
		for point := 0; ; point++ {
			f := sampleFixture(t)
			if action == "undo" {
				must(t, f.Apply(t.Context(), sample, f.record, nil))
			}
			if !f.crash(action, point) {
				break
			}
			applied := Applied(f.record)
			f.reopen()
			f.expectTree(map[bool]files{false: oldTree, true: newTree}[applied])
			outcomes[applied]++
		}
		if len(outcomes) != 2 {
			t.Fatalf("%s crashed on one side of its commit only: %v", action, outcomes)
		}
	}
}

// allSwapped is the checkpoint of the sample's apply at which every file is new and the record is not yet saved.
const allSwapped = 5

func TestCrashDuringRecovery(t *testing.T) {
	for point, crashed := 0, true; crashed; point++ {
		f := sampleFixture(t)
		f.crash("apply", allSwapped)
		f.expectTree(newTree)
		left := point
		f.checkpoint = func() {
			if left--; left < 0 {
				panic("crash")
			}
		}
		func() {
			defer func() { crashed = recover() != nil }()
			must(t, f.settle())
		}()
		f.reopen()
		f.expectTree(oldTree)
	}
}

func TestOpenWorkspaceRecoversAtItsNextUseAndSparesUsersEdit(t *testing.T) {
	f := sampleFixture(t)
	f.crash("apply", allSwapped)
	f.write(files{"edited": "user\n"})
	release, err := f.Share(t.Context())
	must(t, err)
	release()
	f.expectTree(files{"edited": "user\n", "kept/": "", "kept/deleted": "gone\n"})
}
