//go:build unix

package policy

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var must = treetest.Must

// machine is a folder with a home, a temporary folder and a project in it, which the environment names.
type machine struct {
	*testing.T
	Request
	top string
}

// newMachine makes a link of each text that starts with "-> ". TOP in a text stands for the machine's folder.
func newMachine(t *testing.T, tree files) *machine {
	m := &machine{T: t, top: Resolve(t.TempDir())}
	m.Request = Request{Root: m.at("home/project"), TriadHome: m.at("home/.triad"), Views: m.at("tmp/views")}
	treetest.Write(t, m.top, files{"home/project/main.go": "x", "home/.triad/keys": "x", "tmp/views/other/file": "x"})
	for name, text := range tree {
		text = strings.ReplaceAll(text, "TOP", m.top)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.MkdirAll(filepath.Dir(m.at(name)), 0o755))
			must(t, os.Symlink(target, m.at(name)))
		} else {
			treetest.Write(t, m.top, files{name: text})
		}
	}
	for name := range strings.FieldsSeq(passedVariables + " GOENV CARGO_HOME XDG_CACHE_HOME XDG_CONFIG_HOME") {
		if name != "PATH" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", m.at("home"))
	t.Setenv("TMPDIR", m.at("tmp"))
	return m
}

func (m *machine) at(name string) string { return filepath.Join(m.top, name) }

func (m *machine) plan() *Plan {
	m.Helper()
	p, err := New(m.Request)
	must(m, err)
	p.CoverSecrets()
	return p
}

func (m *machine) expectAccess(want map[string]Access) {
	m.Helper()
	p := m.plan()
	for name, access := range want {
		if got := p.AccessTo(m.at(name)); got != access {
			m.Errorf("%s: access %d, want %d", name, got, access)
		}
	}
}

// expectBelowTop compares those of the paths that lie on the machine.
func (m *machine) expectBelowTop(paths []string, want string) {
	m.Helper()
	var got []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if name, ok := strings.CutPrefix(path, m.top+"/"); ok {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, strings.Fields(want)) {
		m.Errorf("got %q, want %s", got, want)
	}
}

