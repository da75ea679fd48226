package git

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"triad/engine/internal/project/workspace/treetest"
)

// markerProgram returns a program that leaves a file when it runs, and a way to ask whether it did.
func markerProgram(t *testing.T) (program string, ran func() bool) {
	treetest.Need(t, "sh")
	program = filepath.Join(t.TempDir(), "mark")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n: > \"$0.ran\"\n"), 0o755))
	return program, func() bool { return os.Remove(program+".ran") == nil }
}

func TestRepositoryConfigRunsNothingAndNothingIsWritten(t *testing.T) {
	dir := newRepo(t, files{".gitattributes": "*.txt filter=x diff=x\n", "a.txt": "1\n", "touched.txt": "same\n"})
	commit(t, dir, files{"a.txt": "2\n"})
	write(t, dir, files{"a.txt": "3\n"})
	run(t, dir, "add", "a.txt")
	write(t, dir, files{"a.txt": "4\n", "touched.txt": "same\n"})
	program, ran := markerProgram(t)
	for _, key := range []string{"diff.external", "diff.x.textconv", "diff.x.command", "core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge"} {
		run(t, dir, "config", key, program)
	}
	t.Setenv("GIT_DIR", t.TempDir())
	t.Setenv("GIT_TRACE", program+".ran")
	before := treetest.Read(t, dir)
	expect(t, dir, "working", "modified a.txt -2 +4")
	expect(t, dir, "staged", "modified a.txt -2 +3")
	expect(t, dir, "HEAD^", "modified a.txt -1 +2")
	if ran() || !maps.Equal(before, treetest.Read(t, dir)) {
		t.Fatal("a program ran, or the repository was written")
	}
	if run(t, dir, "diff"); !ran() {
		t.Fatal("git's own diff ran nothing either, so this test shows nothing")
	}
}

func TestPartialCloneIsNeverFetched(t *testing.T) {
	origin := newRepo(t, files{"a": "1\n"})
	commit(t, origin, files{"a": "2\n"})
	run(t, origin, "config", "uploadpack.allowFilter", "true")
	dir := t.TempDir()
	run(t, dir, "clone", "-q", "--filter=blob:none", "file://"+origin, ".")
	program, ran := markerProgram(t)
	run(t, dir, "config", "remote.origin.uploadpack", program)
	run(t, dir, "config", "protocol.file.allow", "always")
	expectRefusal(t, dir, "HEAD^", "never fetches")
	if ran() {
		t.Fatal("git tried to fetch")
	}
}

func TestFilteredCheckoutIsNoChange(t *testing.T) {
	dir := newRepo(t, nil)
	run(t, dir, "config", "filter.x.clean", "tr a-z A-Z")
	write(t, dir, files{"a.txt": "lower\n"})
	past := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(filepath.Join(dir, "a.txt"), past, past))
	commit(t, dir, files{".gitattributes": "*.txt filter=x\n"})
	expectRefusal(t, dir, "working", "nothing to review")
}

func TestEditInTheSameInstantAsTheIndexShows(t *testing.T) {
	dir := newRepo(t, files{"a": "1\n"})
	info, err := os.Stat(filepath.Join(dir, "a"))
	must(t, err)
	write(t, dir, files{"a": "2\n"})
	for _, name := range []string{"a", ".git/index"} {
		must(t, os.Chtimes(filepath.Join(dir, name), info.ModTime(), info.ModTime()))
	}
	expect(t, dir, "working", "modified a -1 +2")
}
