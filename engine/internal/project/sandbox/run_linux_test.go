package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"triad/engine/internal/fault"
)

func TestCommandsShareOneViewOfTheChanges(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		b.root = write(filepath.Join(b.root, "项目, a:b's"), files{"kept": "kept ", "edited": "old ", "gone": "x", "becomes": "x"})
		changed := files{"edited": "new ", "gone": "", "new/deep/文件": "made", "becomes": "", "becomes/folder": "!"}
		results := b.run(changed, "cat kept edited new/deep/文件 becomes/folder; test ! -e gone", "echo built > out; echo oops >&2; exit 3",
			"cat out -", "false | tail -1", "kill -SEGV $$", "no-such-program")
		var exits []int
		for _, result := range results {
			exits = append(exits, result.Exit)
			if result.Hindrance != "" || result.Altered != nil || result.TimedOut {
				t.Errorf("%+v", result)
			}
		}
		if want := []int{0, 3, 0, 1, 139, 127}; !slices.Equal(exits, want) {
			t.Errorf("exits %v, want %v", exits, want)
		}
		if got := results[0].Output + results[1].Output + results[2].Output; got != "kept new made!oops\nbuilt\n" {
			t.Errorf("output %q", got)
		}
		b.passes(nil, "test ! -e out")
	})
}

func TestAlteredFilesAreNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"a": "old", "b": "old", "gone": "old", "other": "old"})
		results := b.run(files{"a": "bad", "b": "new", "gone": ""},
			"touch a; echo x > other", "sed -i s/bad/fix/ a && grep -q fix a", "true", "touch gone", "rm b; mkfifo b")
		if got := fmt.Sprint(results[0].Altered, results[1].Altered, results[2].Altered, results[3].Altered, results[4].Altered); got != "[] [a] [] [gone] [b]" {
			t.Errorf("altered: %s", got)
		}
	})
}

func TestChangedFilesAreNewerThanBuildOutput(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"source": "old", "other": "old"})
		check(os.Chtimes(filepath.Join(b.root, "other"), time.Time{}, time.Now().Add(-time.Hour)))
		write(b.root, files{"built": "x"})
		b.passes(files{"source": "new"}, "test source -nt built", "test other -ot built")
	})
}

func TestOutputKeepsHeadAndTail(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		output := b.passes(nil, `printf 'first\377\n'; head -c 30000000 < <(yes 中文字); printf '\nlast'`)
		if len(output) > 64_000 || len(output) < 60_000 || !utf8.ValidString(output) || !strings.HasPrefix(output, "first?\n") ||
			!strings.HasSuffix(output, "\nlast") || !strings.Contains(output, "bytes left out") {
			t.Errorf("%d bytes: %.40q", len(output), output)
		}
	})
}

// daemons returns a command that leaves processes behind, one of them in a session of its own, and
// a function that counts those still alive.
func daemons() (command string, alive func() int) {
	seconds := fmt.Sprintf("90.%d%d", os.Getpid(), time.Now().Nanosecond())
	command = fmt.Sprintf("(setsid sh -c 'sleep %[1]s & touch up; wait' &); sleep %[1]s & until test -e up; do sleep 0.01; done; ", seconds)
	return command, func() (count int) {
		for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
			if line, _ := os.ReadFile(file); string(line) == "sleep\x00"+seconds+"\x00" {
				count++
			}
		}
		return count
	}
}

func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func TestTreeEndsWithTheCommand(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		start, alive := daemons()
		b.passes(nil, start+"echo $! > pid", "! kill -0 $(cat pid)")
		if alive() != 0 {
			t.Error("a daemon outlived its command")
		}
	})
}

func TestTimeLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		b.Timeout = 500 * time.Millisecond
		start, alive := daemons()
		results := b.run(nil, "trap '' TERM; echo began; "+start+"wait", "true")
		if r := results[0]; !r.TimedOut || r.Exit != 124 || r.Output != "began\n" || results[1].Exit != 0 || alive() != 0 {
			t.Errorf("%d alive after %+v", alive(), results)
		}
	})
}

func TestTreeEndsWithTheContext(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		t.Setenv("TMPDIR", t.TempDir())
		start, alive := daemons()
		ctx, cancel := context.WithCancel(t.Context())
		started := make(chan bool, 1)
		go func() {
			started <- eventually(func() bool { return alive() == 2 })
			cancel()
		}()
		_, _, err := Run(ctx, b.Options, b.root, nil, []string{start + "wait"})
		if !errors.Is(err, context.Canceled) || !<-started || alive() != 0 || len(views()) != 0 {
			t.Errorf("error %v, %d alive, views %v", err, alive(), views())
		}
	})
}

func views() []string { return must(filepath.Glob(filepath.Join(os.TempDir(), "triad-views-*", "*"))) }

