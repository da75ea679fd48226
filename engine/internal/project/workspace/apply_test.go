package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"triad/engine/internal/fault"
)

var (
	oldTree = files{"edited": "old\n", "kept/": "", "kept/deleted": "gone\n"}
	newTree = files{"edited": "new\n", "made/": "", "made/deep/": "", "made/deep/added": "hello\n"}
	sample  = Changeset{
		{Path: "edited", Existed: true, Old: []byte("old\n"), New: []byte("new\n")},
		{Path: "kept/deleted", Existed: true, Old: []byte("gone\n"), Deleted: true},
		{Path: "made/deep/added", New: []byte("hello\n")},
	}
)

func sampleFixture(t *testing.T) fixture {
	return newFixture(t, files{"edited": "old\n", "kept/deleted": "gone\n"})
}

func TestApplyUndoAndApplyAgain(t *testing.T) {
	f := sampleFixture(t)
	expectFault(t, errOf(f.Undo(t.Context(), f.patch(sample), nil)), fault.Conflict, "nothing to undo")
	for range 2 {
		must(t, f.Apply(t.Context(), f.patch(sample), nil))
		must(t, f.Apply(t.Context(), f.patch(sample), func(context.Context, Changeset) error { return errors.New("checked again") }))
		f.expectTree(newTree)
		applied := Applied(f.record)
		undone, err := f.Undo(t.Context(), f.patch(sample), nil)
		must(t, err)
		f.expectTree(oldTree)
		expectText(t, fmt.Sprint(applied, undone, Applied(f.record)), "true {[edited kept/deleted made/deep/added] []} false")
	}
}

func TestOneRecordUndoesAChangesetThatGrew(t *testing.T) {
	f := sampleFixture(t)
	must(t, f.Apply(t.Context(), f.patch(sample[2:]), nil))
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	must(t, errOf(f.Undo(t.Context(), f.patch(sample), nil)))
	f.expectTree(oldTree)
}

func TestUndoKeepsWhatTheUserDid(t *testing.T) {
	f := sampleFixture(t)
	must(t, os.Remove(f.abs("kept/deleted"))) // the user made this part of the change already
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	f.write(files{"edited": "user\n", "made/mine": "user\n"})
	undone, err := f.Undo(t.Context(), f.patch(sample), nil)
	must(t, err)
	expectText(t, fmt.Sprint(undone), "{[made/deep/added] [edited]}")
	f.expectTree(files{"edited": "user\n", "kept/": "", "made/": "", "made/mine": "user\n"})

	// The record still covers the file that was kept, should the user take the edit back.
	f.write(files{"edited": "new\n"})
	undone, err = f.Undo(t.Context(), f.patch(sample), nil)
	must(t, err)
	expectText(t, fmt.Sprint(undone, f.tree()["edited"]), "{[edited] []}old\n")
}

func TestAnUndoThatCanRestoreNothingLeavesTheChangeApplied(t *testing.T) {
	f := sampleFixture(t)
	must(t, f.Apply(t.Context(), f.patch(sample[:1]), nil))
	f.write(files{"edited": "user\n"})
	undone, err := f.Undo(t.Context(), f.patch(sample), nil)
	must(t, err)
	expectText(t, fmt.Sprint(undone, Applied(f.record)), "{[] [edited]} true")
}

func TestACancellationRollsBackUntilTheFirstSwapAndFinishesAfterIt(t *testing.T) {
	for at, want := range map[string]files{"sync": oldTree, "rename edited": newTree} {
		f := sampleFixture(t)
		ctx, cancel := context.WithCancel(t.Context())
		f.beforeChange = func(operation, name string) error {
			if operation == at || operation+" "+name == at {
				cancel()
			}
			return nil
		}
		err := f.Apply(ctx, f.patch(sample), nil)
		cancel()
		if f.expectTree(want); errors.Is(err, context.Canceled) == Applied(f.record) {
			t.Errorf("cancelled at %s: %v, applied %t", at, err, Applied(f.record))
		}
	}
}

func TestCommandsThatComeLaterWaitForAnApply(t *testing.T) {
	f := sampleFixture(t)
	running, err := f.Share(t.Context())
	must(t, err)
	applied := make(chan error)
	go func() { applied <- f.Apply(t.Context(), f.patch(sample), nil) }()
	// Without the queue, each of these would get in and the loop would never end.
	for {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		release, err := f.Share(ctx)
		if cancel(); err != nil {
			break
		}
		release()
	}
	running()
	must(t, <-applied)
	f.expectTree(newTree)
}

func TestApplyWritesNothingUnlessAllIsWell(t *testing.T) {
	f := sampleFixture(t)
	failed := errors.New("the tests fail")
	if err := f.Apply(t.Context(), f.patch(sample), func(context.Context, Changeset) error { return failed }); !errors.Is(err, failed) {
		t.Fatal(err)
	}
	f.expectTree(oldTree)

	clash := sample.With(Changeset{{Path: "made", New: []byte("a file where a folder goes")}})
	expectFault(t, f.Apply(t.Context(), f.patch(clash), nil), fault.Conflict, "made")
	f.expectTree(oldTree)

	for _, name := range []string{"../out", ".git/config", ".env", "./edited"} {
		expectFault(t, f.Apply(t.Context(), f.patch(Changeset{{Path: name, New: []byte("x")}}), nil), fault.Conflict, name)
	}
	f.expectTree(oldTree)

	editDuringCheck := func(context.Context, Changeset) error { f.write(files{"kept/deleted": "user\n"}); return nil }
	expectFault(t, f.Apply(t.Context(), f.patch(sample), editDuringCheck), fault.Conflict, "kept/deleted")
	f.expectTree(files{"edited": "old\n", "kept/": "", "kept/deleted": "user\n"})
	if Applied(f.record) {
		t.Fatal("recorded as applied")
	}
}

func TestUsersEditInTheMiddleOfApplyWins(t *testing.T) {
	f := sampleFixture(t)
	f.beforeChange = func(operation, name string) error {
		if operation+" "+name == "rename edited" {
			f.write(files{"kept/deleted": "user\n"})
		}
		return nil
	}
	expectFault(t, f.Apply(t.Context(), f.patch(sample), nil), fault.Conflict, "kept/deleted")
	f.expectTree(files{"edited": "old\n", "kept/": "", "kept/deleted": "user\n"})
}

func TestApplyAndShareExcludeEachOther(t *testing.T) {
	f := sampleFixture(t)
	other, err := Open(f.Root, f.home)
	must(t, err)
	defer other.Close()
	expectWait := func(attempt func(context.Context) error) {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if err := attempt(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("did not wait: %v", err)
		}
	}
	first, err := f.Share(t.Context())
	must(t, err)
	second, err := other.Share(t.Context())
	must(t, err)
	first()
	expectWait(func(ctx context.Context) error { return f.Apply(ctx, f.patch(sample), nil) })
	expectWait(func(ctx context.Context) error { return errOf(f.Undo(ctx, f.patch(sample), nil)) })
	second()
	must(t, f.Apply(t.Context(), f.patch(sample), func(context.Context, Changeset) error {
		expectWait(func(ctx context.Context) error { return errOf(other.Share(ctx)) })
		return nil
	}))
}

func TestApplyWritesAgainOnlyWhatWasRevertedByHand(t *testing.T) {
	f := sampleFixture(t)
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	f.write(files{"edited": "old\n"})
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	f.expectTree(newTree)
	f.write(files{"edited": "user\n"})
	must(t, f.Apply(t.Context(), f.patch(sample), nil))
	expectText(t, f.tree()["edited"], "user\n")
}
