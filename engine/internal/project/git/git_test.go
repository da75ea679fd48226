package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var must, write, run = treetest.Must, treetest.Write, treetest.Git

// newRepo returns a repository whose first commit holds the files, if there are any.
func newRepo(t testing.TB, first files) string {
	treetest.Need(t, "git")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	run(t, dir, "init", "-q", "--template=")
	if first != nil {
		commit(t, dir, first)
	}
	return dir
}

func commit(t testing.TB, dir string, changed files) {
	write(t, dir, changed)
	run(t, dir, "add", "-A")
	run(t, dir, "commit", "-qm", "work")
}

func numbered(word string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s line %d\n", word, i+1)
	}
	return text.String()
}

// expect compares a review with one row for each file: its status, names and changed lines, or why it was skipped.
func expect(t *testing.T, dir, spec string, want ...string) Review {
	t.Helper()
	review, err := Changes(t.Context(), dir, spec, Options{})
	must(t, err)
	var got []string
	for _, f := range review.Files {
		row := f.Status + " " + strings.TrimPrefix(f.OldPath+">"+f.Path, ">")
		for _, h := range f.Hunks {
			for _, line := range h.Lines {
				if line.Op != ' ' {
					row += " " + string(line.Op) + line.Text
				}
			}
		}
		got = append(got, row)
	}
	for _, s := range review.Skipped {
		got = append(got, s.Path+": "+s.Reason)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %q\nwant %q", spec, got, want)
	}
	return review
}

func TestARangeTellsOfTheEditsThatItLeavesOut(t *testing.T) {
	dir := newRepo(t, files{"a": "one\n"})
	commit(t, dir, files{"a": "two\n"})
	write(t, dir, files{"report.sarif": "{}\n"})
	if expect(t, dir, "HEAD~1", "modified a -one +two").Uncommitted {
		t.Error("an untracked file counted as an edit")
	}
	write(t, dir, files{"a": "three\n"})
	if !expect(t, dir, "HEAD~1", "modified a -one +two").Uncommitted {
		t.Error("the edit went unmentioned")
	}
	expectRefusal(t, dir, "HEAD", "uncommitted edits")
}

func expectRefusal(t *testing.T, dir, spec, want string) {
	t.Helper()
	if _, err := Changes(t.Context(), dir, spec, Options{}); fault.KindOf(err) != fault.Argument || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got %v, want an argument fault with %q", spec, err, want)
	}
}

func TestEveryKindOfChangeInEveryKindOfSpec(t *testing.T) {
	dir := newRepo(t, files{"gone.txt": "bye\n", "old name.txt": numbered("moved", 20), "same.txt": "as is\n",
		"文档/说明.md": "一\r\n二\r\n", ".gitignore": "*.log\n"})
	run(t, dir, "checkout", "-qb", "topic")
	must(t, os.Remove(filepath.Join(dir, "gone.txt")))
	must(t, os.Remove(filepath.Join(dir, "old name.txt")))
	must(t, os.Rename(filepath.Join(dir, "same.txt"), filepath.Join(dir, "twin.txt")))
	write(t, dir, files{"new name.txt": numbered("moved", 21), "文档/说明.md": "一\r\n三\r\n", "a.go": "package a", "empty": "", "x.log": "noise\n"})
	want := []string{"added a.go +package a", "added empty", "deleted gone.txt -bye", "renamed old name.txt>new name.txt +moved line 21",
		"renamed same.txt>twin.txt", "modified 文档/说明.md -二 +三"}
	expect(t, dir, "working", want...)
	run(t, dir, "add", "-A")
	expect(t, dir, " Staged ", want...)
	commit(t, dir, nil)
	run(t, dir, "checkout", "-q", "main")
	commit(t, dir, files{"later.txt": "main moved on\n"})
	expect(t, dir, "main..topic", want...)
	expect(t, dir, "...topic", want...)
	run(t, dir, "checkout", "-q", "topic")
	write(t, dir, files{"uncommitted.txt": "x\n"})
	expect(t, dir, "main", want...)
	expect(t, dir, "HEAD~1", want...)
}

