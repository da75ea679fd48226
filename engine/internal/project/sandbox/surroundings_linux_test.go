package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace"
)

func TestWorktreeFindsThePackagesAboveIt(t *testing.T) {
	need(t, "node")
	onAll(t, func(t *testing.T, b *box) {
		linked := write(t.TempDir(), files{"package.json": "{}", "index.js": "console.log('linked')", "deep/.env": "canary"})
		top := write(b.root, files{
			".git/HEAD": "x", "notes.txt": "canary", "node_modules/dep/index.js": "console.log('above')",
			"node_modules/@my/lib": "-> " + linked, ".claude/worktrees/a/.git": "gitdir: nowhere",
		})
		defer keepUnchanged(t, top)()
		b.root = filepath.Join(top, ".claude/worktrees/a")
		got := b.passes(nil, `node -e "require('dep'); require('@my/lib')"`, "touch ../../../node_modules/dep/new || true")
		if !strings.HasPrefix(got, "above\nlinked\n") {
			t.Errorf("want both packages loaded, got %q", got)
		}
		if leaked := b.run(nil, "cat ../../../notes.txt "+linked+"/deep/.env")[0]; b.Mode != "off" && strings.Contains(leaked.Output, "canary") {
			t.Errorf("want the rest hidden, got %q", leaked.Output)
		}
	})
}

func TestGoFindsTheModulesBesideIt(t *testing.T) {
	need(t, "go")
	onBoth(t, func(t *testing.T, b *box) {
		top := write(b.root, files{
			"go.work": "go 1.22\nuse (\n\t./app\n\tlib // a comment\n)\n", "app/.git/HEAD": "x", "diary/day": "canary",
			"app/go.mod": "module app\ngo 1.22\n", "app/a.go": "package app\nimport _ \"lib\"\n",
			"lib/go.mod": "module lib\ngo 1.22\nrequire far v0.0.0\nreplace far => ../far\n", "lib/deep/.env": "canary",
			"lib/l.go": "package lib\nimport _ \"far\"\n", "far/go.mod": "module far\n", "far/f.go": "package far\n",
		})
		b.root = filepath.Join(top, "app")
		if got := b.passes(nil, "go list -deps .", "! grep -rs canary .. "+top); got != "far\nlib\napp\n" {
			t.Errorf("want the three modules and no secret, got %q", got)
		}
	})
}

func TestCargoFindsTheWorkspaceAboveIt(t *testing.T) {
	need(t, "cargo")
	onBoth(t, func(t *testing.T, b *box) {
		top := write(b.root, files{
			"Cargo.toml":     "[package]\nname='top'\n[workspace]\nmembers=['app', 'crates/*']\npackage.version='1.2.3'\n",
			"app/Cargo.toml": "[package]\nname='app'\nversion.workspace=true\n", "app/src/lib.rs": "", "app/.git/HEAD": "x",
			"crates/b/Cargo.toml": "[package]\nname='b'\n", "crates/b/src/lib.rs": "", "crates/b/src/.env": "canary",
			"src/lib.rs": "", "diary/day": "canary",
		})
		defer keepUnchanged(t, top)()
		b.root = filepath.Join(top, "app")
		if got := b.passes(nil, "cargo tree", "! grep -rs canary .. "+top); !strings.Contains(got, "app v1.2.3") {
			t.Errorf("want the workspace's version, got %q", got)
		}
	})
}

