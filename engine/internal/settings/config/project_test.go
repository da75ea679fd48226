package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

func TestTheNearestProjectAppliesAlsoInWorktrees(t *testing.T) {
	home := realPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	in := func(path string) string { return filepath.Join(home, path) }
	for _, dir := range []string{"商店/web/src", "商店2", "download"} {
		must(0, os.MkdirAll(in(dir), 0o700))
	}
	must(0, os.WriteFile(in("商店/web/src/a.js"), nil, 0o600))
	for _, command := range []string{"init -q", "add .", "commit -qm a", "worktree add -q ../beside", "worktree add -q .trees/inside"} {
		git := exec.Command("git", append([]string{"-C", in("商店"), "-c", "user.name=a", "-c", "user.email=a@b"}, strings.Fields(command)...)...)
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
	// A folder that only claims to be a worktree gets nothing.
	must(0, os.WriteFile(in("download/.git"), must(os.ReadFile(in("beside/.git"))), 0o600))
	cases := map[string][2]string{
		"商店": {"~/商店/", "商店"}, "商店/web/src": {"~/商店/web", "商店/web"}, "商店2": {}, "download": {},
		"beside": {"~/商店/", "beside"}, "beside/web/src": {"~/商店/web", "beside/web"},
		"商店/.trees/inside": {"~/商店/", "商店/.trees/inside"},
	}
	if os.Symlink(in("商店/web"), in("link")) == nil {
		cases["link/src"] = [2]string{"~/商店/web", "商店/web"}
	}
	c := must(newStore(t, "projects: [{path: ~/商店/}, {path: ~/商店/web}, {path: 'Z:\\gone'}]").Load())
	for dir, want := range cases {
		if want[1] != "" {
			want[1] = in(want[1])
		}
		if got := c.Project(in(dir)); got.Path != want[0] || got.Folder != want[1] {
			t.Errorf("%s: got the project %q in %q, want %q", dir, got.Path, got.Folder, want)
		}
	}
}

func TestAProjectsSandboxLiesOverTheGlobalOneAndHidesItsValues(t *testing.T) {
	dir := t.TempDir()
	s := newStore(t, "settings: {sandbox: {network: true, timeoutMs: 5}}\nprojects:\n- path: "+dir+
		"\n  commands: pytest -q\n  sandbox: {Network: false, ports: 5432, env: {DSN: hunter2}}\n")
	c := must(s.Load())
	got := c.Project(dir)
	if x := got.Sandbox; x.Network || x.TimeoutMs != 5 || !slices.Equal(x.Ports, []int{5432}) || x.Env[0] != "DSN=hunter2" {
		t.Errorf("want the project's network, port and variable, and the global time limit; got %+v", x)
	}
	if other := c.Project(t.TempDir()).Sandbox; !other.Network || len(other.Ports) > 0 {
		t.Errorf("want the global settings elsewhere, got %+v", other)
	}
	wantText(t, asJSON(must(s.Show()).Projects), `"commands":["pytest -q"],"sandbox":{"env":["DSN=********"],"network":false,"ports":[5432]}`)

	e := call(`set-project {"sandbox": {"env": ["DSN=********", "A=b"]}}`)
	e.ID, e.AsUser = dir, true
	must(s.Edit(t.Context(), e))
	wantText(t, fileOf(s), "DSN=hunter2", "A=b")
}

func TestAMistakeInAProjectNamesItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"projects:\n- path: src/shop":                                "line 2: projects[0].path: must be a folder's full path",
		"projects:\n- commands: [a]":                                 "projects[0].path: is required",
		"projects:\n- path: /a\n- path: /a/":                         "line 3: projects[1].path: another project",
		"projects:\n- path: /a\n  sandbox: {ports: [70000]}":         "line 3: projects[0].sandbox.ports[0]: must be at most 65535",
		"projects:\n- path: /a\n  comands: [a]":                      `the nearest known key is "commands"`,
		"projects: [{path: /a}]\nsettings: {sandbox: {shell: fish}}": "line 2: settings.sandbox.shell",
		"settings: {runTokens: 1.000}":                               "may separate thousands",
	} {
		_, err := newStore(t, file).Load()
		wantError(t, err, fault.Config, want)
	}
}

func TestNoToolCallChangesAProjectOrSwitchesOffIndependentTests(t *testing.T) {
	s := newStore(t, local+"projects: [{path: /a, commands: [make test], sandbox: {mode: off}}]\n")
	before := asJSON(must(s.Show()).Projects)
	for text, kind := range map[string]fault.Kind{
		`set-project /b {"sandbox": {"mode": "off"}}`: fault.Argument,
		`remove-project /a`:                           fault.Argument,
		`set-settings {"projects": []}`:               fault.Argument,
		`set-settings {"independentTests": false}`:    fault.Guard,
		`set-settings {"sandbox": {"ports": [22]}}`:   fault.Guard,
		`set-settings {"sandbox": {"shell": "cmd"}}`:  fault.Guard,
	} {
		_, err := s.Edit(t.Context(), call(text))
		wantError(t, err, kind)
	}
	must(s.Import(t.Context(), []byte(`{"qualityRetries": 2, "projects": [{"path": "/b"}]}`)))
	edit(t, s, "reset")
	if after := asJSON(must(s.Show()).Projects); after != before {
		t.Errorf("got the projects %s, want %s", after, before)
	}
}

func TestAProjectThatAnotherWouldShadowIsRefused(t *testing.T) {
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(folder, link); err != nil {
		t.Skip(err)
	}
	s := newStore(t, "projects: [{path: "+asJSON(folder)+"}]")
	_, err := s.Edit(t.Context(), Edit{Action: "set-project", ID: link, AsUser: true})
	wantError(t, err, fault.Argument, "projects[1].path: is the folder of the project")

	write(t, s, "projects: [{path: "+asJSON(folder)+"}, {path: "+asJSON(link)+"}]")
	wantText(t, asJSON(must(s.Show()).Warnings), "join the two entries")
}
