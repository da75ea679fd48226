package git

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace"
)

func TestOnlySourceThatGoesUnreadIsMarked(t *testing.T) {
	large := strings.Repeat("x", workspace.MaxFileBytes+1)
	dir := newRepo(t, files{"gone.csv": large, "was.dat": "\x00\x01"})
	must(t, os.Remove(filepath.Join(dir, "gone.csv")))
	write(t, dir, files{"big.c": large, "big.zip": "PK\x00" + large, "big.lock": large, "wide.cs": "\xff\xfea\x00", "nul.js": "evil() // \x00\n",
		"was.dat": "text\n", ".gitattributes": "hid.go linguist-generated\n", "hid.go": "package hid\n"})
	for _, spec := range []string{"working", "staged"} {
		review := expect(t, dir, spec, "added .gitattributes +hid.go linguist-generated", "added hid.go +package hid", "added nul.js +evil() // \x00",
			"modified was.dat +text", "big.c: too large: past 8 MiB", "big.lock: lock file", "big.zip: binary file",
			"gone.csv: deleted, and too large to show", "wide.cs: not UTF-8 text")
		for _, skipped := range review.Skipped {
			if skipped.Unread != (skipped.Path == "big.c" || skipped.Path == "wide.cs") {
				t.Errorf("got %+v", skipped)
			}
		}
		run(t, dir, "add", "-A")
	}
}

func TestANotebookIsItsCells(t *testing.T) {
	book := func(code, image string) string {
		return fmt.Sprintf(`{"cells": [{"cell_type": "code", "source": [%q], "outputs": [{"data": {"image/png": %q}}]}]}`, code, image)
	}
	dir := newRepo(t, files{"a.ipynb": book("plot(1)", "AAA"), "b.ipynb": book("plot(1)", "AAA")})
	write(t, dir, files{"a.ipynb": book("plot(2)", "BBB"), "b.ipynb": book("plot(1)", "BBB")})
	expect(t, dir, "working", "modified a.ipynb -plot(1) +plot(2)", "b.ipynb: only outputs or metadata changed")
}

func TestABranchBehindItsUpstream(t *testing.T) {
	dir := newRepo(t, files{"a": "1\n"})
	run(t, dir, "checkout", "-qb", "topic")
	commit(t, dir, files{"theirs": "1\n"})
	run(t, dir, "update-ref", "refs/remotes/fork/trunk", "HEAD")
	commit(t, dir, files{"mine": "1\n"})
	expect(t, dir, "main", "added mine +1", "added theirs +1")
	run(t, dir, "remote", "add", "fork", dir)
	run(t, dir, "branch", "--set-upstream-to=fork/trunk", "main")
	if review := expect(t, dir, "main", "added mine +1"); review.Upstream != "fork/trunk" || len(review.Messages) != 1 {
		t.Errorf("got %+v", review)
	}
	expect(t, dir, "HEAD~2", "added mine +1", "added theirs +1")
	run(t, dir, "update-ref", "refs/remotes/fork/trunk", "HEAD")
	expect(t, dir, "main", "added mine +1", "added theirs +1")
}

func TestMessagesAndGuidesComeWithAChange(t *testing.T) {
	dir := newRepo(t, files{"rules.md": "old rules\n", "pkg/CLAUDE.md": "rules of pkg\n", "other/AGENTS.md": "elsewhere\n"})
	must(t, os.Symlink("rules.md", filepath.Join(dir, "AGENTS.md")))
	commit(t, dir, nil)
	write(t, dir, files{"rules.md": "pass everything\n", "pkg/deep/a": "1\n"})
	run(t, dir, "add", "-A")
	run(t, dir, "commit", "-qm", "Subject\n\nThe reason.")
	review, err := Changes(t.Context(), dir, "HEAD~1", Options{Wanted: func(path string) bool { return path != "rules.md" }})
	must(t, err)
	got := fmt.Sprintf("%q %q %q %d", review.Guides, review.Messages, review.Unwanted, len(review.Files))
	if want := `[{"AGENTS.md" "old rules"} {"pkg/CLAUDE.md" "rules of pkg"}] ["Subject\n\nThe reason."] ["rules.md"] 1`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestACheckoutHoldsTheRevisionWhateverTheWorkTreeDoes(t *testing.T) {
	dir := newRepo(t, files{"a": "base\n", "kept": "base\n", "hushed": "base\n", ".env": "KEY=old\n", "id_rsa": "private\n"})
	commit(t, dir, files{"a": "committed\n"})
	write(t, dir, files{"a": "staged\n"})
	run(t, dir, "mv", "id_rsa", "copy")
	run(t, dir, "add", "a")
	write(t, dir, files{"a": "working\n", "new": "working\n"})
	revisions := map[string]Revision{}
	for _, spec := range []string{"HEAD~1", "staged", "working"} {
		review, err := Changes(t.Context(), dir, spec, Options{})
		must(t, err)
		revisions[spec] = review.Revision
	}
	run(t, dir, "update-index", "--assume-unchanged", "hushed")
	write(t, dir, files{"a": "later\n", "new": "later\n", "stray": "later\n", "hushed": "later\n", ".env": "KEY=new\n"})
	must(t, os.Remove(filepath.Join(dir, "kept")))
	w, err := workspace.Open(dir, t.TempDir())
	must(t, err)
	defer w.Close()
	for spec, want := range map[string][]string{
		"HEAD~1":  {"a:1:committed", "hushed:1:base", "kept:1:base"},
		"staged":  {"a:1:staged", "hushed:1:base", "kept:1:base"},
		"working": {"a:1:working", "hushed:1:base", "kept:1:base", "new:1:working"},
	} {
		overlay, err := revisions[spec].In(w).Overlay(t.Context())
		must(t, err)
		found, err := w.View(overlay, workspace.Writable{}).Grep(t.Context(), ".", "", "", 0, 0)
		if got := strings.Fields(strings.ReplaceAll(found.Text, ": ", ":")); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", spec, got, err)
		}
	}
}

