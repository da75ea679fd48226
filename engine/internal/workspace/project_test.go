package workspace

import (
	"context"
	"errors"
	"testing"
	"time"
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
		if err := f.inner(t, "two").Apply(ctx, Changeset{{Path: "b"}}, f.record, nil); !errors.Is(err, context.DeadlineExceeded) {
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
