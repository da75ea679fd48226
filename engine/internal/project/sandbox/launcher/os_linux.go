//go:build amd64 || arm64

package launcher

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"triad/engine/internal/project/sandbox/view"
)

// supervisorAttributes gives it a session of its own: commands have no terminal to type into, and
// it survives a signal to the server's group for long enough to clean up.
func supervisorAttributes(backend Backend, network bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if backend == Overlay {
		addNamespaces(attributes, network)
	}
	return attributes
}

func (j *Job) enter(server *gob.Decoder) error {
	if j.Backend == Overlay {
		if err := j.enterOverlay(server); err != nil {
			return err
		}
	}
	// Commands must not reach into this process, and their daemons must fall to it.
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// start confines one thread and starts the command from it. Capabilities, Landlock and seccomp all
// belong to a thread and pass to its children, so the rest of the supervisor stays free.
func (j *Job) start(cmd *exec.Cmd) (started tree, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		if err = j.confineThread(); err == nil {
			started, err = startTree(cmd)
		}
	}()
	<-done
	return started, err
}

func (j *Job) confineThread() error {
	if j.Backend == Off {
		return nil
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if err := j.restrictThread(); err != nil {
		return err
	}
	kept := j.keptCapabilities()
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	return j.filterThread()
}

// keptCapabilities is none, unless root works in an overlay of another user's files. It could not
// write them otherwise, and every mount that it can write is thrown away.
func (j *Job) keptCapabilities() uint32 {
	if info, err := os.Stat(j.Dir); err == nil && j.Backend == Overlay && os.Geteuid() == 0 && !view.Mine(info) {
		return 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	}
	return 0
}

// endOrphans kills children until none is left. The children of each one killed fall to this process in turn.
func endOrphans() {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid <= 0 {
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren() {
	self := os.Getpid()
	if self == 1 {
		_ = unix.Kill(-1, unix.SIGKILL) // all others in the namespace made for this supervisor
		return
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == strconv.Itoa(self) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}
