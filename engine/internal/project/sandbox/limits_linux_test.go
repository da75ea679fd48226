package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRunawayCommandsAreStopped(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		b.MaxProcesses, b.MaxMemoryMB = 12, 30
		start, alive := daemons()
		results := b.run(nil,
			start+"for i in $(seq 15); do (setsid sleep 60 &); done; wait",
			"{ head -c 50000000 /dev/zero; sleep 60; } | tail",
			"sleep 0.2 | cat")
		for i, setting := range []string{"sandbox.maxProcesses", "sandbox.maxMemoryMb"} {
			r := results[i]
			if r.Exit != 137 || !strings.Contains(r.Output, setting) || !strings.Contains(r.Hint, setting) || r.Hindrance != "" {
				t.Errorf("want a stop that names %s, got %+v", setting, r)
			}
		}
		if results[2].Exit != 0 || alive() != 0 {
			t.Errorf("want nothing left and the next command unharmed, got %d alive and %+v", alive(), results[2])
		}
	})
}

func init() { helpers["few-processes"] = runWithFewProcesses }

// runWithFewProcesses becomes a user who has no other processes, since root is exempt from `ulimit -u`.
func runWithFewProcesses(args []string) error {
	const user = 61234
	check(unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: 100, Max: 100}))
	check(errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)))
	check(unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0))
	for _, mode := range []string{"auto", "copy"} {
		commands := []string{"for i in $(seq 150); do sleep 60 & done; wait"}
		results, _, err := Run(context.Background(), Options{Mode: mode}, args[0], nil, commands)
		if err != nil {
			return err
		}
		fmt.Println(results[0].Hint)
	}
	return nil
}

func TestLimitOfTheUsersProcesses(t *testing.T) {
	newBox(t, "auto", "overlay")
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	dir := write(t.TempDir(), files{"project/file": "x"})
	check(errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777)))
	check(os.WriteFile(dir+"/test", must(os.ReadFile(must(os.Executable()))), 0o755))
	check(exec.Command("chown", "-R", "61234:61234", dir).Run())
	cmd := exec.Command(dir+"/test", "helper", "few-processes", dir+"/project")
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir + "/home", "TMPDIR=" + dir}
	if output, _ := cmd.CombinedOutput(); strings.Count(string(output), "ulimit -u") != 2 {
		t.Errorf("want a plain word on ulimit -u from each back end, got %.1000s", output)
	}
}

func TestNamedPipesHoldNothingUp(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{".git/HEAD": "x", "venv/pyvenv.cfg": "x", "venv/lib/python3/site-packages/a": "x", "a.py": "x"})
		for _, name := range strings.Fields(`__pycache__ .env .gitignore go.work package.json node_modules .git/config
			venv/lib/python3/site-packages/a.pth`) {
			check(syscall.Mkfifo(filepath.Join(b.root, name), 0o644))
		}
		b.passes(files{"a.py": "new"}, "grep -q new a.py", "mkfifo made")
	})
}
