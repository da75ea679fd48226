//go:build unix

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryHostGetsWhatPrintShows(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			path := scratch(t, name)
			check(t, os.Remove(filepath.Dir(path)))
			options := Options{Host: name, Binary: `/it's a "路径" \ #1: <&>/triad`, TriadHome: "/data/my home", Print: true}
			printed := mustInstall(t, options)
			if _, err := os.Stat(filepath.Dir(path)); err == nil {
				t.Fatal("--print made a folder")
			}

			options.Print = false
			contains(t, mustInstall(t, options), "Registered triad", path, "triad key set")
			contains(t, printed, path, read(t, path), "--wait", "--inline-bytes", "TRIAD_HOME")
			contains(t, mustInstall(t, options), "already registered")
			if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || len(backups(t, path)) > 0 {
				t.Errorf("a new file has mode %v and backups %q", info.Mode(), backups(t, path))
			}
		})
	}
}

func TestHostNames(t *testing.T) {
	scratch(t, "dsh")
	contains(t, mustInstall(t, Options{Host: " VS code "}), "Registered triad for VS Code")
	if _, err := install(t, Options{Host: "emacs"}); err == nil {
		t.Error("an unknown host was accepted")
	} else {
		contains(t, err.Error(), `"emacs"`, "dsh, claude, codex, gemini, opencode, cursor, vscode")
	}
}

func TestVariablesMoveTheFile(t *testing.T) {
	for name, moved := range map[string][2]string{
		"dsh": {"DSH_HOME", "cordis.patch.yml"}, "codex": {"CODEX_HOME", "config.toml"}, "claude": {"CLAUDE_CONFIG_DIR", ".claude.json"},
		"gemini": {"GEMINI_CLI_HOME", ".gemini/settings.json"}, "opencode": {"XDG_CONFIG_HOME", "opencode/opencode.json"},
	} {
		scratch(t, name)
		folder := t.TempDir()
		t.Setenv(moved[0], folder)
		mustInstall(t, Options{Host: name})
		contains(t, read(t, filepath.Join(folder, moved[1])), binary)
	}
}

func TestRelativePathsAreMadeAbsolute(t *testing.T) {
	path := scratch(t, "cursor")
	mustInstall(t, Options{Host: "cursor", Binary: "bin/triad", TriadHome: "state"})
	here, _ := os.Getwd()
	contains(t, read(t, path), `"`+here+`/bin/triad"`, `"`+here+`/state"`)
}

func TestLinkModeAndEarlierBackupsStay(t *testing.T) {
	path, target := scratch(t, "cursor"), filepath.Join(t.TempDir(), "dotfile")
	check(t, os.Symlink(target, path))
	mustInstall(t, Options{Host: "cursor", Binary: "/first"})
	check(t, os.Chmod(target, 0o664))
	mustInstall(t, Options{Host: "cursor", Binary: "/second"})
	mustInstall(t, Options{Host: "cursor", Binary: "/third"})

	contains(t, read(t, target), "/third")
	contains(t, read(t, path+".triad-1.bak"), "/first")
	contains(t, read(t, path+".triad-2.bak"), "/second")
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o664 {
		t.Errorf("the mode is now %v", info.Mode())
	}
	if linked, _ := os.Readlink(path); linked != target {
		t.Errorf("the link now leads to %q", linked)
	}
}

func TestReadOnlyFileIsLeftAlone(t *testing.T) {
	path := scratch(t, "cursor")
	check(t, os.WriteFile(path, []byte("{}"), 0o444))
	out, err := install(t, Options{Host: "cursor"})
	if err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
	contains(t, out, binary)
	holds(t, path, "{}")
}

func TestOtherEncodingsAreLeftAlone(t *testing.T) {
	checkRefused(t, Options{Host: "dsh"}, "\xff\xfe[\x00]\x00", "UTF-8")
	checkRefused(t, Options{Host: "cursor"}, "{} // \xd6\xd0\xce\xc4\n", "UTF-8")
}

func TestKeptHomeIsPointedOut(t *testing.T) {
	scratch(t, "opencode")
	mustInstall(t, Options{Host: "opencode", TriadHome: "/elsewhere"})
	contains(t, mustInstall(t, Options{Host: "opencode"}), "keeps TRIAD_HOME=/elsewhere")
}

func TestBinaryOfGoRunIsPointedOut(t *testing.T) {
	scratch(t, "cursor")
	contains(t, mustInstall(t, Options{Host: "cursor", Binary: "/tmp/go-build123/b001/exe/triad"}), "go install")
}

// standIn puts a shell script on PATH in a host's place.
func standIn(t *testing.T, program, script string) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", folder)
}

func TestOwnCommandAddsAnEntryButNeverReplacesOne(t *testing.T) {
	path := scratch(t, "codex")
	write(t, path, "# mine\n")
	standIn(t, "codex", `printf '%s\n' "$@" >arguments
printf '[mcp_servers.%s]\ncommand = "%s"\nargs = ["%s", "%s", "%s", "%s", "%s"]\n' "$3" "$5" "$6" "$7" "$8" "$9" "${10}" >>"$HOME/.codex/config.toml"`)

	contains(t, mustInstall(t, Options{Host: "codex"}), "Ran codex mcp add triad -- '"+binary+"' serve")
	const arguments = "mcp\nadd\ntriad\n--\n" + binary + "\nserve\n--wait\n240\n--inline-bytes\n10000\n"
	holds(t, "arguments", arguments)
	holds(t, path+".triad-1.bak", "# mine\n")
	contains(t, read(t, path), `env_vars = ["HTTPS_PROXY"`)

	mustInstall(t, Options{Host: "codex", Binary: "/moved"})
	holds(t, "arguments", arguments)
	contains(t, read(t, path), `command = "/moved"`)
}

func TestOwnCommandThatDoesNotRegisterIsAnError(t *testing.T) {
	for script, want := range map[string]string{"echo log in first >&2; exit 1": "log in first", "exit 0": "gemini mcp list"} {
		scratch(t, "gemini")
		standIn(t, "gemini", script)
		out, err := install(t, Options{Host: "gemini"})
		if err == nil {
			t.Fatalf("%q counted as success", script)
		}
		contains(t, err.Error(), want)
		contains(t, out, "merge this into")
	}
}