func serveOneRun(args []string) error {
	_, _, err := Run(context.Background(), Options{Mode: args[0]}, args[1], nil, args[2:])
	return err
}

func TestTreeEndsWithAKilledServer(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		t.Setenv("TMPDIR", t.TempDir())
		start, alive := daemons()
		server := exec.Command(must(os.Executable()), "helper", "serve", b.Mode, b.root, "mkdir -p locked/in; chmod 0 locked; "+start+"wait")
		server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(server.Start())
		started := eventually(func() bool { return alive() == 2 })
		b.passes(nil, "true")
		inUse := views()
		check(syscall.Kill(-server.Process.Pid, syscall.SIGKILL))
		_ = server.Wait()
		if !started || len(inUse) == 0 || !eventually(func() bool { return alive() == 0 }) {
			t.Fatalf("started %v, views %v, %d alive", started, inUse, alive())
		}
		if b.passes(nil, "true"); len(views()) != 0 {
			t.Errorf("stale views remain: %v", views())
		}
	})
}

func TestWithoutBash(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	t.Setenv("PATH", t.TempDir())
	if output := b.passes(nil, "echo $0"); output != "/bin/sh\n" {
		t.Errorf("ran in %q", output)
	}
}

func TestBadInputNamesTheFix(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	t.Setenv("HOME", t.TempDir())
	for want, call := range map[string][3]string{
		"auto, copy or off": {"strict", b.root, "true"},
		"is not a folder":   {"auto", filepath.Join(b.root, "missing"), "true"},
		"whole home folder": {"copy", os.Getenv("HOME"), "true"},
		"commands[0]":       {"auto", b.root, "echo \x00"},
	} {
		_, _, err := Run(t.Context(), Options{Mode: call[0]}, call[1], nil, call[2:])
		if fault.KindOf(err) != fault.Sandbox || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func runWithMountInside(args []string) error {
	check(syscall.Mount("tmpfs", filepath.Join(args[0], "volume"), "tmpfs", 0, ""))
	write(args[0], files{"volume/file": "seen"})
	for _, root := range []string{args[0], filepath.Join(args[0], "package")} {
		for _, mode := range []string{"auto", "copy"} {
			results, _, err := Run(context.Background(), Options{Mode: mode}, root, nil, []string{"cat volume/file ../volume/file 2> /dev/null"})
			if err != nil {
				results = []Result{{Output: err.Error()}}
			}
			fmt.Println(results[0].Output)
		}
	}
	return nil
}

func TestMountInsideTheWorkspace(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	if os.Geteuid() != 0 {
		t.Skip("only root can mount")
	}
	write(b.root, files{".git/HEAD": "x", "volume/hidden": "x", "package/file": "x"})
	cmd := exec.Command(must(os.Executable()), "helper", "mounted", b.root)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, _ := cmd.CombinedOutput(); !strings.HasSuffix(string(output), "set sandbox.mode: copy\nseen\nseen\nseen\n") {
		t.Errorf("%s", output)
	}
}

func TestRootInAnotherUsersWorkspace(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"src/a": "old", "src/b": "old", ".env": "KEY=canary"})
		b.outside("chown -R 1234:1234 .")
		b.passes(files{"src/a": "new"}, "echo more >> src/b && mkdir out && grep -q new src/a && test ! -s .env")
	})
}

func TestRealPathNeverShowsTheOldCode(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"code": "old text"})
		b.ReadPaths = []string{filepath.Dir(b.root)}
		result := b.run(files{"code": "new text"}, "cat "+b.root+"/code")[0]
		if b.overlay && result.Output != "new text" || !b.overlay && (result.Exit == 0 || result.Hindrance+result.Hint == "") {
			t.Errorf("%+v", result)
		}
	})
}

func TestGitWorksInTheView(t *testing.T) {
	need(t, "git")
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"file": "old\n"})
		tree := filepath.Join(t.TempDir(), "tree")
		b.outside(`git init -q; git add .; git -c user.name=a -c user.email=a@b.test -c commit.gpgsign=false commit -qm first
			git worktree add -q ` + tree + `; git remote add origin https://me:canary@git.example/x`)
		const commit = "git commit --allow-empty -qam second"
		output := b.passes(files{"file": "new\n"}, "git status --short; git remote get-url origin", commit+" && git log --format=%s")
		if want := " M file\nhttps://git.example/x\nsecond\nfirst\n"; output != want {
			t.Errorf("got %q, want %q", output, want)
		}
		defer keepUnchanged(t, b.root)()
		b.root = tree
		if output := b.passes(nil, commit, "git log --format=%s; git remote get-url origin"); output != "second\nfirst\nhttps://git.example/x\n" {
			t.Errorf("in a worktree: %q", output)
		}
	})
}
