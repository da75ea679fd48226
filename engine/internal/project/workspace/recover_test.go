package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

// sampleAsReleased is the sample as the first release stored it.
const sampleAsReleased = `[{"path":"edited","existed":true,"old":"b2xkCg==","new":"bmV3Cg==","mode":420},
	{"path":"kept/deleted","existed":true,"old":"Z29uZQo=","deleted":true,"mode":420},{"path":"made/deep/added","new":"aGVsbG8K"}]`

// leaveAsTheFirstRelease leaves what its apply did when it was killed after the first file.
func (f fixture) leaveAsTheFirstRelease() {
	f.write(files{"edited": "new\n", "made/deep/.triad-OLD-2.tmp": "hello\n"})
	treetest.Write(f.t, f.state, files{"intent.json": fmt.Sprintf(`{"id":"OLD","recordFile":%q,"steps":%s,"made":["made","made/deep"],"drop":null}`, f.record, sampleAsReleased)})
}

// expectLeft checks that a recovery changes nothing, and reports the record as unfinished.
func (f fixture) expectLeft() {
	f.t.Helper()
	before := f.tree()
	must(f.t, AdoptIntents(f.home, func(string) string { return f.Root }))
	left := Recover(f.home)
	f.expectTree(before)
	if len(left) != 1 || left[0].RecordFile != realPath(f.record) || left[0].Cause != nil {
		f.t.Fatalf("left %+v", left)
	}
}

func TestARecordOfTheFirstReleaseIsUndone(t *testing.T) {
	f := newFixture(t, files{"edited": "new\n", "kept/other": "", "made/deep/added": "hello\n"})
	treetest.Write(t, filepath.Dir(f.record), files{"applied.json": fmt.Sprintf(
		`{"transaction":"OLD","root":%q,"applied":"hash","written":%s,"folders":["made","made/deep"]}`, f.Root, sampleAsReleased)})
	must(t, actions["undo"](f))
	f.expectTree(files{"edited": "old\n", "kept/": "", "kept/other": "", "kept/deleted": "gone\n"})
}

func TestRecoveryLeavesWhatTheUserHasTouched(t *testing.T) {
	treetest.Need(t, "git")
	for name, c := range map[string]struct {
		git    [][]string
		edit   files
		mended bool
	}{
		"nothing":             {mended: true},
		"another file":        {edit: files{"other": "user\n"}, git: [][]string{{"status"}, {"add", "other"}, {"commit", "-qm", "other"}}, mended: true},
		"a written file":      {edit: files{"edited": "user\n"}},
		"a file yet to write": {edit: files{"kept/deleted": "user\n"}},
		"staged":              {git: [][]string{{"add", "edited"}}},
		"committed":           {git: [][]string{{"commit", "-qam", "half"}}},
		"a staged file taken": {git: [][]string{{"add", "made"}, {"commit", "-qm", "litter"}}},
	} {
		for release, crash := range map[string]func(fixture){"today": func(f fixture) { f.stopAt("apply", firstSwapped) }, "first": fixture.leaveAsTheFirstRelease} {
			t.Run(name+"/"+release, func(t *testing.T) {
				f := committedSample(t)
				crash(f)
				f.write(c.edit)
				for _, args := range c.git {
					treetest.Git(t, f.Root, args...)
				}
				if !c.mended {
					f.expectLeft()
					return
				}
				must(f.t, AdoptIntents(f.home, func(string) string { return f.Root }))
				left := Recover(f.home)
				expectText(t, fmt.Sprint(left, treetest.Git(t, f.Root, "status", "--short")), "[]")
			})
		}
	}
}

func TestRecoveryLeavesAPatchThatWasAppliedByHand(t *testing.T) {
	for name, crash := range map[string]func(fixture){
		"before any file was staged": func(f fixture) { f.stopAt("apply", "sync unfinished") },
		"among the swaps":            func(f fixture) { f.stopAt("apply", firstSwapped) },
		"in the first release":       fixture.leaveAsTheFirstRelease,
	} {
		t.Run(name, func(t *testing.T) {
			f := sampleFixture(t)
			crash(f)
			f.write(files{"edited": "new\n", "made/deep/added": "hello\n"})
			f.expectLeft()
			must(t, actions["apply"](f))
			f.expectTree(newTree)
		})
	}
}

func TestAnUndoTowardsWhatWasCommittedAllAlongIsMended(t *testing.T) {
	treetest.Need(t, "git")
	f := committedSample(t)
	must(t, actions["apply"](f))
	f.stopAt("undo", "rename deleted")
	left := Recover(f.home)
	expectText(t, fmt.Sprint(left, f.tree()["edited"]), "[]new\n")

	treetest.Git(t, f.Root, "commit", "-qam", "the patch")
	f.stopAt("undo", "rename deleted")
	treetest.Git(t, f.Root, "commit", "-qam", "half of the undo")
	f.expectLeft()
}