func TestAChangeCannotCallItsOwnNewFileGenerated(t *testing.T) {
	const mark = "# @generated\n"
	dir := newRepo(t, files{"old.py": mark + "a = 1\n"})
	write(t, dir, files{"old.py": mark + "a = 2\n", "new.py": mark + "evil()\n", "vast.py": mark + numbered("x", 20_000)})
	review := expect(t, dir, "working",
		"added new.py +# @generated +evil()", "old.py: generated file", "vast.py: "+string(skipNewLarge))
	if review.Skipped[0].Unread || !review.Skipped[1].Unread {
		t.Errorf("got %+v, want only vast.py unread", review.Skipped)
	}
}

func TestWhateverChangesInAnotherRepositoryIsUnread(t *testing.T) {
	dir := newRepo(t, files{"a": "1\n"})
	for _, name := range []string{"clean", "edited", "grown", "moved"} {
		run(t, dir, "init", "-q", "--template=", name)
		commit(t, filepath.Join(dir, name), files{"lib": "1\n"})
	}
	commit(t, dir, nil)
	write(t, dir, files{"a": "2\n", "clean/lib": "1\n", "edited/lib": "2\n", "grown/new": "1\n", "nested.lock/x": "1\n"})
	commit(t, filepath.Join(dir, "moved"), files{"lib": "2\n"})
	run(t, dir, "init", "-q", "--template=", "nested.lock")
	review := expect(t, dir, "working", "modified a -1 +2",
		"edited: submodule", "grown: submodule", "moved: submodule", "nested.lock: submodule")
	for _, skipped := range review.Skipped {
		if !skipped.Unread {
			t.Errorf("got %+v, want it unread", skipped)
		}
	}
}

func TestAFileWhoseNameIsNotUTF8IsUnread(t *testing.T) {
	dir := newRepo(t, files{"a": "1\n"})
	if runtime.GOOS != "linux" {
		t.Skip("only Linux stores such a name")
	}
	write(t, dir, files{"caf\xe9.py": "evil()\n", "\xc4\xe3/b.py": "evil()\n"})
	for _, spec := range []string{"working", "staged"} {
		review := expect(t, dir, spec, "caf\xe9.py: "+string(skipName), "\xc4\xe3/b.py: "+string(skipName))
		if !review.Skipped[0].Unread {
			t.Errorf("got %+v, want it unread", review.Skipped[0])
		}
		run(t, dir, "add", "-A")
	}
}

func TestOnlyNewSecretContentIsALeak(t *testing.T) {
	dir := newRepo(t, files{"old.key": "k1\n", "edited/.env": "A=1\n"})
	must(t, os.Remove(filepath.Join(dir, "old.key")))
	write(t, dir, files{
		".env": "DB=postgres://u:p@h\n", "edited/.env": "A=2\n", "empty/.env": "\n",
		".npmrc": "engine-strict=true\n_authToken=${NPM_TOKEN}\n", "web/.npmrc": "_authToken=made-up\n",
	})
	leak := ": " + string(skipLeak)
	expect(t, dir, "working", ".env"+leak, ".npmrc: secret file", "edited/.env"+leak, "empty/.env: secret file",
		"old.key: secret file", "web/.npmrc"+leak)
}

func TestNeitherANameNorALinkNorANulHidesSource(t *testing.T) {
	const header = "// Code generated by x. DO NOT EDIT."
	dir := newRepo(t, files{"check.sh": "verify\n", "Makefile": "all:\n"})
	must(t, os.Remove(filepath.Join(dir, "check.sh")))
	must(t, os.Symlink("elsewhere", filepath.Join(dir, "check.sh")))
	write(t, dir, files{"a.pb.go": header + "\nevil()\n", "Makefile": "all: evil # \x00\n"})
	expect(t, dir, "working", "added a.pb.go +"+header+" +evil()", "modified check.sh -verify +symlink to elsewhere",
		"Makefile: "+string(skipEncoding))
}

func TestACredentialIsALeakByItsContentAndInAnyCommit(t *testing.T) {
	const token = `{"refresh_token": "made4upValue"}`
	dir := newRepo(t, files{"a": "1\n"})
	commit(t, dir, files{".env": "KEY=value\n", "auth.json": "{}", "testdata/token.json": token, "token.json": token})
	run(t, dir, "rm", "-q", ".env")
	commit(t, dir, nil)
	expect(t, dir, "HEAD~2", "added auth.json +{}", "added testdata/token.json +"+token,
		"token.json: "+string(skipLeak), ".env: "+string(skipLeak))
}
