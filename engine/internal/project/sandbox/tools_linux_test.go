//go:build toolchains

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestToolPowerShell(t *testing.T) {
	need(t, "pwsh")
	cases := []struct {
		command string
		exit    int
		output  string
	}{
		{`printf '[%s]' 'a b' "c'd" '"e"' '$f' 中文 'g\h'`, 0, `[a b][c'd]["e"][$f][中文][g\h]`},
		{`$env:A = 'x'; & 'printenv' A; Get-Item . | Select-Object Name; sh -c 'echo warning >&2' 2>&1`, 0, "warning"},
		{"sh -c 'exit 3'; sh -c 'exit 0'", 3, ""},
		{"sh -c 'exit 4' | cat", 4, ""},
		{"sh -c 'echo last; exit 5' 2>&1 | Select-Object -Last 1", 5, "last"},
		{"foreach ($n in 6, 0) { sh -c \"exit $n\" }\nexit 0", 6, ""},
		{"sh -c 'exit 7' || echo fine", 7, ""},
		{"./script.ps1; echo after", 8, ""},
		{"exit 9", 9, ""},
		{"Get-Content absent; echo after", 1, "absent"},
		{"throw 'bad'", 1, "bad"},
		{"no-such-program; echo after", 127, "no-such-program"},
		{"echo 'open", 2, "cannot read"},
	}
	onAll(t, func(t *testing.T, b *box) {
		b.Shell = "powershell"
		write(b.root, files{"script.ps1": "exit 8"})
		for i, c := range cases {
			if !b.overlay && i > 2 {
				break // The rest is the same everywhere.
			}
			got := b.run(nil, c.command)[0]
			if got.Exit != c.exit || !strings.Contains(got.Output, c.output) || (got.Hindrance != "") != (c.exit == 2) {
				t.Errorf("want status %d and %q, got %+v", c.exit, c.output, got)
			}
		}
	})
}

// startPostgres returns the port of a new server, which runs as nobody where root would be refused.
func startPostgres(t *testing.T) int {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(found) == 0 {
		lacking(t, "PostgreSQL")
	}
	dir := t.TempDir()
	check(errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777)))
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(found[0], program), append([]string{"-D", dir + "/data"}, args...)...)
		cmd.Dir = dir
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	port := portOf(free.Addr().String())
	check(free.Close())
	run("initdb", "--auth=trust", "--username=tester", "--no-sync")
	run("pg_ctl", "-l", dir+"/log", "-o", fmt.Sprintf("-p %d -h 127.0.0.1 -k ''", port), "start")
	t.Cleanup(func() { run("pg_ctl", "-m", "immediate", "stop") })
	return port
}

func TestToolPostgres(t *testing.T) {
	need(t, "psql", "node")
	port := startPostgres(t)
	query := fmt.Sprintf("psql -h localhost -p %d -U tester -d postgres -Atc 'select 6 * 7'", port)
	onBoth(t, func(t *testing.T, b *box) {
		other, reached := listen(t, "tcp", "127.0.0.1:0")
		b.hindered(query, "sandbox.ports")
		b.Ports = []int{port}
		if got := b.passes(nil, query); got != "42\n" {
			t.Errorf("want 42 from the database, got %q", got)
		}
		connect := `node -e "net.connect(%d, 'localhost', () => process.exit(0))"`
		b.passes(nil, fmt.Sprintf(connect, port))
		b.hindered(fmt.Sprintf(connect, portOf(other)), fmt.Sprint("--port ", portOf(other)))
		if reached() {
			t.Error("the second port was reached")
		}
	})
}

func TestToolJavaMakesTemporaryFiles(t *testing.T) {
	need(t, "java")
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"A.java": `class A {
			public static void main(String[] a) throws Exception { java.nio.file.Files.createTempFile("a", "b"); } }`})
		b.passes(nil, "java A.java")
	})
}

func TestToolNodeAloneGetsCI(t *testing.T) {
	need(t, "node")
	b := newBox(t, "auto", "overlay")
	b.ReadTests = true
	const command = "node -p process.env.CI; echo ${CI-none}"
	if got := b.passes(nil, command); got != "true\nnone\n" {
		t.Errorf("want CI for Node alone, got %q", got)
	}
	b.Env = []string{"CI=false", "TURBO_FORCE=false"}
	if got := b.passes(nil, command, "echo $TURBO_FORCE"); got != "false\nfalse\nfalse\n" {
		t.Errorf("want sandbox.env to decide, got %q", got)
	}
}

// The test of app reads a file of lib's that the task runner does not count among its inputs.
func TestToolTurboReplaysNoPass(t *testing.T) {
	const command = "turbo run test"
	need(t, "turbo", "npm", "git")
	b := newBox(t, "auto", "overlay")
	write(b.root, files{
		"package.json":     `{"name": "top", "packageManager": "npm@10.0.0", "workspaces": ["app", "lib"]}`,
		"turbo.json":       `{"tasks": {"test": {}}}`,
		".gitignore":       "node_modules\n.turbo\n",
		"app/package.json": `{"name": "app", "scripts": {"test": "grep -q good ../lib/value"}}`,
		"lib/package.json": `{"name": "lib"}`, "lib/value": "good",
	})
	b.outside("git init -q; npm install --offline --no-audit; TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 " + command)
	broken := files{"lib/value": "bad"}
	if got := b.run(broken, command)[0]; got.Exit == 0 {
		t.Errorf("want the broken test run, got %+v", got)
	}
	b.Env = []string{"TURBO_FORCE=false"}
	b.passes(broken, command) // The cache is really warm.
}
