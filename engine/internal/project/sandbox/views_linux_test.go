package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func keepingBox(t *testing.T) *box {
	b := newBox(t, "copy", "landlock")
	t.Setenv("TMPDIR", t.TempDir())
	b.Views = &Views{}
	t.Cleanup(b.Views.Close)
	return b
}

func TestKeptViewEqualsAFreshOne(t *testing.T) {
	b := keepingBox(t)
	victim := write(t.TempDir(), files{"precious": "1"})
	defer keepUnchanged(t, victim)()
	write(b.root, files{
		".git/HEAD": "x", ".git/objects/aa/b": "x", ".env": "KEY=canary", "still": "1", "a": "1", "b": "1", "c": "1", "out/built": "1", "dir/x": "1", "locked/x": "1",
		"relative": "-> a", "absolute": "-> " + b.root + "/a", "mine/x": "1",
	})
	time.Sleep(30 * time.Millisecond) // A file that was changed just now is always copied again.
	const describe = `find .. $HOME/left $TMPDIR -mindepth 1 -printf '%P %y %m %n\n' 2>/dev/null | sort; find . -type f ! -name .env ! -name alternates -printf '%P %T@ ' -exec cat {} \; -printf '\n' | sort; cat absolute .env`
	const identity = "stat -c '%i %z' still"
	first := b.passes(nil, identity)
	for _, mess := range []string{
		`cp -p out/built $TMPDIR/t; printf 2 > out/built; touch -r $TMPDIR/t out/built; chmod 600 b; ln c hard; touch new ../above $HOME/left .git/objects/new; echo X=1 > .env`,
		`rm -r dir b relative; ln -s ` + victim + ` dir; mkdir b; ln -s c relative; touch locked/new; chmod 0 locked`,
		`top=$(dirname $PWD); cd /; mv $top $top.old; ln -s ` + victim + ` $top`,
	} {
		b.run(files{"a": "2", "added/file": "2"}, mess)
		kept := b.passes(nil, describe)
		fresh := *b
		fresh.Views = nil
		if want := fresh.passes(nil, describe); kept != want {
			t.Errorf("after %s:\n%s\nwant\n%s", mess, kept, want)
		}
		if first != "" && b.passes(nil, identity) != first {
			t.Error("a file that nobody changed was copied again")
		}
		first = ""
	}

	before := must(os.Stat(b.root + "/c")).ModTime()
	check(os.RemoveAll(b.root + "/mine"))
	check(os.Remove(b.root + "/b"))
	write(b.root, files{"c": "3", "mine": "3", "b/now": "3"})
	check(os.Chtimes(b.root+"/c", before, before))
	if got := b.passes(nil, "cat c mine b/now"); got != "333" {
		t.Errorf("the user's edits were missed: %s", got)
	}
}

func TestKeptViewsSideBySide(t *testing.T) {
	b := keepingBox(t)
	write(b.root, files{"file": "0"})
	var group sync.WaitGroup
	for candidate := range 3 {
		group.Go(func() {
			for attempt := range 2 {
				name := fmt.Sprint("file", candidate, attempt)
				results, _, err := Run(t.Context(), b.Options, b.root, changeset(files{name: "x"}), []string{"sleep 0.05; echo *; touch left"})
				if err != nil || results[0].Output != "file "+name+"\n" {
					t.Error(results, err)
				}
			}
		})
	}
	group.Wait()
	b.Views.Close()
	b.passes(nil, "true")
	if left := must(filepath.Glob(os.TempDir() + "/triad-views-*/*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
