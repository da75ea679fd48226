// Package shell finds the shell that runs commands, and sees to it that the shell turns no failure into a pass.
package shell

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"triad/engine/internal/fault"
)

// The shells' names. Sh is no value of the setting: auto falls back to it.
const (
	Bash       = "bash"
	Sh         = "sh"
	PowerShell = "powershell"
	Cmd        = "cmd"
)

// Shell is an installed shell that has passed its probe.
type Shell struct {
	Name, Path string
	// Pipefail says that bash or sh fails a pipe when any part of it fails.
	Pipefail bool
}

// Find returns the shell for a value of sandbox.shell.
func Find(setting string) (Shell, error) { return find(runtime.GOOS, cmp.Or(setting, "auto")) }

func find(system, setting string) (Shell, error) {
	candidates := []Shell{
		{Bash, bashOn(system), true}, {Sh, "sh", true}, {Sh, "sh", false}, {Sh, "/bin/sh", false},
		{PowerShell, "pwsh", false}, {PowerShell, "powershell", false}, {Cmd, "cmd", false},
	}
	for _, s := range candidates {
		if setting != "auto" && setting != s.Name || s.Name == Sh && system == "windows" {
			continue
		}
		path, err := exec.LookPath(s.Path)
		s.Path = path
		if err == nil && s.works() {
			return s, nil
		}
	}
	return Shell{}, fault.New(fault.Sandbox, "no shell on PATH works for sandbox.shell %q", setting)
}

// bashOn passes over WSL's bash on Windows, which runs commands in another system with other toolchains.
// Git's is then looked for beside git, since its installer puts only git on PATH.
func bashOn(system string) string {
	path, err := exec.LookPath("bash")
	folder := strings.ToLower(filepath.Base(filepath.Dir(path)))
	if system != "windows" || err == nil && folder != "system32" && folder != "windowsapps" {
		return path
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(git), "..", "bin", "bash")
}

// probed holds the outcome of each shell's probe.
var probed sync.Map

// works tries a command that must fail. A stub that runs nothing and exits 0 would pass every change.
func (s Shell) works() bool {
	probe, _ := probed.LoadOrStore(s, sync.OnceValue(func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		cmd := s.Command(ctx, "exit 7")
		cmd.Env = append(os.Environ(), cmd.Env...)
		_ = cmd.Run() // The status tells all.
		return cmd.ProcessState.ExitCode() == 7
	}))
	return probe.(func() bool)()
}

//go:embed strict.ps1
var strictScript string

// Command returns the process that runs a command line. Its Env holds only what must be added to the environment.
func (s Shell) Command(ctx context.Context, line string) *exec.Cmd {
	switch {
	case s.Name == PowerShell:
		// In variables, neither text needs quoting, whose rules differ between versions.
		cmd := exec.CommandContext(ctx, s.Path, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass",
			"-Command", "Invoke-Expression $env:TRIAD_SCRIPT")
		cmd.Env = []string{"TRIAD_SCRIPT=" + strictScript, "TRIAD_COMMAND=" + line}
		return cmd
	case s.Name == Cmd:
		cmd := exec.CommandContext(ctx, s.Path)
		setCommandLine(cmd, `"`+s.Path+`" /d /s /c "`+strings.TrimSpace(line)+`"`)
		return cmd
	case s.Pipefail:
		return exec.CommandContext(ctx, s.Path, "-o", "pipefail", "-c", line)
	}
	return exec.CommandContext(ctx, s.Path, "-c", line)
}

// hidesFailure lists, for each shell, the text that is only data, and the syntax whose failures the shell forgets.
var hidesFailure = map[string]struct{ data, syntax, advice string }{
	Sh: {
		`\\.|'[^']*'|"(?:\\.|[^"\\])*"|\|\|`, `\|`,
		"Leave the pipe out, or install bash",
	},
	Cmd: {
		`\^.|"[^"\n]*"|&&|>&`, `(?im)[&|\n]|(?:^|[_(@])\s*(?:for|start)\s`,
		"Join commands with &&, or list them one by one",
	},
	PowerShell: {
		"`" + `(?s:.)|'[^']*'|"(?:` + "`.|[^\"`]" + `)*"|>&\d`,
		`(?i)[^&\s;|({=][ \t]*&(?:[^&]|$)|(?:^|[\s;|({])(?:Start-(?:Process|Job|ThreadJob)\b|-Parallel\b)|` +
			`\|\s*select(?:-object)?\s(?:[^|;]*\s)?-(?:f|ind)\w*|\|[^;]*\{.*[\s{;](?:break|continue)\b`,
		"Call programs directly, and let them run to their end",
	},
}

// Check refuses a command line in which this shell would lose a failure.
func (s Shell) Check(line string) error {
	rule, hides := hidesFailure[s.Name]
	if !hides || s.Pipefail {
		return nil
	}
	code := regexp.MustCompile(rule.data).ReplaceAllString(strings.TrimSpace(line), "_")
	found := regexp.MustCompile(rule.syntax).FindString(code)
	if found == "" {
		return nil
	}
	return fault.New(fault.Argument, "%s would hide a failure in the command %q, at %q. %s",
		s.Name, line, strings.Trim(found, "_ "), rule.advice)
}

// Unreadable reports whether output is nothing but a shell's complaint about the syntax of the command line itself.
// One about a script or a Makefile reads otherwise, and a change may mend that.
func (s Shell) Unreadable(line string, exit int, output string) bool {
	const complaint = `^(?:(?:.*bash(?:\.exe)?: -c: line \d+: .*\n?)+$|PowerShell cannot read the command: )`
	if exit != 2 || !regexp.MustCompile(complaint).MatchString(output) {
		return false
	}
	// A script's own `bash -c` complains in the same words, so the line is parsed again, which runs nothing.
	return s.Name == PowerShell || exec.Command(s.Path, "-n", "-c", line).Run() != nil
}
