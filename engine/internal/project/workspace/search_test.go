package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

func TestGlobAndGrepSeeTheViewAndNothingHidden(t *testing.T) {
	f := newFixture(t, files{"a.go": "\uFEFFword\r\n", "src/b.go": "x\nword\n", "src/deleted.go": "word", "app/[id]/p.tsx": "Word", "bin": "word\x00",
		".env": "word", "src/KEY.PEM": "word", ".git/config": "word", ".gitignore": "/build/\n", "build/out.go": "word", "tmp/t.go": "word", "../outside/o.go": "word"})
	for link, target := range (files{"dir": "../outside", "o.go": "../outside/o.go", "env.go": ".env"}) {
		must(t, os.Symlink(target, f.abs(link)))
	}
	v := f.View(nil, anything)
	do := recorder(t, v)
	do(v.Delete("src/deleted.go"))
	do(v.Edit("src/b.go", "word", "word!"))
	do(v.Write("new/c.go", "word"))
	do(v.Edit(".gitignore", "/build/", "/build/\ntmp"))
	for pattern, want := range (files{"**": ".gitignore a.go app/[id]/p.tsx bin new/c.go src/b.go", "*.go": "a.go new/c.go src/b.go", "./*.go": "a.go", "src/": "src/b.go",
		"app/[id]/*": "app/[id]/p.tsx", f.Root + "/{src,new}/[bc].go": "new/c.go src/b.go"}) {
		expectText(t, strings.Join(strings.Fields(do(v.Glob(t.Context(), pattern))), " "), want)
	}
	for _, c := range [][4]string{
		{"^word!?$", "", "", "a.go:1:word\nnew/c.go:1:word\nsrc/b.go:2:word!\n"},
		{"(?i)word", ".", "!*.go", "app/[id]/p.tsx:1:Word\n"},
		{"word", "new", "", "new/c.go:1:word\n"},
		{"word", f.abs("src"), "*.go", "src/b.go:2:word!\n"},
		{"word", "build", "", "build/out.go:1:word\n"},
		{"word", "a.go", "", "a.go:1:word\n"},
	} {
		expectText(t, do(v.Grep(t.Context(), c[0], c[1], c[2], 0, 0)), c[3])
	}
	for _, where := range []string{".env", "env.go", ".git", "dir", ".."} {
		expectFault(t, errOf(v.Grep(t.Context(), "word", where, "", 0, 0)), fault.Guard, where)
	}
	expectFault(t, errOf(v.Grep(t.Context(), "word", "nope", "", 0, 0)), fault.NotFound, "nope")
	expectFault(t, errOf(v.Grep(t.Context(), "f(", "", "", 0, 0)), fault.Argument, "backslash")
	expectFault(t, errOf(v.Glob(t.Context(), "../*")), fault.Guard, "outside")
	expectFault(t, errOf(v.Glob(t.Context(), "[")), fault.Argument, "not a glob")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := v.Grep(ctx, "word", "", "", 0, 0); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestLongAnswersAreCutTheSameWayEachTime(t *testing.T) {
	tree := files{}
	for i := range 200 {
		tree[fmt.Sprintf("%0200d", i)] = strings.Repeat("字", 1000) + "needle\n"
	}
	v := newFixture(t, tree).View(nil, Writable{})
	do := recorder(t, v)
	found := do(v.Grep(t.Context(), "needle", "", "", 0, 0))
	expectText(t, do(v.Grep(t.Context(), "needle", "", "", 0, 0)), found)
	for _, text := range []string{found, do(v.Glob(t.Context(), "*"))} {
		if len(text) > maxOutputBytes+200 || !strings.Contains(text, "For the rest") || !strings.Contains(found, "字needle") {
			t.Fatalf("%d bytes, ending %q", len(text), text[len(text)-100:])
		}
	}
}

func TestIgnoreRulesAgreeWithGit(outer *testing.T) {
	treetest.Need(outer, "git")
	tree := files{}
	for _, dir := range []string{"", "a/", "a/b/", "b/", "b/a/"} {
		for _, name := range []string{"x.log", "y", "{y}", "#z", "s "} {
			tree["pkg/"+dir+name] = ""
		}
	}
	f := newFixture(outer, tree)
	treetest.Git(outer, f.Root, "init", "-q", "--template=")
	w, err := Open(f.abs("pkg"), f.home)
	must(outer, err)
	defer w.Close()
	rules := rapid.SliceOfN(rapid.SampledFrom([]string{"*.log", "!x.log", "a", "!a", "b/", "/b", "/y", "y/", "a/y", "pkg/a/*", "!pkg/a/b", "a/**", "**/b/y", "a/**/y",
		"!*/", "[xy]*", "[!x]", "{y}", "#z", `\#z`, "y  ", `s\ `, "y\r", "?", "*/y", ""}), 0, 4)
	rapid.Check(outer, func(t *rapid.T) {
		for _, name := range []string{".git/info/exclude", ".gitignore", "pkg/.gitignore", "pkg/a/.gitignore"} {
			f.write(files{name: strings.Join(rules.Draw(t, name), "\n") + "\n"})
		}
		want := strings.FieldsFunc(treetest.Git(t, w.Root, "ls-files", "-z", "-o", "--exclude-standard"), func(r rune) bool { return r == 0 })
		got, err := w.View(nil, Writable{}).list(t.Context(), ".", nil, func(string) bool { return true })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v\n got %q\nwant %q", err, got, want)
		}
	})
}

