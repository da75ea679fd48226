//go:build unix

package view

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var must = treetest.Must

// lay writes a tree, and makes a link of each text that starts with "-> ".
func lay(t *testing.T, dir string, tree files) string {
	for name, text := range tree {
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			must(t, os.Symlink(target, filepath.Join(dir, name)))
		} else {
			treetest.Write(t, dir, files{name: text})
		}
	}
	return dir
}

// expect checks files, links and, for an empty text, that nothing is there.
func expect(t *testing.T, dir string, want files) {
	t.Helper()
	for name, text := range want {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			data = []byte("-> " + target)
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); string(data) != text || text == "" && err == nil {
			t.Errorf("%s holds %q, want %q", name, data, text)
		}
	}
}

func expectNames(t *testing.T, got []string, want string) {
	t.Helper()
	if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %q, want %s", got, want)
	}
}

// project is a real folder and its copy, for which REAL and COPY stand in texts.
type project struct {
	Copy
	*policy.Plan
	top, copied string
}

func newProject(t *testing.T, tree files) *project {
	p := &project{top: policy.Resolve(t.TempDir())}
	root := filepath.Join(p.top, "real", "项目")
	p.Plan = &policy.Plan{Root: root, Base: root, Rules: []policy.Rule{{Path: root, Access: policy.View}}}
	p.copied = filepath.Join(p.top, "views", "one", "项目")
	must(t, errors.Join(os.MkdirAll(root, 0o755), os.Mkdir(filepath.Join(p.top, "views"), 0o755)))
	lay(t, root, p.fill(tree))
	return p
}

func (p *project) fill(tree files) files {
	filled := files{}
	for name, text := range tree {
		filled[name] = strings.NewReplacer("REAL", p.Root, "COPY", p.copied, "TOP", p.top).Replace(text)
	}
	return filled
}

func (p *project) update(ctx context.Context) error {
	return p.Update(ctx, p.Plan, filepath.Dir(p.copied))
}

func TestWhatLeadsIntoTheProjectLeadsIntoItsCopy(t *testing.T) {
	const yarn = `"packageLocation": `
	original, want := files{}, files{}
	for _, c := range [][3]string{
		{"inside", "-> dir/../a", "-> dir/../a"},
		{"absolute", "-> REAL/a", "-> COPY/a"},
		{"outside", "-> ../beside", "-> TOP/real/beside"},
		{"neighbour", "-> REAL-old/a", "-> REAL-old/a"},
		{"notes.pth", "REAL", "REAL"},
		{"sub/.git", "gitdir: REAL/.git/modules/sub\r\n", "gitdir: COPY/.git/modules/sub\n"},
		{"venv/pyvenv.cfg", "x", "x"},
		{"venv/bin/tool", "#!REAL/venv/bin/python\r\n", "#!COPY/venv/bin/python\r\n"},
		{"venv/bin/binary", "\x00 REAL", "\x00 REAL"},
		{"venv/lib/a.pth", "REAL\nREAL-old\n/mntREAL\n", "COPY\nREAL-old\n/mntREAL\n"},
		{"venv/lib/direct_url.json", `"file://REAL"`, `"file://COPY"`},
		{"build/CMakeCache.txt", "DIR=REAL", "DIR=COPY"},
		{"build/CMakeFiles/flags.make", "cc -IREAL/include", "cc -ICOPY/include"},
		{".pnp.cjs", yarn + `"../cache/a/" ` + yarn + `"./own/"`, yarn + `"../../../real/cache/a/" ` + yarn + `"./own/"`},
		{".pnp.data.json", yarn + `"./.yarn/__virtual__/v/2/cache/a/"`, yarn + `"./.yarn/__virtual__/v/4/real/cache/a/"`},
	} {
		original[c[0]], want[c[0]] = c[1], c[2]
	}
	p := newProject(t, original)
	must(t, p.update(t.Context()))
	expect(t, p.copied, p.fill(want))
	expect(t, p.Root, p.fill(original))
}

