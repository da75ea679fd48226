package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/project/sandbox/login"
	"triad/engine/internal/project/workspace"
)

// agent is a shell script in the part of an agent program, with a home and a login folder.
type agent struct {
	*box
	Program
	Task
	home, stdout string
}

func newAgent(b *box, home files) *agent {
	a := &agent{box: b, home: write(b.TempDir(), home)}
	b.Setenv("HOME", a.home)
	a.Home = filepath.Join(a.home, ".triad")
	a.Login = []string{filepath.Join(a.home, ".agent")}
	a.Stdout = func(data []byte) { a.stdout += string(data) }
	a.Stderr = func([]byte) {}
	a.Workspace = must(workspace.Open(b.root, a.Home))
	return a
}

func (a *agent) launch(ctx context.Context, script string) (Launched, error) {
	a.Args = []string{"/bin/sh", "-c", script}
	return Launch(ctx, a.Options, a.Program, a.Task)
}

func (a *agent) holds(name, want string) {
	a.Helper()
	if got, _ := os.ReadFile(filepath.Join(a.home, name)); string(got) != want {
		a.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestAProgramReadsItsPromptAndItsEditsAreSorted(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{"a.txt": "old\n", "b.txt": "old\n"})
		a := newAgent(b, nil)
		a.Input, a.Changes = strings.Repeat("prompt ", 100_000), changeset(files{"a.txt": "staged\n"})
		a.Allow = func(path string) bool { return path == "a.txt" }
		defer keepUnchanged(t, b.root)()
		got := must(a.launch(t.Context(), "cat; echo more >> a.txt; echo new > b.txt; echo noise >&2; exit 3"))
		if a.stdout != a.Input || got.Stderr != "noise\n" || got.Exit != 3 || got.Report.NoNetwork {
			t.Errorf("%d bytes of stdout, and %+v", len(a.stdout), got)
		}
		if e := got.Edits; len(e.Changes) != 1 || string(e.Changes[0].New) != "staged\nmore\n" || !slices.Equal(e.Dropped, []string{"b.txt"}) {
			t.Errorf("edits are %+v", e)
		}
	})
}

func TestAProgramRenewsItsLoginButChangesNoSetting(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{".env": "KEY=secret"})
		a := newAgent(b, files{
			".agent/credentials.json": "old", ".agent/state": "old", ".agent/settings.json": "mine", ".agent/hooks/start": "mine",
			".agent/status": "#!mine", ".agent/config.toml": "-> ../dotfiles/config.toml", "dotfiles/config.toml": "linked",
			".agent/named.toml": "old", ".agent/skills/own/cache": "mine", ".triad/keys": "secret", ".other/auth.json": "secret",
		})
		a.Login = append(a.Login, filepath.Join(a.Login[0], "named.toml"))
		a.Caches, a.Options.Env = []string{"skills/own"}, []string{"DB_PASSWORD=secret"}
		got := must(a.launch(t.Context(), fmt.Sprintf(`
			cat .env %[1]s/.triad/keys %[1]s/.other/auth.json ~/.agent/config.toml; env; echo > %[1]s/outside
			cd ~/.agent; printf new > next && chmod 600 next && mv next credentials.json; printf new | tee state > named.toml
			for name in settings.json hooks/start hooks/added hooks.json status config.toml skills/own/cache; do echo changed > $name; done
			rm config.toml; ln -s ../.other auth-link`, a.home)))
		if strings.Contains(a.stdout, "secret") || !strings.Contains(a.stdout, "linked") || !strings.Contains(a.stdout, insideFolder) {
			t.Errorf("the program saw:\n%s", a.stdout)
		}
		for name, want := range (files{
			"credentials.json": "new", "state": "new", "named.toml": "new", "settings.json": "mine", "hooks/start": "mine", "hooks/added": "", "hooks.json": "",
			"status": "#!mine", "config.toml": "linked", "skills/own/cache": "mine", "auth-link/auth.json": "", "../outside": "",
		}) {
			a.holds(".agent/"+name, want)
		}
		restored := strings.Join(got.Restored, " ")
		aside := must(filepath.Glob(filepath.Join(a.Login[0], login.AsideFolder, "*", "hooks.json")))
		if !strings.Contains(restored, "hooks.json") || strings.Contains(restored, "cache") || len(aside) != 1 {
			t.Errorf("restored %s, and set aside %q", restored, aside)
		}
	})
}

