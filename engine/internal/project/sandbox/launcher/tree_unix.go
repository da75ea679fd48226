//go:build unix

package launcher

import (
	"errors"
	"os/exec"

	"golang.org/x/sys/unix"
)

// tree is a command's shell, which leads a process group, with all that it starts.
type tree struct{ pid int }

func startTree(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	return tree{cmd.Process.Pid}, nil
}

// wait returns the shell's status. Meanwhile it reaps orphans, as init would.
func (t tree) wait() int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return -1
		case pid == t.pid && status.Signaled():
			return 128 + int(status.Signal())
		case pid == t.pid:
			return status.ExitStatus()
		}
	}
}

// kill ends the shell and its group.
func (t tree) kill() {
	_ = unix.Kill(-t.pid, unix.SIGKILL)
	_ = unix.Kill(t.pid, unix.SIGKILL) // it may have left the group
}

// end ends what the shell left behind.
func (t tree) end() {
	_ = unix.Kill(-t.pid, unix.SIGKILL)
	endOrphans()
}