func TestHunksCarryLineNumbersAndContext(t *testing.T) {
	dir := newRepo(t, files{"a": numbered("a", 100)})
	write(t, dir, files{"a": strings.NewReplacer("a line 20\n", "", "a line 70\n", "new\n").Replace(numbered("a", 100))})
	hunks := expect(t, dir, "working", "modified a -a line 20 -a line 70 +new").Files[0].Hunks
	if h := hunks[1]; len(hunks) != 2 || h.OldStart != 62 || h.NewStart != 61 || len(h.Lines) != 18 || h.Lines[0].Text != "a line 62" {
		t.Fatalf("%+v", hunks)
	}
}

func TestNoCommitYet(t *testing.T) {
	dir := newRepo(t, nil)
	write(t, dir, files{"a": "1\n", "b": "2\n", "c": "3\n"})
	expect(t, dir, "working", "added a +1", "added b +2", "added c +3")
	run(t, dir, "add", "a")
	run(t, dir, "add", "--intent-to-add", "b")
	write(t, dir, files{"a": "unstaged\n"})
	expect(t, dir, "staged", "added a +1")
	expect(t, dir, "working", "added a +unstaged", "added b +2", "added c +3")
	expectRefusal(t, dir, "main", "unknown ref")
}

func TestRootMayBeASubfolder(t *testing.T) {
	dir := newRepo(t, files{"top": "1\n", "pkg/in/a": "1\n"})
	commit(t, dir, files{"top": "2\n", "pkg/in/a": "2\n"})
	write(t, dir, files{"top": "3\n", "pkg/in/a": "3\n", "pkg/b": "b\n", "c": "c\n"})
	expect(t, filepath.Join(dir, "pkg"), "HEAD^", "modified in/a -1 +2")
	expect(t, filepath.Join(dir, "pkg"), "working", "added b +b", "modified in/a -2 +3")
}

func TestSkippedFilesAreListed(t *testing.T) {
	dir := newRepo(t, files{"run.sh": "x\n", "endings": "a\nb\n", ".env": "KEY=hunter2\n", "hand.go": "package a\n", ".gitattributes": "api/* linguist-generated\n"})
	const mark = "// Code generated by x. DO NOT EDIT.\n"
	write(t, dir, files{"go.sum": "h1\n", "web/package-lock.json": "{}\n", "gen.pb.go": "package gen\n", "hand.go": mark + "package a\n", "api/x.ts": "x\n",
		"logo.png": "\x89PNG\x00", "gbk.txt": "\xc4\xe3\n", "big.txt": strings.Repeat("x", 8<<20+1), "endings": "a\r\nb\r\n", "ID_RSA": "k\n", "sub/a": "a\n"})
	must(t, os.Rename(filepath.Join(dir, ".env"), filepath.Join(dir, "env.bak")))
	must(t, os.Chmod(filepath.Join(dir, "run.sh"), 0o755))
	must(t, os.Symlink("ID_RSA", filepath.Join(dir, "link")))
	run(t, filepath.Join(dir, "sub"), "init", "-q", "--template=")
	commit(t, filepath.Join(dir, "sub"), nil)
	want := []string{"added gbk.txt +\xc4\xe3", "modified hand.go +" + strings.TrimSpace(mark), "ID_RSA: " + string(skipLeak), "api/x.ts: generated file", "big.txt: too large: past 8 MiB",
		"endings: only line endings changed", "env.bak: secret file", "gen.pb.go: generated file", "go.sum: lock file", "link: symlink",
		"logo.png: binary file", "run.sh: only the mode changed: 100644 to 100755", "sub: submodule", "web/package-lock.json: lock file"}
	expect(t, dir, "working", want...)
	run(t, dir, "add", "-A")
	expect(t, dir, "staged", want...)
}

