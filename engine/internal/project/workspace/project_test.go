package workspace

import (
	"context"
	"errors"
	"testing"
	"time"

	"triad/engine/internal/project/workspace/treetest"
)

// inner opens a folder of the fixture as a workspace of its own.
func (f fixture) inner(t *testing.T, dir string) *Workspace {
	w, err := Open(f.abs(dir), f.home)
	must(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func TestPackagesOfOneProjectShareItsLock(t *testing.T) {
	for _, marker := range []string{".git/HEAD", "package.json"} {
		f := newFixture(t, files{marker: "", "one/a": "", "two/a": ""})
		release, err := f.inner(t, "one").Share(t.Context())
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if err := f.inner(t, "two").Apply(ctx, f.patch(Changeset{{Path: "b"}}), nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with %s, the apply did not wait: %v", marker, err)
		}
		cancel()
		release()
	}
}

func TestFingerprintCoversTheProjectAndAWorkspaceThatItIgnores(t *testing.T) {
	f := newFixture(t, files{".git/HEAD": "", ".gitignore": "/own/\n*.log\n", "own/a": ""})
	own := f.inner(t, "own")
	for name, moves := range map[string]bool{"own/b": true, "sibling/b": true, "sibling/b.log": false} {
		before, err := own.Fingerprint(t.Context())
		must(t, err)
		f.write(files{name: ""})
		if after, err := own.Fingerprint(t.Context()); err != nil || (after != before) != moves {
			t.Errorf("%s: want moved %t: %v", name, moves, err)
		}
	}
}

func TestGitApplyTakesASubfoldersPatchThereAndAtTheTop(t *testing.T) {
	treetest.Need(t, "git")
	for _, from := range []string{"包 one", "."} {
		f := newFixture(t, files{"edited": "old\n", "包 one/edited": "old\n"})
		treetest.Git(t, f.Root, "init", "-q")
		f.write(files{"../patch": f.inner(t, "包 one").Patch(sample[:1])})
		treetest.Git(t, f.abs(from), "apply", f.abs("../patch"))
		expectText(t, f.tree()["edited"]+f.tree()["包 one/edited"], "old\nnew\n")
	}
}

func TestFingerprintCoversATrackedFileThatARuleIgnores(t *testing.T) {
	treetest.Need(t, "git")
	f := newFixture(t, files{".gitignore": "*.env\n/生成/\n", "app/a": "", "app/test.env": "", "生成/code": ""})
	treetest.Git(t, f.Root, "init", "-q")
	treetest.Git(t, f.Root, "add", "-f", ".")
	app := f.inner(t, "app")
	for name, moves := range map[string]bool{"app/test.env": true, "生成/code": true, "app/other.env": false, "生成/other": false} {
		before, err := app.Fingerprint(t.Context())
		must(t, err)
		f.write(files{name: "changed"})
		if after, err := app.Fingerprint(t.Context()); err != nil || (after != before) != moves {
			t.Errorf("%s: want moved %t: %v", name, moves, err)
		}
	}
}
