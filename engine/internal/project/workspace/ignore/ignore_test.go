package ignore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

// A final slash marks a folder.
var cases = []struct{ rules, ignored, kept string }{
	{"", "", "a"},
	{"\uFEFF*.log\r\n!keep.log\r\n", "a.log d/a.log", "keep.log a.logs"},
	{"!a\na", "a", ""},
	{"构建/\n*.临时", "构建/ d/构建/ 文.临时", "d/e/构建 构建物/"},
	{"/a\nd/b", "a d/b", "d/a e/d/b"},
	{"d/**", "d/a d/e/", "d/"},
	{"d/**/", "d/e/", "d/a"},
	{"a**b", "ab axb", "a/b"},
	{"*.{js,ts}", "a.{js,ts}", "a.js"},
	{`\!a` + "\n" + `\[b]`, "!a [b]", "a b"},
	{"[a\nb\\\n!\n/\nc", "c", "[a a b"},
	{"*.py[cod]\n[^a-c]x", "a.pyc dx", "a.py bx"},
	{"*.[[:digit:]]\n[![:upper:]_]y\n[[:alpha:][:digit:]]z", "a.1 ay az 1z", "a.d] Ay _y _z"},
	{"a[[:punct:]]\nb[[:graph:]]", "a! a[ a_ a{ a~ b! bx", "a1 ax"},
	{"[[:nothing:]]\n" + `\[[:digit:]]`, "[d]", "n n] 1 [1"},
}

func eachPath(ignored, kept string, check func(path string, isDir, want bool)) {
	for want, paths := range map[bool]string{true: ignored, false: kept} {
		for path := range strings.FieldsSeq(paths) {
			path, isDir := strings.CutSuffix(path, "/")
			check(path, isDir, want)
		}
	}
}

func TestIgnores(t *testing.T) {
	for _, c := range cases {
		rules := Rules(nil).With("/项目[1]", c.rules)
		eachPath(c.ignored, c.kept, func(path string, isDir, want bool) {
			if rules.Ignores("/项目[1]/"+path, isDir) != want {
				t.Errorf("%q on %s: want %t", c.rules, path, want)
			}
		})
	}
}

func TestGitAgreesWithTheCases(t *testing.T) {
	treetest.Need(t, "git")
	repo, want := t.TempDir(), map[string]bool{}
	treetest.Git(t, repo, "init", "-q", "--template=")
	for i, c := range cases {
		dir := string(rune('a'+i)) + "/"
		treetest.Write(t, repo, files{dir + ".gitignore": c.rules})
		eachPath(c.ignored, c.kept, func(path string, isDir, ignored bool) {
			if !isDir {
				treetest.Write(t, repo, files{dir + path: ""})
				want[dir+path] = ignored
			}
		})
	}
	listed := "\x00" + treetest.Git(t, repo, "ls-files", "-z", "-o", "--exclude-standard")
	for path, ignored := range want {
		if strings.Contains(listed, "\x00"+path+"\x00") == ignored {
			t.Errorf("git disagrees on %s", path)
		}
	}
}

func TestSiblingFoldersDoNotShareRules(t *testing.T) {
	parent := Rules(nil).With("/", "x\ny\nz")
	first, second := parent.With("/a", "one"), parent.With("/b", "two")
	if !first.Ignores("/a/one", false) || first.Ignores("/a/two", false) || !second.Ignores("/b/x", false) {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestWhichRulesReachAFolder(t *testing.T) {
	top := t.TempDir()
	treetest.Write(t, top, files{
		".gitignore": "outer", "repo/.git/info/exclude": "excluded", "repo/.gitignore": "top\n/vendor/", "repo/a/.gitignore": "middle",
		"repo/nested/.git/HEAD": "", "repo/.git/worktrees/w/commondir": "../..\n", "worktree/.git": "gitdir: ../repo/.git/worktrees/w\r\n",
		"repo/.git/modules/m/info/exclude": "module", "repo/m/.git": "gitdir: " + filepath.Join(top, "repo/.git/modules/m"),
	})
	for dir, want := range (files{
		"repo": "excluded", "repo/a": "excluded top", "repo/a/b": "excluded top middle", "repo/vendor": "", "repo/nested": "",
		"worktree": "excluded", "repo/m": "module", "plain": "",
	}) {
		rules := Above(filepath.Join(top, dir))
		for name := range strings.FieldsSeq("outer excluded top middle module") {
			if got := rules.Ignores(filepath.ToSlash(filepath.Join(top, dir, name)), false); got != strings.Contains(want, name) {
				t.Errorf("%s in %s: ignored is %t", name, dir, got)
			}
		}
	}
}

func TestLoadTakesOnlyASmallRegularFile(t *testing.T) {
	dir := t.TempDir()
	treetest.Write(t, dir, files{"full": strings.Repeat("x", maxRulesBytes), "large": strings.Repeat("x", maxRulesBytes+1)})
	_ = os.Symlink("full", filepath.Join(dir, "link")) // Where links cannot be made, it is one more missing file.
	for name, want := range map[string]int{"full": maxRulesBytes, "large": 0, "link": 0, ".": 0, "missing": 0} {
		if got := len(Load(filepath.Join(dir, name))); got != want {
			t.Errorf("%s: %d bytes", name, got)
		}
	}
}
