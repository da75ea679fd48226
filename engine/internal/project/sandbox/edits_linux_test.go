package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace"
)

func (b *box) edit(changed files, command string) Edits {
	b.Helper()
	defer keepUnchanged(b, b.root)()
	ws := must(workspace.Open(b.root, b.TempDir()))
	defer ws.Close()
	edits, results, err := Edit(b.Context(), b.Options, ws, changeset(changed), []string{command}, func(path string) bool { return !strings.HasPrefix(path, "other") })
	if err != nil || results[0].Exit != 0 || results[0].Altered != nil {
		b.Fatal(results, err)
	}
	return edits
}

func TestEditFindsWhatCommandsWrote(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		outside := write(t.TempDir(), files{"key": "canary"})
		repo := write(b.root, files{".git/HEAD": "x", ".gitignore": "*.log\nbuild/\n", "beside": "1"})
		b.root = write(filepath.Join(repo, "app"), files{
			"same": "1", "sly": "1", "staged": "1", "undone": "1", "removed": "1", "gone/deep/a": "1", "remade/a": "1", "remade/b": "1", "linked/key": "1",
			"other": "1", "build/old": "1", ".env": "KEY=canary", ".envrc.d/note": "1", "id_rsa": "canary",
		})
		edits := b.edit(files{"staged": "2", "undone": "2", "fresh": "2", "kept": "2", "removed": ""}, `set -e
			touch same; cp -p sly $TMPDIR/t; printf 2 > sly; touch -r $TMPDIR/t sly; printf 3 > staged; printf 1 > undone; rm fresh
			rm -r gone remade linked; mkdir remade; printf 1 > remade/b; printf x > new.sh; chmod +x new.sh
			ln -s `+outside+` linked; ln -s `+outside+`/key link; mkfifo pipe; printf '\0' > binary; echo 2 > other; echo X=1 > .env
			mkdir __pycache__ tool; echo '*' > tool/.gitignore; touch __pycache__/a tool/a run.log build/new build/old; echo 2 > ../beside`)
		var got []string
		for _, e := range edits.Changes {
			got = append(got, fmt.Sprintf("%s %s>%s %t %t %o", e.Path, e.Old, e.New, e.Existed, e.Deleted, e.Mode))
		}
		want := []string{
			"fresh 2> true true 644", "gone/deep/a 1> true true 644", "linked/key 1> true true 644", "new.sh >x false false 755", "remade/a 1> true true 644",
			"sly 1>2 true false 644", "staged 2>3 true false 644", "undone 2>1 true false 644",
		}
		if dropped := strings.Join(edits.Dropped, " "); !slices.Equal(got, want) || dropped != ".env binary link linked other pipe" {
			t.Errorf("got %q, and dropped %s", got, dropped)
		}
		if edits := b.edit(nil, "true"); edits.Changes != nil || edits.Dropped != nil {
			t.Errorf("nothing was written, but got %+v", edits)
		}
	})
}

func TestADeletionIsDroppedOnlyAsHalfOfAMove(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, files{".gitignore": "build/\n", "README.md": "1", "moved": "2", "edited": "3"})
	edits := b.edit(nil, `set -e; mkdir build .cache; touch .cache/CACHEDIR.TAG; echo a tool wrote this > .cache/README.md
		rm README.md; mv moved build/renamed; mv edited build; echo more >> build/edited`)
	kept := edits.Changes.Paths()
	if !slices.Equal(kept, []string{"README.md"}) || !slices.Equal(edits.Dropped, []string{"edited", "moved"}) {
		t.Errorf("want only README.md deleted, got %q, and dropped %q", kept, edits.Dropped)
	}
}

func TestEditIsBounded(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	edits := b.edit(nil, "seq -f f%g 2150 | xargs touch; yes | head -c 9000000 > big; true")
	if len(edits.Changes) != workspace.MaxFiles || len(edits.Dropped) != maxDropped || edits.DroppedCount != 151 || edits.Dropped[0] != "big" {
		t.Errorf("%d changes, %d of %d dropped", len(edits.Changes), len(edits.Dropped), edits.DroppedCount)
	}
}
