package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

func TestIsSecret(t *testing.T) {
	for _, name := range []string{".env", "api/.ENV.Local", "prod.env", ".env ", ".env::$DATA", ".envrc", ".mcp.json", ".cursor/mcp.json", "tls/server.KEY",
		"id_ed25519", ".ssh/anything", ".aws/credentials", "credentials.json", "config/secrets.yml", ".npmrc", "terraform.tfstate"} {
		if !IsSecret(name) {
			t.Errorf("%q is not secret", name)
		}
	}
	for _, name := range []string{".env.example", ".env.local.sample", "example.env", "secrets.go", "key.py", "credentials/store.go", "credentials.ts",
		"env.go", "environment.yml", "id_rsa.pub", "mcp.json", "config.json", ".env/lib/site.py", "vite-env.d.ts"} {
		if IsSecret(name) {
			t.Errorf("%q is secret", name)
		}
	}
}

func TestResolve(t *testing.T) {
	f := newFixture(t, files{"explicit/a": "", "flag/sub/a": "", "claude/a": "", "cursor/a": "", "a,b/a": "", "cwd/a": "", "me/code/a": "", ".git/a": ""})
	must(t, os.Symlink("explicit", f.abs("link")))
	t.Setenv("HOME", f.abs("me"))
	t.Chdir(f.abs("cwd"))
	for _, c := range []struct{ explicit, flag, claude, folders, want string }{
		{f.abs("link"), f.abs("flag"), f.abs("claude"), "", "explicit"},
		{"", f.abs("flag"), f.abs("claude"), "", "flag"},
		{"sub", f.abs("flag"), "", "", "flag/sub"},
		{" ~/code ", "", "", "", "me/code"},
		{"", "${workspaceFolder}", f.abs("claude"), f.abs("cursor"), "claude"},
		{"", "", f.abs("me"), f.abs("cursor") + "," + f.abs("flag"), "cursor"},
		{"", "", "", f.abs("a,b"), "a,b"},
		{"", "", "", "", "cwd"},
	} {
		t.Setenv("CLAUDE_PROJECT_DIR", c.claude)
		t.Setenv("WORKSPACE_FOLDER_PATHS", c.folders)
		got, err := Resolve(c.explicit, c.flag)
		must(t, err)
		expectText(t, got, f.abs(c.want))
	}
	expectFault(t, errOf(Resolve("/", "")), fault.Argument, "root or the home")
	expectFault(t, errOf(Resolve("~", "")), fault.Argument, "root or the home")
	expectFault(t, errOf(Resolve("a", "")), fault.Argument, "not a folder")
	expectFault(t, errOf(Resolve("", "nope")), fault.Argument, "--workspace")
	expectFault(t, errOf(Resolve(f.abs(".git"), "")), fault.Guard, "git's own")
	t.Chdir(f.abs("me"))
	expectFault(t, errOf(Resolve("", "")), fault.Argument, "pass `workspace`")
}

func TestClean(t *testing.T) {
	f := newFixture(t, files{"src/a.go": "", "src/A.go": "", ".env": "", ".git/config": "", "../outside": ""})
	for link, target := range (files{"inner": "src", "absolute": f.abs("src/a.go"), "out": "../outside", "up": "..", "env": ".env",
		"g": ".git", "dangling": "../new", "loop": "loop", ".env.local": "src/a.go"}) {
		must(t, os.Symlink(target, f.abs(link)))
	}
	for name, want := range (files{" ./src//a.go ": "src/a.go", f.abs("src/a.go"): "src/a.go", "inner/new/b.go": "src/new/b.go", "absolute": "src/a.go",
		"app/[id].tsx": "app/[id].tsx", "文档/a b.md": "文档/a b.md", ".github/ci.yml": ".github/ci.yml", "..a": "..a"}) {
		got, err := f.Clean(name)
		must(t, err)
		expectText(t, got, want)
	}
	for name, why := range (files{"../outside": "outside", "../outside/x": "outside", f.Root + "x/a": "outside", "out": "outside", "up/new": "outside",
		".env": "secret", ".Env": "secret", "env": "secret", ".env.local": "secret", ".git/config": ".git", "sub/.GIT/hooks/x": ".git", "g/config": ".git"}) {
		expectFault(t, errOf(f.Clean(name)), fault.Guard, why)
	}
	for name, why := range (files{"": "not a path", "a\x00": "not a path", "a\nb": "not a path", "\xff": "not a path", "src": "folder", ".": "folder", "new/": "folder",
		"src/a.go/x": "is a file", "dangling": "link to nothing", "loop": "links", strings.Repeat("x", 300): "too long"}) {
		expectFault(t, errOf(f.Clean(name)), fault.Argument, why)
	}
}

func TestListedNameFindsTheSpellingOnDisk(t *testing.T) {
	f := newFixture(t, files{"ReadMe.md": "", "Cafe\u0301": ""})
	expectText(t, listedName(f.Root, "caf\u00e9"), "Cafe\u0301")
	expectText(t, listedName(f.Root, "README.MD"), "ReadMe.md")
	expectText(t, listedName(f.Root, "other"), "other")
}

func TestHomeInsideTheWorkspaceIsOffLimits(t *testing.T) {
	f := newFixture(t, files{"a": "word", "state/config.yaml": "word"})
	w, err := Open(f.Root, f.abs("state"))
	must(t, err)
	defer w.Close()
	for _, name := range []string{"state/config.yaml", "STATE/new"} {
		expectFault(t, errOf(w.Clean(name)), fault.Guard, "triad's own home")
	}
	v := w.View(nil, anything)
	expectText(t, recorder(t, v)(v.Grep(t.Context(), "word", "", "", 0, 0)), "a:1:word\n")
	expectFault(t, errOf(v.Grep(t.Context(), "word", "state", "", 0, 0)), fault.Guard, "triad's own home")
	expectFault(t, errOf(Open(f.abs("state"), f.abs("state"))), fault.Guard, "triad's own home")
}

func TestCreateNewNeverOverwrites(t *testing.T) {
	f := newFixture(t, nil)
	must(t, f.CheckNew("out/a.md"))
	results := make(chan error)
	for range 4 {
		go func() { results <- errOf(f.CreateNew("out/a.md", []byte("text"))) }()
	}
	made := 0
	for range 4 {
		if err := <-results; err == nil {
			made++
		} else {
			expectFault(t, err, fault.Conflict, "already exists")
		}
	}
	if made != 1 {
		t.Fatalf("%d calls made the file", made)
	}
	expectFault(t, f.CheckNew(filepath.Join(f.Root, "out/a.md")), fault.Conflict, "already exists")
	expectFault(t, errOf(f.CreateNew("../a", nil)), fault.Guard, "outside")
	f.expectTree(files{"out/": "", "out/a.md": "text"})
}