func TestACopyHoldsNothingThatThePlanKeepsBack(t *testing.T) {
	p := newProject(t, files{"state/keys": "canary", "config": "canary", ".git/objects/ab/cd": "x", "objects/a": "x", "../beside": "canary"})
	must(t, syscall.Mkfifo(filepath.Join(p.Root, "pipe"), 0o600))
	must(t, p.update(t.Context()))
	expect(t, p.copied, files{"config": "canary", "state/keys": "canary"})
	p.Rules = append(p.Rules, policy.Rule{Path: filepath.Join(p.Root, "state"), Access: policy.Hidden})
	p.Covers = map[string][]byte{filepath.Join(p.Root, "config"): []byte("cover")}
	must(t, p.update(t.Context()))
	expect(t, p.copied, p.fill(files{
		"state": "", "config": "cover", "../beside": "", "objects/a": "x", ".git/objects/ab": "", ".git/objects/info/alternates": "REAL/.git/objects\n",
	}))
	expectNames(t, p.Borrowed, filepath.Join(p.Root, ".git/objects"))
	if _, err := os.Lstat(filepath.Join(p.copied, "pipe")); err == nil {
		t.Error("the pipe was copied")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.update(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled update gave %v", err)
	}
}

func TestRelocateMovesVariablesAndEditableInstalls(t *testing.T) {
	const site = ".venv/lib/python3.13/site-packages/"
	p := newProject(t, files{
		".venv/pyvenv.cfg": "x", site + "a.pth": "REAL/src\r\n/elsewhere\r\nimport x\r\n",
		site + "__editable___b_finder.py": "MAPPING = {'b': 'REAL/lib/b'}\nOTHER = 'REAL/other/c'\n",
	})
	must(t, p.update(t.Context()))
	env := policy.Env(p.fill(files{"PATH": "REAL/bin:bin:REAL2/bin", "PYTHONPATH": "first", "GOPROXY": "https://p.example"}))
	p.Relocate(env)
	if want := p.fill(files{"PATH": "COPY/bin:bin:REAL2/bin", "PYTHONPATH": "first:COPY/lib:COPY/src", "GOPROXY": "https://p.example"}); !maps.Equal(env, want) {
		t.Errorf("got %q, want %q", env, want)
	}
}

func TestTouchedNamesEveryFileThatACommandChanged(t *testing.T) {
	p := newProject(t, files{"edited": "1", "gone/文件": "1", "was-file": "1", "build/old": "1"})
	must(t, p.update(t.Context()))
	for _, name := range []string{"gone", "was-file", "build/old"} {
		must(t, os.RemoveAll(filepath.Join(p.copied, name)))
	}
	lay(t, p.copied, files{"edited": "2", "was-file/new": "2", "build/new": "2", "link": "-> " + p.Root, "../above": "2"})
	expectNames(t, p.Touched(func(dir string) bool { return dir == "build" }), "edited gone/文件 link was-file was-file/new")
}

func TestAFileInAnUpperLayerHidesAllThatWasAtItsPath(t *testing.T) {
	root := lay(t, t.TempDir(), files{"dir/kept": "1", "gone/deep/a": "1", "was-file": "1"})
	upper := lay(t, t.TempDir(), files{"dir/new": "2", "gone": "2", "was-file/new": "2", "build/new": "2"})
	expectNames(t, TouchedInLayer(upper, root, func(dir string) bool { return dir == "build" }), "dir/new gone gone/deep/a was-file was-file/new")
}

func TestAStampVouchesOnlyOnceTheClockHasMovedOn(t *testing.T) {
	for _, c := range []struct {
		changed, age time.Duration
		vouches      bool
	}{
		{time.Hour + 1, tick - 1, false}, {time.Hour + 1, tick, true}, {time.Hour + 1, -time.Hour, false},
		{time.Hour, time.Second, false}, {time.Hour, 2 * time.Second, true}, // a file system that counts whole seconds
	} {
		s := stamp{inode: 1, changed: int64(c.changed)}
		if vouches := s.asOf(time.Unix(0, int64(c.changed+c.age))) == s; vouches != c.vouches {
			t.Errorf("%+v: got %t", c, vouches)
		}
	}
	if (stamp{}).holds(filepath.Join(t.TempDir(), "missing")) {
		t.Error("the zero stamp vouches for a missing file")
	}
}

func TestStageAndDiffering(t *testing.T) {
	dir := lay(t, t.TempDir(), files{"a.py": "1", "__pycache__/a.cpython-313.pyc": "1", "__pycache__/ab.cpython-313.pyc": "1", "was-file": "1", "gone": "1"})
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	changes := workspace.Changeset{
		{Path: "a.py", Deleted: true}, {Path: "empty"}, {Path: "gone", Deleted: true}, {Path: "never-there", Deleted: true}, {Path: "run.sh", New: []byte("2"), Mode: 0o777},
		{Path: "was-file", Deleted: true}, {Path: "was-file/新", New: []byte("2\r\n")},
	}
	must(t, Stage(root, changes))
	expect(t, dir, files{"a.py": "", "__pycache__/a.cpython-313.pyc": "", "__pycache__/ab.cpython-313.pyc": "1", "was-file/新": "2\r\n"})
	if info, err := root.Stat("run.sh"); err != nil || info.Mode() != 0o777 {
		t.Errorf("run.sh: %v, %v", info, err)
	}
	expectNames(t, Differing(root, changes), "")
	must(t, errors.Join(root.Rename("run.sh", "x"), root.Remove("empty")))
	lay(t, dir, files{"gone": "back", "run.sh": "-> x", "was-file/新": "3\r\n"})
	expectNames(t, Differing(root, changes), "empty gone run.sh was-file/新")
}

func TestFurnishLinksToolchainsAndWritesNothingThroughALink(t *testing.T) {
	user := lay(t, t.TempDir(), files{".nvm/.npmrc": "canary", ".cargo/bin/a": "1", "project/.env": "canary", ".ssh/id": "canary"})
	before := treetest.Read(t, user)
	plan := &policy.Plan{
		Home: user, Links: map[string]string{user + "/sdk": "/opt/sdk"},
		Rules: []policy.Rule{
			{Path: user + "/.nvm", Access: policy.Shown}, {Path: user + "/.cargo/bin", Access: policy.Shown},
			{Path: user + "/.agent", Access: policy.Writable}, {Path: user + "/project", Access: policy.View},
		},
		Covers: map[string][]byte{user + "/.gitconfig": []byte("cover"), user + "/.nvm/.npmrc": nil, user + "/project/.env": nil},
	}
	home := filepath.Join(t.TempDir(), "home")
	must(t, Furnish(plan, home))
	expect(t, home, files{
		".nvm": "-> " + user + "/.nvm", ".cargo/bin": "-> " + user + "/.cargo/bin", ".agent": "-> " + user + "/.agent", "sdk": "-> /opt/sdk",
		".gitconfig": "cover", "project": "", ".ssh": "",
	})
	if after := treetest.Read(t, user); !maps.Equal(after, before) {
		t.Errorf("the user's home became %q", after)
	}
}

func TestANewScratchSweepsOnlyTheDead(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := NewScratch()
	must(t, err)
	views := lay(t, filepath.Dir(live.Dir), files{"dead/closed/a": "1", filepath.Base(live.Dir) + "/tmp/a": "1"})
	must(t, os.Chmod(filepath.Join(views, "dead/closed"), 0))
	next, err := NewScratch()
	must(t, err)
	expect(t, views, files{"dead": "", filepath.Base(live.Dir) + "/tmp/a": "1"})
	live.Remove()
	next.Remove()
	must(t, os.Remove(views)) // It fails if anything is left.

	must(t, os.Symlink(t.TempDir(), views))
	if _, err := NewScratch(); err == nil {
		t.Error("a link was taken for the folder of views")
	}
}