func TestFingerprintFollowsFilesThatAreNotIgnored(t *testing.T) {
	f := newFixture(t, files{"a": "1", ".gitignore": "*.log"})
	last := ""
	for i, step := range []struct {
		do      func()
		changes bool
	}{
		{func() {}, true},
		{func() { f.write(files{"x.log": "", ".git/index": ""}) }, false},
		{func() { f.write(files{"a": "22"}) }, true},
		{func() { f.write(files{"d/.env": ""}) }, true},
		{func() { must(t, os.Chmod(f.abs("a"), 0o400)) }, true},
		{func() { must(t, os.Rename(f.abs("a"), f.abs("b"))) }, true},
		{func() { must(t, os.Remove(f.abs("b"))) }, true},
	} {
		step.do()
		now, err := f.Fingerprint(t.Context())
		if err != nil || (now != last) != step.changes {
			t.Fatalf("step %d: %v", i, err)
		}
		last = now
	}
}

// BenchmarkLargeTree searches 15,000 files of 4 KB, turn about with ripgrep, and reports the ratio of the times.
func BenchmarkLargeTree(b *testing.B) {
	treetest.Need(b, "rg")
	tree := files{".gitignore": "*.log\n/build/\nnode_modules/\n", ".git/HEAD": ""}
	for i := range 15_000 {
		var text strings.Builder
		for n := range 40 {
			fmt.Fprintf(&text, "func handle%d_%d(request *Request) error {\n\treturn process(request.Context(), \"step %[2]d\")\n}\n\n", i, n)
		}
		tree[fmt.Sprintf("pkg%d/sub%d/file%d.go", i/500, i/20, i)] = text.String()
	}
	f := newFixture(b, tree)
	for _, pattern := range []string{"handle7777_3", `func handle7777_\d+\(`, "(?i)HANDLE7777_3", "TODO|FIXME|handle7777_3", `func \w+Server\b`, `[A-Z]{4}\d`, `request.*\d{3}"`} {
		b.Run("grep "+pattern, func(b *testing.B) {
			var ours, theirs float64
			for b.Loop() {
				start := b.Elapsed()
				must(b, errOf(f.View(nil, Writable{}).Grep(b.Context(), pattern, "", "", 0, 0)))
				middle := b.Elapsed()
				rg := exec.Command("rg", "--no-config", "--line-number", pattern, f.Root)
				if _, err := rg.Output(); err != nil && rg.ProcessState.ExitCode() != 1 {
					b.Fatal(err)
				}
				ours, theirs = ours+(middle-start).Seconds(), theirs+(b.Elapsed()-middle).Seconds()
			}
			b.ReportMetric(ours*1e9/float64(b.N), "ns/op")
			b.ReportMetric(ours/theirs, "x-ripgrep")
		})
	}
	b.Run("fingerprint", func(b *testing.B) {
		for b.Loop() {
			must(b, errOf(f.Fingerprint(b.Context())))
		}
	})
}
