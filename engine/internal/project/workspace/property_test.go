package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"triad/engine/internal/project/workspace/treetest"
)

var (
	someName = rapid.SampledFrom([]string{"a.go", "dir/b c.txt", "文档/说明.md", `d/e/say "hi".txt`, "app/[id].tsx", "-x"}).
			Filter(treetest.CanBeNamed)
	someText = rapid.Custom(func(t *rapid.T) string {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", "  c ", "字", "--- a/x", "\\ No", "@@", "r\r"}), 0, 14).Draw(t, "lines")
		return rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark") + strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
	})
)

// drawWork lets an agent loose on a random workspace, and returns its changeset and the files that it believes it left.
func drawWork(t *rapid.T, dir string) (f fixture, cs Changeset, want files) {
	want = rapid.MapOf(someName, someText).Draw(t, "tree")
	f = fixtureIn(t, dir, want)
	t.Cleanup(func() { f.Close() })
	v := f.View(nil, anything)
	for range rapid.IntRange(1, 8).Draw(t, "steps") {
		name := someName.Draw(t, "name")
		var effect Effect
		switch text, _ := v.Text(name); rapid.IntRange(0, 3).Draw(t, "tool") {
		case 0:
			effect, _ = v.Delete(name)
		case 1:
			effect, _ = v.Write(name, someText.Draw(t, "text"))
		default:
			from := rapid.IntRange(0, len(text)).Draw(t, "from")
			effect, _ = v.Edit(name, text[from:rapid.IntRange(from, len(text)).Draw(t, "to")], someText.Draw(t, "new"))
		}
		recorder(t, v)(effect, nil)
		delete(want, name)
		if data, err := v.Bytes(name, MaxFileBytes); err == nil {
			want[name] = string(data)
		}
	}
	return f, v.Changeset(), want
}

func (f fixture) expectFiles(want files) {
	got := f.tree()
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
	if !maps.Equal(got, want) {
		f.t.Fatalf("\n got %q\nwant %q", got, want)
	}
}

func TestApplyGivesTheViewAndUndoGivesTheStart(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		f, cs, want := drawWork(t, outer.TempDir())
		start := f.tree()
		must(t, f.Apply(t.Context(), f.patch(cs), nil))
		f.expectFiles(want)
		if pending, clashes := f.Rebase(cs); len(clashes)+len(pending) > 0 {
			t.Fatalf("still pending: %v, %v", pending, clashes)
		}
		must(t, errOf(f.Undo(t.Context(), f.patch(cs), nil)))
		f.expectTree(start)
	})
}

func TestGitApplyOfTheDiffGivesTheView(outer *testing.T) {
	treetest.Need(outer, "git")
	rapid.Check(outer, func(t *rapid.T) {
		dir := outer.TempDir()
		f, cs, want := drawWork(t, dir)
		if len(cs) > 0 {
			treetest.Write(t, dir, files{"patch": cs.Diff()})
			treetest.Git(t, f.Root, "apply", filepath.Join(dir, "patch"))
		}
		f.expectFiles(want)
	})
}

func TestGitApplyTakesEmptyFilesAndModes(t *testing.T) {
	treetest.Need(t, "git")
	f := newFixture(t, files{"was empty": "", "emptied": "x", "../patch": Changeset{
		{Path: "emptied", Existed: true, Old: []byte("x")},
		{Path: "run.sh", New: []byte("x\n"), Mode: 0o755},
		{Path: "was empty", Existed: true, Deleted: true},
		{Path: "空 file"},
	}.Diff()})
	treetest.Git(t, f.Root, "apply", "../patch")
	f.expectTree(files{"emptied": "", "run.sh": "x\n", "空 file": ""})
	if info, err := os.Stat(f.abs("run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Fatal("run.sh is not executable")
	}
}