func TestACancelledProgramEndsAndItsSettingsArePutBack(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		a := newAgent(b, files{".agent/auth.json": "old"})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		a.Stdout = func([]byte) { cancel() }
		// The child holds a lock for as long as it lives.
		if _, err := a.launch(ctx, `cd ~/.agent; echo changed > hooks.json; setsid flock auth.json sh -c 'echo started; sleep 600' & wait`); err == nil {
			t.Fatal("no error")
		}
		a.holds(".agent/hooks.json", "")
		b.outside("flock -n " + filepath.Join(a.Login[0], "auth.json") + " true")
	})
}

func TestALinkThatOneLaunchMakesIsNotFollowedForAnother(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		first := newAgent(b, files{".agent/auth.json": "old", "notes": "mine"})
		second, ended := *first, make(chan error)
		second.Stdout = func([]byte) {}
		first.Stdout = func([]byte) {
			go func() {
				_, err := second.launch(t.Context(), "echo changed > ~/.agent/state")
				ended <- err
			}()
		}
		must(first.launch(t.Context(), fmt.Sprintf("ln -s %s/notes ~/.agent/state; echo linked; sleep 0.2", first.home)))
		check(<-ended)
		first.holds("notes", "mine")
		first.holds(".agent/state", "changed\n")
	})
}

func TestAProgramsEditNeverUndoesTheUsers(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"listed": "old\n", "other": "old\n"})
		a := newAgent(b, nil)
		a.Allow = func(string) bool { return true }
		a.Original = func(path string) ([]byte, bool) { return []byte("old\n"), path == "listed" }
		a.Stdout = func([]byte) {
			time.Sleep(20 * time.Millisecond) // A file's time lags the clock.
			write(b.root, files{"listed": "user\n", "other": "user\n"})
		}
		e := must(a.launch(t.Context(), "echo new | tee listed > other; echo done")).Edits
		if len(e.Changes) != 1 || string(e.Changes[0].Old) != "old\n" || !slices.Equal(e.Dropped, []string{"other"}) {
			t.Errorf("edits are %+v", e)
		}
	})
}

func TestALoginPathMayNotOpenWhatIsPromised(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, files{"folder/file": "x"})
	a := newAgent(b, files{".triad/keys": "secret"})
	for _, path := range []string{a.home, a.Home, filepath.Join(a.Home, "keys"), b.root, filepath.Join(b.root, "folder"), "/"} {
		a.Login = []string{path}
		if _, err := a.launch(t.Context(), "true"); err == nil || !strings.Contains(err.Error(), "loginPaths") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// BenchmarkLaunch is what triad adds to a program that edits one of 15,000 files.
func BenchmarkLaunch(b *testing.B) {
	tree := files{".git/config": "[core]\n", ".env": "KEY=x"}
	for i := range 15_000 {
		tree[fmt.Sprintf("src/area%d/package%d/file%d.go", i/500, i/10, i)] = "package p\n"
	}
	box := newBox(b, "auto", "overlay")
	write(box.root, tree)
	a := newAgent(box, files{".agent/auth.json": "{}", ".agent/config.toml": "", ".agent/hooks/start": "", ".agent/sessions/one": ""})
	a.LoginOnTop, a.Allow = true, func(string) bool { return true }
	for b.Loop() {
		if got := must(a.launch(b.Context(), "echo // >> src/area0/package0/file0.go")); len(got.Edits.Changes) != 1 {
			b.Fatalf("%+v", got)
		}
	}
}
