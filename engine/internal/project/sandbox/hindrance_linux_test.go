package sandbox

import (
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
)

func TestHindranceOfLoopback(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		if b.overlay {
			b.passes(nil, b.helper("listen"))
		} else {
			b.hindered(b.helper("listen"), "sandbox.network: true")
		}
		address, _ := listen(t, "tcp", "127.0.0.1:0")
		b.hindered(b.helper("send", "tcp", address), "sandbox.ports")
		b.Network = true
		b.passes(nil, b.helper("listen"), b.helper("send", "tcp", address))
	})
}

func TestHindranceOfMaskedFilesAndVariables(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{".env": "export DATABASE_URL=x\n"})
		t.Setenv("SERVICE_REGION", "north")
		needsFile, needsVariable := "set -u; eval $(cat .env); echo $DATABASE_URL", "set -u; echo $SERVICE_REGION"
		b.hindered(needsFile, "needs .env")
		b.hindered(needsVariable, "sandbox.env")
		b.ReadPaths, b.Env = []string{".env"}, []string{"SERVICE_REGION"}
		b.passes(nil, needsFile, needsVariable)
	})
}

func TestASilentFailureAfterReadingAMaskedKeyNamesIt(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, files{"server.key": "-----BEGIN PRIVATE KEY-----\n"})
	b.hinted("cat server.key; false", "needs server.key")
}

func TestHindranceOfHiddenPaths(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		home := write(newHome(t), files{"bin/wrapper": "#!/bin/sh\nexec ~/tools/real", "tools/real": "#!/bin/sh\n"})
		data := write(t.TempDir(), files{"fixture": "x"})
		commands := []string{"wrapper", "cat " + data + "/fixture"}
		b.hindered(commands[0], home+"/tools/real")
		b.hindered(commands[1], "sandbox.readPaths")
		if b.overlay { // Landlock lets any link be followed.
			b.outside("ln -s /bin/sh " + data + "/link")
			b.hindered(data+"/link -c true", data+"/link")
		}
		b.hindered("cat ../"+filepath.Base(data)+"/fixture", data)
		for _, b.ReadPaths = range [][]string{{"~/tools", data}, {"~", data + "/fix*"}} {
			b.passes(nil, commands...)
		}
	})
}

func TestHindranceOfRenamingAFolder(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, files{"old/file": "x"})
	b.hinted(b.helper("rename", "old", "new"), "sandbox.mode: copy")
	b.Mode = newBox(t, "copy", "landlock").Mode
	b.passes(nil, b.helper("rename", "old", "new"))
}

func TestOrdinaryFailuresAreNoHindrance(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{".env": "PORT=1\nDEBUG=1\n", "script.sh": "true"})
		commands := []string{"cat missing /nowhere/file ~/nothing $TMPDIR/none ../none", "./script.sh", "set -u; echo $NEVER_SET_ANYWHERE"}
		for _, line := range []string{
			"TypeError: process.env.name is not a function",
			"[dotenv] injecting env (0) from .env",
			"--- FAIL: handles EXDEV and ENETUNREACH",
			"DEBUG starting on PORT 80",
			"FAIL GET /tmp/users/1: 404 not found",
			"expected EACCES: permission denied, open '/etc/shadow'",
			"Error: connect ECONNREFUSED 127.0.0.1:0",
			"expected 200 for GET /home, got not found",
		} {
			commands = append(commands, "echo "+testreport.Quote(line)+"; exit 1")
		}
		for _, result := range b.run(nil, commands...) {
			if result.Exit == 0 || result.Hindrance+result.Hint != "" {
				t.Errorf("%+v", result)
			}
		}
	})
}

func TestWordsAloneStopNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{".env": "DATABASE_URL=x\n"})
		t.Setenv("SERVICE_REGION", "north")
		address, _ := listen(t, "tcp", "127.0.0.1:0")
		data := write(t.TempDir(), files{"fixture": "x"})
		var commands []string
		for _, line := range []string{
			"curl: (6) Could not resolve host: example.test",
			"connect ECONNREFUSED " + address,
			"OSError: [Errno 97] Address family not supported by protocol",
			"KeyError: 'DATABASE_URL'",
			"OSError: [Errno 18] Invalid cross-device link",
			"AssertionError: npm error code ENOTCACHED",
			"error: module lookup disabled by GOPROXY=off",
			"Expected: " + data + "/fixture: No such file or directory",
		} {
			commands = append(commands, "echo "+testreport.Quote(line)+"; exit 1")
		}
		commands = append(commands, "unset SERVICE_REGION; set -u; echo $SERVICE_REGION", "bash -c 'echo ('")
		for _, result := range b.run(nil, commands...) {
			if result.Hindrance != "" {
				t.Errorf("a guess was taken for certain: %+v", result)
			}
		}
		b.hinted(commands[0], "sandbox.network")
	})
}

func TestHindranceNeedsEveryFailedTest(t *testing.T) {
	need(t, "pytest")
	b := newBox(t, "auto", "overlay")
	b.ReadTests = true
	address, _ := listen(t, "tcp", "127.0.0.1:0")
	_, port, _ := strings.Cut(address, ":")
	write(b.root, files{"test_a.py": "import socket\ndef test_sum():\n    assert 1 + 1 == 3\n" +
		"def test_db():\n    socket.create_connection(('127.0.0.1', " + port + "))\n"})
	b.hinted("pytest -q", "--port "+port)
	b.hindered("pytest -q -k db", "--port "+port)
}

func TestRunnerFindsNoSuchFile(t *testing.T) {
	need(t, "pytest", "node")
	b := newBox(t, "auto", "overlay")
	b.ReadTests = true
	write(b.root, files{"tests/test_a.py": "import absent\n", "tests/a.js": "require('./b.js')\n"})
	results := b.run(nil, `pytest -q tests\test_a.py`, "node --test ./tests/new.test.js", "node tests/a.js", "cd tests; node b.js")
	if !strings.Contains(results[0].Hindrance, "Write tests/test_a.py") {
		t.Errorf("want the path with slashes as advice, got %+v", results[0])
	}
	for i, want := range []string{"", "tests/new.test.js", "", ""} {
		if results[i].Missing != want {
			t.Errorf("want %q missing, got %+v", want, results[i])
		}
	}
	b.hindered("echo (", "bash cannot read")
}