func TestPytestFindsTheSettingsAboveIt(t *testing.T) {
	need(t, "pytest")
	onBoth(t, func(t *testing.T, b *box) {
		top := write(b.root, files{
			"pytest.ini": "[pytest]\r\npythonpath =\r\n  lib\r\n", "lib/dep.py": "", "lib/deep/.env": "canary",
			"conftest.py": "import pytest, helpers\n@pytest.fixture\ndef n(): pass\n", "helpers/__init__.py": "",
			"app/.git/HEAD": "x", "app/test_a.py": "import dep\ndef test_a(n): pass\n",
			"diary/day": "canary", ".env": "canary", "linked.py": "-> .env",
		})
		defer keepUnchanged(t, top)()
		b.root = filepath.Join(top, "app")
		b.passes(nil, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q", "! grep -Rs canary .. "+top)
	})
}

// The commands stand in for the two tools, which are too large to install: each does what its tool does at its start.
func TestGradleAndNxCanStartUnderLandlock(t *testing.T) {
	b := newBox(t, "copy", "landlock")
	gradle := `mkdir -p "${GRADLE_USER_HOME:?}/native" && test "$GRADLE_USER_HOME" -ef ~/.gradle`
	nx := `test "$NX_ISOLATE_PLUGINS" = false || ` + b.helper("unix", "$TMPDIR/plugin.sock")
	b.passes(nil, gradle, nx)
	b.Env = []string{"NX_ISOLATE_PLUGINS=true"}
	b.hinted(nx, "Unix socket")
}

func TestACopyHasAShortTemporaryFolder(t *testing.T) {
	b := newBox(t, "off", "off")
	t.Setenv("TMPDIR", t.TempDir())
	const asPytest = "$TMPDIR/pytest-of-someone/pytest-0/test_that_has_a_rather_long_nam0"
	temp := b.passes(nil, "mkdir -p "+asPytest, b.helper("unix", asPytest+"/service.sock"), "printf %s $TMPDIR")
	if _, err := os.Lstat(temp); err == nil {
		t.Errorf("%s is left behind", temp)
	}
}

func TestShellSeesOnlyWhatItMay(t *testing.T) {
	need(t, "git")
	onBoth(t, func(t *testing.T, b *box) {
		lent := write(t.TempDir(), files{"data": "canary"})
		repo := write(b.root, files{"app/code": "old\n", "app/gone": "x", "app/.gitignore": "*.tfvars\nprivate/\n"})
		const git = "git -c user.name=a -c user.email=a@b.test -c commit.gpgsign=false "
		b.outside("git init -q; git add .; " + git + "commit -qm first; echo canary > app/stashed.tfvars; " + git + "stash -qa")
		write(repo, files{"app/a.tfvars": "canary", "app/private/b": "canary", "draft": "canary", ".git/git-crypt/keys/default": "canary"})
		defer keepUnchanged(t, repo)()
		address, reached := listen(t, "tcp", "127.0.0.1:0")
		b.Ports, b.ReadPaths, b.Env = []int{portOf(address)}, []string{lent}, []string{"REGION=canary"}
		task := Task{
			Workspace: must(workspace.Open(repo+"/app", t.TempDir())), Hidden: []string{"a.tfvars", "private"},
			Allow: func(string) bool { return true },
		}
		command := fmt.Sprintf(`git log --all --format=%%s; { grep -r canary .. %s %s; env; git cat-file --batch-all-objects --batch
			echo > /dev/tcp/127.0.0.1/%d; } 2>&1 | grep -a canary; echo new > code; rm gone .gitignore; echo x > a.tfvars`, repo, lent, b.Ports[0])
		edits, result, err := Shell(t.Context(), b.Options, task, command)
		if err != nil || result.Output != "first\n" || reached() {
			t.Errorf("want the commit and nothing else, got %q, %v", result.Output, err)
		}
		if got := fmt.Sprint(edits.Changes.Paths()); got != "[.gitignore code gone]" {
			t.Errorf("want the edits to .gitignore, code and gone, got %s", got)
		}
		b.Network = true
		if _, _, err := Shell(t.Context(), b.Options, task, "true"); err == nil {
			t.Error("want no shell while the network is open")
		}
	})
}

func TestCommandsStartInTheProjectsFolder(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		b.Folder = write(b.root, files{"top": "top ", "package/code": "old"})
		b.root += "/package"
		if got := b.passes(files{"code": "new"}, "cat top package/code"); got != "top new" {
			t.Errorf("want top new, got %q", got)
		}
	})
}