func committedSample(t *testing.T) fixture {
	f := sampleFixture(t)
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "start"}} {
		treetest.Git(t, f.Root, args...)
	}
	return f
}

func TestRecoverySeesACommitThatTheIndexDoesNotShowPlainly(t *testing.T) {
	treetest.Need(t, "git")
	for name, change := range map[string]Changeset{
		"a deletion":        sample[1:2],
		"converted endings": {{Path: "edited", Existed: true, Old: []byte("old\n"), New: []byte("new\r\n")}},
	} {
		t.Run(name, func(t *testing.T) {
			f := committedSample(t)
			f.atChange(allSwapped, func() error {
				f.beforeChange = func(string, string) error { return syscall.EIO }
				return syscall.EIO
			})
			expectFault(t, f.Apply(t.Context(), f.patch(change), nil), fault.Storage, "stopped halfway")
			treetest.Git(t, f.Root, "-c", "core.autocrlf=input", "commit", "-qam", "all")
			f.expectLeft()
		})
	}
}

func TestApplyOrUndoSettlesWhatWasLeft(t *testing.T) {
	onTop := files{"edited": "user\n", "made/": "", "made/deep/": "", "made/deep/added": "hello\n"}
	for name, c := range map[string]struct {
		cut, edit, settle string
		// want is nil for a conflict.
		want files
	}{
		"the rest is written":          {"apply", "edited", "apply", onTop},
		"the part is taken back":       {"apply", "edited", "undo", files{"edited": "user\n", "kept/": "", "kept/deleted": "gone\n"}},
		"an edit without the change":   {"apply", "made/deep/added", "apply", nil},
		"the undo is finished":         {"undo", "edited", "undo", files{"edited": "user\n", "kept/": "", "kept/deleted": "gone\n"}},
		"an edit of an undone file":    {"undo", "edited", "apply", nil},
		"an edit of one still applied": {"undo", "made/deep/added", "apply", files{"edited": "new\n", "made/": "", "made/deep/": "", "made/deep/added": "user\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := sampleFixture(t)
			point := firstSwapped
			if c.cut == "undo" {
				must(t, actions["apply"](f))
				point = "rename deleted"
			}
			f.stopAt(c.cut, point)
			f.write(files{c.edit: "user\n"})
			f.expectLeft()
			err := actions[c.settle](f)
			if c.want == nil {
				expectFault(t, err, fault.Conflict, c.edit)
				f.expectLeft()
				return
			}
			must(t, err)
			f.expectTree(c.want)
			status, _ := StatusOf(f.record)
			left := Recover(f.home)
			kept := []string{c.edit}
			if name == "the undo is finished" {
				kept = nil // the file had been taken back before it was edited
			}
			expectText(t, fmt.Sprint(left, status.Kept, status.Applied != ""), fmt.Sprint([]Unfinished{}, kept, c.settle == "apply"))
		})
	}
}

func TestWhatWasLeftNeverTakesBackALaterRunsFiles(t *testing.T) {
	f := sampleFixture(t)
	f.stopAt("apply", firstSwapped)
	f.write(files{"edited": "user\n"})
	f.expectLeft()
	again := Changeset{{Path: "edited", Existed: true, Old: []byte("user\n"), New: []byte("new\n")}}
	must(t, f.Apply(t.Context(), Patch{Changes: again, RecordFile: f.record + ".later"}, nil))
	f.expectLeft()
}

func TestAnyUseOfTheProjectMendsIt(t *testing.T) {
	for name, use := range map[string]func(fixture){
		"opening a package": func(f fixture) { f.inner(t, "kept") },
		"running commands": func(f fixture) {
			release, err := f.Share(t.Context())
			must(t, err)
			release()
		},
	} {
		f := newFixture(t, files{"go.mod": "", "edited": "old\n", "kept/deleted": "gone\n"})
		f.stopAt("apply", allSwapped)
		if use(f); f.tree()["edited"] != "old\n" || len(f.openIntents()) > 0 {
			t.Errorf("%s left %q", name, f.tree())
		}
	}
}

func TestRecoverLeavesALiveApplyAlone(t *testing.T) {
	f := sampleFixture(t)
	f.atChange(firstSwapped, func() error {
		left := Recover(f.home)
		expectText(t, fmt.Sprint(left), "[]")
		return nil
	})
	must(t, actions["apply"](f))
	f.expectTree(newTree)
}

func TestRecoverReportsWhatItCannotRead(t *testing.T) {
	f := sampleFixture(t)
	f.stopAt("apply", firstSwapped)
	intent := f.openIntents()[0].file
	must(t, os.WriteFile(intent, []byte(`{"id":`), 0o600))
	left := Recover(f.home)
	if len(left) != 1 {
		t.Fatal(left)
	}
	expectFault(t, left[0].Cause, fault.Storage, filepath.Base(intent))
}