func TestWithin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a", "/a/b"}: true, {"/", "/a"}: true, {"/项目", "/项目/a"}: true,
		{"/a", "/ab"}: false, {"/a/b", "/a"}: false, {"/项目", "/项目二"}: false, {"", "/a"}: false, {"", ""}: false,
	} {
		if Within(pair[0], pair[1]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}

func TestExpandPath(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for path, want := range (files{"~": "/home/me", " ~/数据\r\n": "/home/me/数据", "~other": "/w/~other", "../x": "/x", "/a/../b/": "/b", "": "/w"}) {
		if got := ExpandPath(path, "/w"); got != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}

func TestAWorkspaceThatWouldLayKeysOpenIsRefused(t *testing.T) {
	m := newMachine(t, files{"alias": "-> home"})
	for root, want := range (files{
		"home": "whole home", ".": "whole home", "alias": "whole home", "home/.triad": "whole home",
		"tmp": "set TMPDIR", "missing": "not a folder", "home/project/main.go": "not a folder",
	}) {
		m.Root = m.at(root)
		if _, err := New(m.Request); fault.KindOf(err) != fault.Sandbox || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", root, err, want)
		}
	}
}

func TestNoVariableShowsAHomeOrTheTemporaryFolder(t *testing.T) {
	m := newMachine(t, files{"home/diary": "x", "alias": "-> home", "jdk/release": "x"})
	for name, dir := range (files{"GOROOT": "home", "NVM_DIR": "alias", "PYENV_ROOT": ".", "VOLTA_HOME": "tmp", "RUSTUP_HOME": "home/.triad", "JAVA_HOME": "jdk"}) {
		t.Setenv(name, m.at(dir))
	}
	m.expectAccess(map[string]Access{"home/diary": Hidden, "home/.triad/keys": Hidden, "tmp/any": Hidden, "jdk/release": Shown, "home/project/new": View})
}

func TestOnlyAnOverlayLendsACacheThatMustBeWritable(t *testing.T) {
	m := newMachine(t, files{"home/.gradle/caches/a": "x", "home/.gradle/gradle.properties": "x", "home/go/pkg/mod/cache/vcs/a": "x"})
	for inPlace, cache := range map[bool]Access{false: Hidden, true: Shown} {
		m.InPlace = inPlace
		m.expectAccess(map[string]Access{
			"home/.gradle/caches/a": cache, "home/.gradle/gradle.properties": Hidden, "home/go/pkg/mod/cache": Shown, "home/go/pkg/mod/cache/vcs/a": Hidden,
		})
	}
}

func TestReadPathsTakePatternsButNeverShowTriadsHome(t *testing.T) {
	m := newMachine(t, files{"home/数据/a.csv": "x", "home/数据/b.txt": "x", "home/[id]/a": "x", "home/i/a": "x", "home/keys": "-> .triad/keys"})
	m.ReadPaths = []string{"~/数据/*.csv", "../[id]", "~/keys", "~/.triad", "~/missing"}
	m.expectAccess(map[string]Access{"home/数据/a.csv": Shown, "home/数据/b.txt": Hidden, "home/[id]/a": Shown, "home/i/a": Hidden, "home/.triad/keys": Hidden})
	m.ReadPaths = []string{"~"}
	m.expectAccess(map[string]Access{"home/i/a": Shown, "home/.triad/keys": Hidden, "home/project": View})
	m.expectBelowTop(m.plan().HolesIn(m.at("home")), "home/.gitconfig home/.triad home/project")
}

func TestWhichFilesAreMasked(t *testing.T) {
	m := newMachine(t, files{
		"home/project/配置/.env": "x", "home/project/empty/.env": "", "home/project/named/.env": "x",
		"home/project/venv/pyvenv.cfg": "x", "home/project/venv/.env": "x", "home/project/venv/lib/a.pem": "x",
		"home/project/.env": "-> ../lent/plain", "home/project/id_rsa": "-> ../hidden", "home/project/a.key": "-> missing", "home/hidden": "x",
		"home/lent/plain": "x", "home/lent/.npmrc": "x", "home/lent/deep/.npmrc": "x",
	})
	m.ReadPaths = []string{"~/lent", "named/.env"}
	m.expectBelowTop(m.plan().Masked(), "home/lent/.npmrc home/lent/plain home/project/venv/.env home/project/配置/.env")
}

func TestAWorktreeShowsItsRepositoryAndNoOtherFolder(t *testing.T) {
	for gitDir, want := range map[string]Access{"../main/.git/worktrees/w": Shown, "TOP/home/main/.git": Shown, "../main": Hidden, "TOP/home": Hidden} {
		m := newMachine(t, files{
			"home/project/.git": "gitdir: " + gitDir + "\r\n", "home/main/source": "x", "home/main/.git/HEAD": "x", "home/main/.git/objects/a": "x",
			"home/main/.git/worktrees/w/commondir": "../..\n", "home/main/.git/config": "url = https://me:canary@git.example\n",
		})
		m.expectAccess(map[string]Access{"home/main/.git/HEAD": want, "home/main/source": Hidden})
		if cover := m.plan().Covers[m.at("home/main/.git/config")]; want == Shown && string(cover) != "url = https://git.example\n" {
			t.Errorf("%s: the config reads %q", gitDir, cover)
		}
	}
}

func TestATokenGivenToGitPullIsCoveredInEveryLog(t *testing.T) {
	treetest.Need(t, "git")
	m := newMachine(t, files{"origin/a": "x"})
	const address = "https://me:canary@git.example/x"
	for _, dir := range []string{m.Root, m.at("origin")} {
		treetest.Git(t, dir, "init", "-q", "--template=")
		treetest.Git(t, dir, "commit", "-q", "--allow-empty", "-m", dir)
	}
	treetest.Git(t, m.Root, "-c", "protocol.https.allow=never", "-c", "url."+m.at("origin")+".insteadOf="+address,
		"pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", address, "main:refs/remotes/origin/main")
	p, holders := m.plan(), 0
	for name, text := range treetest.Read(t, m.Root) {
		if !strings.Contains(text, "canary") {
			continue
		}
		holders++
		if cover, covered := p.Covers[filepath.Join(m.Root, name)]; !covered || strings.Contains(string(cover), "canary") {
			t.Errorf("%s shows the token", name)
		}
	}
	if holders == 0 {
		t.Skip("this git keeps the token out of its logs")
	}
}

func TestWithoutCredentials(t *testing.T) {
	for text, want := range (files{
		"": "",
		"[core]\n\tbare = false\n\turl = git@git.example:me/x\n": "[core]\n\tbare = false\n\turl = git@git.example:me/x\n",
		"https://a.example/@scope,HTTP://me:p@ss@b.example":      "https://a.example/@scope,HTTP://b.example",
		"[http] extraHeader = canary\njobs = 1":                  "[http]\njobs = 1",
		"a = 1\r\nPassword=canary\r\nb = 2\r\n":                  "a = 1\r\n\nb = 2\r\n",
		"helper = one \\\r\n canary \\\n canary\nb = 2":          "\nb = 2",
		"registries.mine.token = 'canary'":                       "",
		`registries."my own".token = "canary"`:                   "",
		`  "-Cpasses=one", "-Cpasses=two",`:                      `  "-Cpasses=one", "-Cpasses=two",`,
		`"token" = "canary"`:                                     "",
		`mine = { token = "can\"ary", index = "i" }`:             `mine = { token = "", index = "i" }`,
		`mine = {index = "i", "secret-key"='canary'}`:            `mine = {index = "i", "secret-key"=""}`,
		`mine = { index = "https://keys.example", jobs = 1 }`:    `mine = { index = "https://keys.example", jobs = 1 }`,
	}) {
		if got := withoutCredentials(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestMavenKeepsOnlyWhereArtifactsCameFrom(t *testing.T) {
	const mirror = `<mirrors><mirror><id>NAME</id><url> https://me:canary@m.example/r?key=canary </url></mirror></mirrors>`
	const rest = `<localRepository>${user.home}/jars</localRepository><servers><server><password>canary</password></server></servers></settings>`
	for head, name := range (files{"\ufeff": "镜像", `<?xml version="1.0" encoding="GBK"?>`: "\xbe\xb5\xcf\xf1"}) {
		m := newMachine(t, files{"home/jars/a": "x", "home/.m2/settings.xml": head + "<settings>" + strings.Replace(mirror, "NAME", name, 1) + rest})
		m.expectAccess(map[string]Access{"home/jars/a": Shown, "home/.m2/settings.xml": Hidden})
		cover := string(m.plan().Covers[m.at("home/.m2/settings.xml")])
		if strings.Contains(cover, "canary") || !strings.Contains(cover, "<id>镜像</id><url>https://m.example/r</url>") {
			t.Errorf("after %q: %s", head, cover)
		}
	}
}

func TestEnvIsBuiltFromTheAllowList(t *testing.T) {
	m := newMachine(t, files{"go.env": "GOFLAGS=-tags=file\r\nGOPRIVATE=corp.example\r\nGOAUTH=canary\r\n"})
	for name, value := range (files{"GOENV": m.at("go.env"), "GOFLAGS": "-tags=shell", "GOPROXY": "https://me:canary@p.example", "VENDOR_API_KEY": "canary"}) {
		t.Setenv(name, value)
	}
	p := m.plan()
	for offline, proxy := range map[bool]string{true: "off", false: "https://p.example"} {
		env := p.Env(offline)
		if env["GOPROXY"] != proxy || env["GOFLAGS"] != "-tags=shell" || env["GOPRIVATE"] != "corp.example" || strings.Contains(strings.Join(env.List(), " "), "canary") {
			t.Errorf("offline %t: %q", offline, env.List())
		}
	}
	env := Env{"B": "old"}
	env.Add([]string{"B=", " A = x", "=nameless", ""})
	if want := (Env{"A": " x", "B": ""}); !maps.Equal(env, want) {
		t.Errorf("got %q", env)
	}
}

func TestALoginIsWritableButNotItsSettings(t *testing.T) {
	m := newMachine(t, files{
		"home/.agent/credentials.json": "x", "home/.agent/config.toml": "x", "home/.agent/sessions/a": "x", "home/.agent/oauth/a": "x",
		"home/.agent/auth.json": "-> ../vault/auth.json", "home/vault/auth.json": "x", "home/.agent/token": "-> ../.triad/keys",
		"home/.agent/inner": "-> ../documents", "home/documents/a": "x",
	})
	logins := []string{m.at("home/.agent"), m.at("home/.agent/inner"), m.at("home/missing")}
	for _, c := range []struct {
		program          Program
		sessions, linked Access
	}{
		{Program{Login: logins}, Writable, Hidden},
		{Program{Login: logins, FollowLinks: true}, Writable, Writable},
		{Program{Login: logins, LoginOnTop: true}, Shown, Hidden},
	} {
		m.Program = &c.program
		m.expectAccess(map[string]Access{
			"home/.agent/credentials.json": Writable, "home/.agent/oauth/a": Writable, "home/.agent/config.toml": Shown,
			"home/.agent/sessions/a": c.sessions, "home/vault/auth.json": c.linked, "home/.triad/keys": Hidden, "home/documents/a": Hidden,
		})
		m.expectBelowTop(m.plan().Masked(), "")
	}
}

func TestAWorkspaceInsideALoginNeedsAnOverlay(t *testing.T) {
	m := newMachine(t, files{"home/.agent/worktrees/w/a": "x"})
	m.Root = m.at("home/.agent/worktrees/w")
	for _, c := range []struct{ inPlace, onTop, allowed bool }{{true, true, true}, {true, false, false}, {false, true, false}} {
		m.InPlace, m.Program = c.inPlace, &Program{Login: []string{m.at("home/.agent")}, LoginOnTop: c.onTop}
		if p, err := New(m.Request); (err == nil) != c.allowed || c.allowed && p.AccessTo(m.Root) != View {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
