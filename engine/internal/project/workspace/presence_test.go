package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/text/redact"
)

// repository has one committed file f, with a line for each letter.
func repository(t *testing.T, letters string) fixture {
	treetest.Need(t, "git")
	f := newFixture(t, files{"f": string(lines(letters))})
	f.git([]string{"init", "-q"}, []string{"add", "."}, []string{"commit", "-qm", "start"})
	return f
}

func (f fixture) git(commands ...[]string) {
	for _, args := range commands {
		treetest.Git(f.t, f.Root, args...)
	}
}

func (f fixture) set(letters string) { f.write(files{"f": string(lines(letters))}) }

// expectShown checks the file f, and which files have and lack the patch.
func (f fixture) expectShown(p Patch, letters, presence string) {
	f.t.Helper()
	text, err := os.ReadFile(f.abs("f"))
	must(f.t, err)
	expectText(f.t, string(text), string(lines(letters)))
	found, err := f.Presence(nil, p)
	must(f.t, err)
	expectText(f.t, fmt.Sprint(found.Has, found.Lacks), presence)
}

func TestApplyChecksTheMergeThatItWritesAndUndoKeepsEveryEdit(t *testing.T) {
	f := repository(t, "abcdefg")
	p := f.patch(edit("f", "abcdefg", "Abcdefg"))
	f.set("abCdefg")
	var checked []string
	must(t, f.Apply(t.Context(), p, func(_ context.Context, merged Changeset) error {
		checked = append(checked, letters(merged))
		f.set("abCdEfg")
		return nil
	}))
	expectText(t, fmt.Sprint(checked), "[f:abCdefg>AbCdefg f:abCdEfg>AbCdEfg]")
	f.set("AbCdEfG")
	f.expectShown(p, "AbCdEfG", "[f] []")
	must(t, errOf(f.Undo(t.Context(), p, nil)))
	f.expectShown(p, "abCdEfG", "[] [f]")
}

func TestApplyGivesUpOnAFileThatNeverRests(t *testing.T) {
	f, text := repository(t, "abc"), "abc"
	p := f.patch(edit("f", "abc", "Abc"))
	expectFault(t, f.Apply(t.Context(), p, func(context.Context, Changeset) error {
		text += "x"
		f.set(text)
		return nil
	}), fault.Conflict, "quiet moment")
	f.expectShown(p, "abcxxx", "[] [f]")
}

func TestUndoLeavesAHunkThatTheUserHadMadeAlready(t *testing.T) {
	f := repository(t, "abc")
	p := f.patch(edit("f", "abc", "AbC"))
	f.set("Abc")
	must(t, f.Apply(t.Context(), p, nil))
	must(t, errOf(f.Undo(t.Context(), p, nil)))
	f.expectShown(p, "Abc", "[] [f]")
}

func TestPresenceFollowsAStashAndACheckout(t *testing.T) {
	f := repository(t, "abc")
	f.set("Xbc") // the patch rewrites a line that was never committed
	p := f.patch(edit("f", "Xbc", "Abc"))
	must(t, f.Apply(t.Context(), p, nil))
	f.git([]string{"stash"})
	f.expectShown(p, "abc", "[] [f]")
	must(t, errOf(f.Undo(t.Context(), p, nil)))
	f.git([]string{"stash", "pop"})
	f.expectShown(p, "Abc", "[f] []")
	must(t, errOf(f.Undo(t.Context(), p, nil)))
	f.expectShown(p, "Xbc", "[] [f]")
	must(t, f.Apply(t.Context(), p, nil))
	f.git([]string{"checkout", "f"})
	f.set("abC")
	f.expectShown(p, "abC", "[] [f]")
	expectFault(t, f.Apply(t.Context(), p, nil), fault.Conflict, "f changed")
}

func TestAPatchThatWasAppliedByHandShowsAndCanBeUndone(t *testing.T) {
	f := repository(t, "abc")
	p := f.patch(edit("f", "abc", "Abc"))
	f.set("AbC")
	f.expectShown(p, "AbC", "[f] []")
	must(t, errOf(f.Undo(t.Context(), p, nil)))
	f.expectShown(p, "abC", "[] [f]")
}

