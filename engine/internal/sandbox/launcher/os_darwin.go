package launcher

import (
	"os/exec"
	"syscall"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func supervisorAttributes(Backend, bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func (j *Job) enter() error { return nil }

func (j *Job) start(cmd *exec.Cmd) (tree, error) {
	if j.Backend == Seatbelt {
		cmd.Path, cmd.Args = sandboxExec, append(append([]string{sandboxExec}, j.seatbeltArguments()...), cmd.Args...)
	}
	return startTree(cmd)
}

// endOrphans can do nothing here: macOS hands a process that left its group to launchd.
func endOrphans() {}
