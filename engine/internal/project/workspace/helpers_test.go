package workspace

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var (
	must     = treetest.Must
	anything = Writable{Any: true}
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// fixture is a workspace with triad's home, and a record file, beside it.
type fixture struct {
	*Workspace
	t            treetest.T
	home, record string
}

func newFixture(t testing.TB, tree files) fixture {
	f := fixtureIn(t, t.TempDir(), tree)
	t.Cleanup(func() { f.Close() })
	return f
}

func fixtureIn(t treetest.T, dir string, tree files) fixture {
	root, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	must(t, os.MkdirAll(root, 0o755))
	treetest.Write(t, root, tree)
	w, err := Open(root, home)
	must(t, err)
	return fixture{w, t, home, filepath.Join(home, "runs", "1", "applied.json")}
}

func (f fixture) patch(cs Changeset) Patch { return Patch{Changes: cs, RecordFile: f.record} }

func (f fixture) write(tree files) { treetest.Write(f.t, f.Root, tree) }
func (f fixture) tree() files      { return treetest.Read(f.t, f.Root) }

func (f fixture) expectTree(want files) {
	f.t.Helper()
	if got := f.tree(); !maps.Equal(got, want) {
		f.t.Fatalf("workspace:\n got %q\nwant %q", got, want)
	}
}

// recorder returns a function that records a tool's effect as the agent does: by way of JSON.
func recorder(t treetest.T, v *View) func(Effect, error) string {
	return func(effect Effect, err error) string {
		t.Helper()
		must(t, err)
		data, err := json.Marshal(effect)
		must(t, err)
		var journaled Effect
		must(t, json.Unmarshal(data, &journaled))
		v.Record(journaled)
		return journaled.Text
	}
}

func errOf[T any](_ T, err error) error { return err }

func expectFault(t treetest.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v (%s), want %s with %q", err, fault.KindOf(err), kind, text)
	}
}

func expectText(t treetest.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
}
