//go:build amd64 || arm64

package launcher

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Confining lists this system's back ends, the best first.
func Confining() []Backend { return []Backend{Overlay{}, Landlock{}} }

// adoptOrphans makes the daemons of commands fall to this process, and keeps commands from reaching into it.
func adoptOrphans() error {
	// Where memory runs out first, the kernel is to pick a command, and none of the user's programs.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	undumpable := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	return errors.Join(undumpable, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// startConfined confines one thread and starts the command from it. Capabilities, Landlock and seccomp all
// belong to a thread and pass to its children, so the rest of the supervisor stays free.
func startConfined(cmd *exec.Cmd, steps ...func() error) (started tree, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		for _, step := range steps {
			if err == nil {
				err = step()
			}
		}
		if err == nil {
			started, err = startTree(cmd)
		}
	}()
	<-done
	return started, err
}

func keepCapabilities(kept uint32) error {
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return os.NewSyscallError("capset",
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]))
}

// endOrphans kills children until none is left. The children of each one killed fall to this process in turn.
func endOrphans() {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid <= 0 {
			killDescendants()
			time.Sleep(time.Millisecond)
		}
	}
}
