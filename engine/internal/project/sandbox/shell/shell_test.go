//go:build unix

package shell

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestTheFirstShellThatCanFailIsTaken(t *testing.T) {
	root := t.TempDir()
	for name, status := range map[string]string{
		"System32/bash": "7", "System32/powershell": "0", "Git/cmd/git": "7", "Git/bin/bash": "7", "msys/bash": "7",
		"new/pwsh": "7", "stub/bash": "0",
	} {
		path := filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\nexit "+status), 0o700))
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ system, setting, first, second, want string }{
		{"windows", "auto", "System32", "Git/cmd", "Git/bin/bash"}, // WSL's bash is passed over
		{"windows", "auto", "msys", "Git/cmd", "msys/bash"},
		{"windows", "auto", "stub", "new", "new/pwsh"},
		{"windows", "auto", "System32", "none", ""},
		{"windows", "powershell", "msys", "new", "new/pwsh"},
		{"linux", "auto", "System32", "Git/cmd", "System32/bash"},
		{"linux", "cmd", "System32", "new", ""},
	} {
		t.Setenv("PATH", filepath.Join(root, c.first)+":"+filepath.Join(root, c.second))
		got, err := find(c.system, c.setting)
		if (err == nil) != (c.want != "") || err == nil && got.Path != filepath.Join(root, c.want) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestSyntaxThatHidesAFailureIsRefused(t *testing.T) {
	for name, lines := range map[string]struct{ refused, taken []string }{
		Cmd: {
			[]string{"a | more", "a & b", "a || b", "a\nb", "for %f in (*) do a %f", "a && start b", "(a)&b"},
			[]string{`pytest tests\a.py 2>&1 && echo ok`, `pytest -k "a|b & c"`, "echo ^&", "npm start --x", "a for b\n"},
		},
		PowerShell: {
			[]string{
				"a & b", "a &", "Start-Process pytest -Wait", "a | select -First 3", "a 2>&1 | Select-Object -f 1",
				"a | ForEach-Object { if (-not $_) { continue }; $_ }",
			},
			[]string{`& "C:\a b\py.exe" -m pytest`, "a; & b", "a && b", "a 2>&1 | select -Last 5", "a -k 'x & y'", "a\n& b"},
		},
		Sh:   {[]string{"a | tail"}, []string{"a || b", "grep 'a|b' c"}},
		Bash: {nil, []string{"a | tail"}},
	} {
		for _, line := range lines.refused {
			if (Shell{Name: name}).Check(line) == nil {
				t.Errorf("%s: want %q refused", name, line)
			}
		}
		for _, line := range lines.taken {
			if err := (Shell{Name: name}).Check(line); err != nil {
				t.Errorf("%s: want %q taken, got %v", name, line, err)
			}
		}
	}
}
