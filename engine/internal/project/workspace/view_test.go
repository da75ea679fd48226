package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"triad/engine/internal/fault"
)

func TestToolsChangeTheViewOnlyThroughRecord(t *testing.T) {
	f := newFixture(t, files{"a": "one\n", "b": "b\n"})
	v := f.View(nil, anything)
	do := recorder(t, v)
	must(t, errOf(v.Edit("a", "one", "lost")))
	do(v.Edit("a", "one", "two"))
	do(v.Delete("b"))
	do(v.Write("c", "c"))
	do(v.Write("d", "short-lived"))
	do(v.Delete("d"))
	expectText(t, do(v.Read("a", 0, 0)), "1\ttwo\n")
	if _, err := v.Text("b"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	first := v.Changeset()
	expectText(t, fmt.Sprint(first.Paths()), "[a b c]")
	f.expectTree(files{"a": "one\n", "b": "b\n"})

	v = f.View(first, anything)
	do = recorder(t, v)
	do(v.Edit("a", "two", "three"))
	do(v.Write("b", "b\n"))
	second := v.Changeset()
	expectText(t, fmt.Sprintf("%v %s %s", second.Paths(), second[0].Old, first[0].New), "[a c] one\n two\n")
	if first.Hash() == second.Hash() || second.Hash() != second.With(nil).Hash() {
		t.Fatal("the hash does not follow the changeset")
	}
}

func TestWritableLimitsEveryTool(t *testing.T) {
	f := newFixture(t, files{"app/[id].tsx": "x", "app/i.tsx": "x"})
	must(t, os.Symlink("app/[id].tsx", f.abs("link")))
	for _, may := range []Writable{{}, {Files: []string{"./app/[id].tsx"}}} {
		v := f.View(nil, may)
		for _, err := range []error{errOf(v.Edit("app/i.tsx", "x", "y")), errOf(v.Write("new", "y")), errOf(v.Delete("app/i.tsx"))} {
			if !errors.Is(err, ErrNotAllowed) {
				t.Fatal(err)
			}
		}
		if _, err := v.Write("link", "y"); (err == nil) != (len(may.Files) > 0) {
			t.Fatal(err)
		}
	}
	v := f.View(nil, anything)
	expectFault(t, errOf(v.Write(".env", "x")), fault.Guard, "secret")
	expectFault(t, errOf(v.Delete("link")), fault.Argument, "is a link")
	recorder(t, v)(v.Write("new/a", "x"))
	for _, name := range []string{"new", "new/a/b", "New/A"} {
		expectFault(t, errOf(v.Write(name, "x")), fault.Argument, "cannot stand beside new/a")
	}
}

func TestUsersEditAfterFirstReadEndsAsConflict(t *testing.T) {
	for name, change := range map[string]func(*View) (Effect, error){
		"edit":   func(v *View) (Effect, error) { return v.Edit("a", "one", "agent") },
		"write":  func(v *View) (Effect, error) { return v.Write("a", "agent\n") },
		"delete": func(v *View) (Effect, error) { return v.Delete("a") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"a": "one\n"})
			v := f.View(nil, anything)
			do := recorder(t, v)
			read, err := v.Read("a", 0, 0)
			do(read, err)
			f.write(files{"a": "one\nuser\n"})
			do(v.Read("a", 0, 0))
			do(change(v))
			expectFault(t, f.Apply(t.Context(), f.patch(v.Changeset()), nil), fault.Conflict, "a changed")

			replayed := f.View(nil, anything)
			replayed.Record(read)
			recorder(t, replayed)(replayed.Read("a", 0, 0))
			expectFault(t, errOf(change(replayed)), fault.Conflict, "someone changed a")
			f.expectTree(files{"a": "one\nuser\n"})
		})
	}
}

func TestFileCreatedAfterItWasSeenMissingIsAConflict(t *testing.T) {
	f := newFixture(t, nil)
	v := f.View(nil, anything)
	effect, err := v.See("a")
	expectFault(t, err, fault.NotFound, "does not exist")
	v.Record(effect)
	f.write(files{"a": "user"})
	recorder(t, v)(v.Write("a", "agent"))
	expectFault(t, f.Apply(t.Context(), f.patch(v.Changeset()), nil), fault.Conflict, "a changed")
}

