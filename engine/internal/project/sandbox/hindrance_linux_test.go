package sandbox

import (
	"path/filepath"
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
		b.hindered(b.helper("send", "tcp", address), "sandbox.network: true")
		b.Network = true
		b.passes(nil, b.helper("listen"), b.helper("send", "tcp", address))
	})
}

func TestHindranceOfMaskedFilesAndVariables(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{".env": "export DATABASE_URL=x\n"})
		t.Setenv("SERVICE_REGION", "north")
		needsFile, needsVariable := "set -u; . ./.env; echo $DATABASE_URL", "set -u; echo $SERVICE_REGION"
		b.hindered(needsFile, "needs .env")
		b.hindered(needsVariable, "sandbox.env")
		b.ReadPaths, b.Env = []string{".env"}, []string{"SERVICE_REGION"}
		b.passes(nil, needsFile, needsVariable)
	})
}

func TestHindranceOfHiddenPaths(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		home := write(newHome(t), files{"bin/wrapper": "#!/bin/sh\nexec ~/tools/real", "tools/real": "#!/bin/sh\n"})
		data := write(t.TempDir(), files{"fixture": "x"})
		commands := []string{"wrapper", "cat " + data + "/fixture"}
		b.hindered(commands[0], home+"/tools/real")
		b.hindered(commands[1], "sandbox.readPaths")
		b.hindered("cat ../"+filepath.Base(data)+"/fixture", data)
		for _, b.ReadPaths = range [][]string{{"~/tools", data}, {"~", data + "/fix*"}} {
			b.passes(nil, commands...)
		}
	})
}

func TestHindranceOfRenamingAFolder(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	write(b.root, files{"old/file": "x"})
	b.hindered(b.helper("rename", "old", "new"), "sandbox.mode: copy")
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
			if result.Exit == 0 || result.Hindrance != "" {
				t.Errorf("%+v", result)
			}
		}
	})
}
