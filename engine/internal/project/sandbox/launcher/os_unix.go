//go:build unix

package launcher

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// supervisorAttributes gives it a session of its own: commands have no terminal to type into, and
// it survives a signal to the server's group for long enough to clean up.
func supervisorAttributes() *unix.SysProcAttr { return &unix.SysProcAttr{Setsid: true} }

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
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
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

func spaceOf(dir string) (disk space, known bool) {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return space{}, false
	}
	free := stat.Bavail
	if os.Geteuid() == 0 {
		free = stat.Bfree // Root may use the reserve.
	}
	block := uint64(stat.Bsize)
	return space{free: free * block, size: stat.Blocks * block, noInodes: stat.Files > 0 && stat.Ffree == 0}, true
}

// wasRead reports whether a file has been read since its time of access was set to zero.
func wasRead(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Atim.Sec > 0
}