func TestRewriteKeepsMarkAndEndings(t *testing.T) {
	for before, want := range (files{"\uFEFFa\r\nb\r\n": "\uFEFFa\r\nx\r\nb\r\n", "a\nb\n": "a\nx\nb\n", "a\r\nb\nc\n": "a\r\nx\nb\n"}) {
		for _, text := range []string{"a\nx\nb\n", "\uFEFFa\r\nx\r\nb\r\n"} {
			v := newFixture(t, files{"f": before}).View(nil, anything)
			do := recorder(t, v)
			do(v.Write("f", text))
			expectText(t, string(v.Changeset()[0].New), want)
			expectText(t, do(v.Read("f", 1, 1)), "1\ta\n[Lines 1-1 of 3. For more, read with offset 2.]\n")
		}
	}
}

func TestWhatIsNotTextIsRefusedByName(t *testing.T) {
	f := newFixture(t, files{"a.png": "\x89\x00", "gbk.txt": "\xc4\xe3", "wide.txt": "\xff\xfea\x00", "big.txt": ""})
	must(t, os.Truncate(f.abs("big.txt"), MaxFileBytes+1))
	v := f.View(nil, anything)
	for name, why := range (files{"a.png": "binary", "gbk.txt": "not UTF-8", "wide.txt": "UTF-16", "big.txt": "past the limit of 8 MiB"}) {
		for _, err := range []error{errOf(v.Text(name)), errOf(v.Edit(name, "a", "b")), errOf(v.Write(name, "b")), errOf(v.Grep(t.Context(), "a", name, "", 0, 0))} {
			expectFault(t, err, fault.KindOf(err), name+" is "+why)
		}
	}
	expectFault(t, errOf(v.Write("new", "a\x00")), fault.Argument, "NUL")
	expectFault(t, errOf(v.Write("new", strings.Repeat("x", MaxFileBytes+1))), fault.Limit, "8 MiB")
	expectFault(t, errOf(v.Bytes("a.png", 1)), fault.Limit, "a.png")
	data, err := v.Bytes("a.png", 2)
	must(t, err)
	expectText(t, string(data), "\x89\x00")
}

func TestReadPagesThroughALongFile(t *testing.T) {
	v := newFixture(t, files{"a": strings.Repeat(strings.Repeat("字", 30)+"\n", 1000), "long": strings.Repeat("字", 50_000)}).View(nil, Writable{})
	do := recorder(t, v)
	shown := 0
	for offset, more := 0, true; more; {
		page := do(v.Read("a", offset, 0))
		if len(page) > maxOutputBytes+200 {
			t.Fatalf("a page of %d bytes", len(page))
		}
		shown += strings.Count(page, "\t")
		var rest string
		if _, rest, more = strings.Cut(page, "with offset "); more {
			must(t, errOf(fmt.Sscanf(rest, "%d", &offset)))
		}
	}
	if long := do(v.Read("long", 0, 0)); shown != 1000 || len(long) > maxOutputBytes || !strings.Contains(long, "字 [Line cut") {
		t.Fatalf("%d lines shown; a long line took %d bytes", shown, len(long))
	}
	expectFault(t, errOf(v.Read("a", 1001, 0)), fault.Argument, "from 1 to 1000")
}

func TestViewIsSafeForConcurrentUse(t *testing.T) {
	v := newFixture(t, files{"a": "x"}).View(nil, anything)
	var agents sync.WaitGroup
	for i := range 8 {
		agents.Go(func() {
			written, _ := v.Write(fmt.Sprint("f", i), "x")
			v.Record(written)
			read, _ := v.Read("a", 0, 0)
			v.Record(read)
			_, _ = v.Grep(t.Context(), "x", "", "", 0, 0)
		})
	}
	agents.Wait()
	expectText(t, fmt.Sprint(v.Changeset().Paths()), "[f0 f1 f2 f3 f4 f5 f6 f7]")
}