func TestSourceIsShownWhateverStoodInItsPlace(t *testing.T) {
	dir := newRepo(t, files{"a": "a\n"})
	must(t, os.Symlink("a", filepath.Join(dir, "link")))
	run(t, dir, "add", "link")
	run(t, dir, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",sub")
	run(t, dir, "commit", "-qm", "others")
	must(t, os.Remove(filepath.Join(dir, "link")))
	write(t, dir, files{"link": "one\n", "sub": "two\n", "script": "#!/bin/sh \x00\n"})
	expect(t, dir, "working", "modified link +one", "added script +#!/bin/sh \x00", "added sub +two")
}

func TestPrivateFoldersAndLinkedFoldersAreNotRead(t *testing.T) {
	dir := newRepo(t, files{"docs/a": "public\n"})
	write(t, dir, files{"home/a": "private\n"})
	must(t, os.RemoveAll(filepath.Join(dir, "docs")))
	must(t, os.Symlink("home", filepath.Join(dir, "docs")))
	review, err := Changes(t.Context(), dir, "working", Options{Private: filepath.Join(dir, "home")})
	if err != nil || len(review.Files) != 1 || review.Files[0].Status != "deleted" {
		t.Fatalf("%+v, %v", review, err)
	}
}

func TestConvertedCheckoutIsNoChange(t *testing.T) {
	for _, convert := range []func(dir string){
		func(dir string) { run(t, dir, "config", "core.autocrlf", "true") },
		func(dir string) { run(t, dir, "config", "core.autocrlf", "input") },
		func(dir string) { write(t, dir, files{".git/info/attributes": "* text=auto\n"}) },
	} {
		dir := newRepo(t, files{"a": "1\n2\n", "b": "1\n2\n"})
		convert(dir)
		write(t, dir, files{"a": "1\r\n2\r\n", "b": "1\r\n3\r\n"})
		expect(t, dir, "working", "modified b -2 +3")
	}
}

func TestSparseCheckoutIsNoDeletion(t *testing.T) {
	dir := newRepo(t, files{"in/a": "1\n", "out/b": "1\n"})
	run(t, dir, "sparse-checkout", "set", "in")
	write(t, dir, files{"in/a": "2\n"})
	expect(t, dir, "working", "modified in/a -1 +2")
}

func TestBadInputGetsItsOwnAnswer(t *testing.T) {
	dir := newRepo(t, files{"a": "1\n"})
	run(t, dir, "branch", "alone", strings.TrimSpace(run(t, dir, "commit-tree", "-m", "alone", "HEAD^{tree}")))
	for spec, want := range map[string]string{
		"working": "nothing to review", "staged": "nothing to review", "main": "nothing to review",
		"nope": `unknown ref "nope"`, "main..nope": `unknown ref "nope"`, "^main": "unknown ref", "HEAD:a": "unknown ref", "main@{u}": "unknown ref",
		"--output=x": "looks like an option", "main..-p": "looks like an option", "alone": "no common commit", "": "names no change", "a\x00": "names no change",
	} {
		expectRefusal(t, dir, spec, want)
	}
	expectRefusal(t, t.TempDir(), "working", "not in a git repository")
	t.Setenv("PATH", t.TempDir())
	expectRefusal(t, dir, "working", "not found on PATH")
}

func BenchmarkChanges(b *testing.B) {
	for _, shape := range []struct {
		name         string
		linesPerFile int
	}{{"one file", 50_000}, {"many files", 100}} {
		for _, changed := range []int{5_000, 50_000} {
			b.Run(fmt.Sprintf("%s/%d lines", shape.name, changed), func(b *testing.B) {
				before, after := files{}, files{}
				for i := range max(1, changed/shape.linesPerFile) { // every other line is removed and added
					name := fmt.Sprint("f", i)
					before[name] = numbered(name, min(changed, shape.linesPerFile))
					after[name] = strings.NewReplacer("1\n", "1!\n", "3\n", "3!\n", "5\n", "5!\n", "7\n", "7!\n", "9\n", "9!\n").Replace(before[name])
				}
				dir := newRepo(b, before)
				write(b, dir, after)
				b.ReportAllocs()
				for b.Loop() {
					_, err := Changes(b.Context(), dir, "working", Options{})
					must(b, err)
				}
			})
		}
	}
}