func TestTheLastFileToLeaveAFolderTakesItAlong(t *testing.T) {
	f := newFixture(t, nil)
	must(t, os.Mkdir(f.abs("empty"), 0o755))
	first := f.patch(edit("made/a", "-", "a").With(edit("empty/a", "-", "a")))
	second := Patch{Changes: edit("made/b", "-", "b"), RecordFile: f.record + "2"}
	must(t, f.Apply(t.Context(), first, nil))
	must(t, f.Apply(t.Context(), second, nil))
	must(t, errOf(f.Undo(t.Context(), first, nil)))
	must(t, errOf(f.Undo(t.Context(), second, nil)))
	f.expectTree(files{"empty/": ""})
}

func TestAFileOutsideASparseCheckoutIsNotNew(t *testing.T) {
	f := repository(t, "a")
	f.write(files{"in/a": "a\n", "out/a": "a\n"})
	f.git([]string{"add", "."}, []string{"commit", "-qm", "more"}, []string{"sparse-checkout", "set", "in"})
	v := f.View(nil, anything)
	expectFault(t, errOf(v.Write("out/a", "b")), fault.Conflict, "sparse checkout")
	expectFault(t, f.CheckNew("out/a"), fault.Conflict, "sparse checkout")
	expectFault(t, f.Apply(t.Context(), f.patch(edit("out/a", "-", "b")), nil), fault.Conflict, "sparse checkout")
	must(t, errOf(v.Write("out/b", "b")))
}

func TestCheckoutTellsOfAnotherBranchAndOfARebase(t *testing.T) {
	f := repository(t, "a")
	start := f.Checkout(t.Context())
	f.git([]string{"commit", "-qm", "more", "--allow-empty"})
	expectText(t, f.Checkout(t.Context()).MovedSince(start), "")
	f.git([]string{"switch", "-qc", "other"})
	expectText(t, f.Checkout(t.Context()).MovedSince(start), "the work began on main, and other was checked out at its end")
	f.git([]string{"-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD~"})
	rebasing := f.Checkout(t.Context())
	expectText(t, rebasing.MovedSince(rebasing), "git was in the middle of a rebase")
}

func TestAFolderWhoseNameIsNotUTF8IsAppliedRecoveredAndUndone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "caf\xe9")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Skip("this file system takes no such name")
	}
	f := fixtureIn(t, dir, files{"edited": "old\n", "kept/deleted": "gone\n"})
	defer f.Close()
	f.stopAt("apply", allSwapped)
	expectText(t, fmt.Sprint(Recover(f.home)), "[]")
	f.expectTree(oldTree)
	must(t, actions["apply"](f))
	must(t, actions["undo"](f))
	f.expectTree(oldTree)
}

func TestEveryVersionOfASecretFileInGitIsRedacted(t *testing.T) {
	f := newFixture(t, files{".env": "KEY=rotated-4567\n"})
	f.git([]string{"init", "-q"}, []string{"add", "."}, []string{"commit", "-qm", "first"}, []string{"checkout", "-qb", "other"})
	f.write(files{".env": "KEY=on-a-branch-4567\n"})
	f.git([]string{"commit", "-qam", "second"}, []string{"checkout", "-q", "-"}, []string{"rm", "-q", ".env"}, []string{"commit", "-qm", "third"})
	f.write(files{".env": "KEY=staged-4567\n"})
	f.git([]string{"add", ".env"})
	f.write(files{".env": "KEY=present-4567\n"})
	values := f.SecretValues("")
	secrets := redact.Redactor{Keys: func() []string { return nil }, Values: func() *redact.Values { return values }}
	expectText(t, secrets.Text("rotated-4567 on-a-branch-4567 staged-4567 present-4567 ordinary-4567"),
		"[redacted] [redacted] [redacted] [redacted] ordinary-4567")
}
