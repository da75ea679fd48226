//go:build unix

package runner

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"triad/engine/internal/project/workspace"
)

func TestCloseWaitsUntilNoWorkspaceIsHalfWritten(t *testing.T) {
	b := newProject(t, saveChange)
	b.killedInTheFirstRelease(b.info(b.try(chore{}, toTheEnd)).RunID)
	// Mending asks git about the files, and this git tells when it is asked and is slow to answer.
	programs := t.TempDir()
	asked := filepath.Join(programs, "asked")
	must(t, syscall.Mkfifo(asked, 0o600))
	must(t, os.WriteFile(filepath.Join(programs, "git"), []byte("#!/bin/sh\ncase $* in *ls-files*) : > '"+asked+"'; sleep 0.2; esac\n"), 0o700))
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	must(t, os.Mkdir(filepath.Join(b.Workspace, ".git"), 0o700))

	must(t, workspace.AdoptIntents(b.Home, func(string) string { return b.Workspace }))
	go workspace.Recover(b.Home)
	must(t, errOf(os.ReadFile(asked)))
	must(t, b.Close())
	must(t, os.Remove(filepath.Join(b.Workspace, ".git")))
	b.expectFiles("old", "old")
}
