//go:build amd64 || arm64

package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"triad/engine/internal/project/sandbox/policy"
)

// broker changes modes, owners and times on behalf of commands. Landlock does not govern these, and
// linkers and installers cannot do without them, so the filter hands each such call over. The broker
// opens the file once, and changes that very file only if it lies in the job's folders or in a program's login.
type broker struct {
	listener      int
	scratch, temp string
	logins        []string
	ports         []int
}

// refusedByBroker counts the sockets and connections that commands did not get.
var refusedByBroker atomic.Int64

// call says which of a system call's arguments holds what.
type call struct {
	change                 func(n *notice, file string, value int) error
	fd, path, value, flags int
	noFollow               bool
}

const absent = -1

var brokeredCalls = sync.OnceValue(func() map[uint32]call {
	calls := map[uint32]call{
		unix.SYS_FCHMOD:    {change: setMode, fd: 0, path: absent, value: 1, flags: absent},
		unix.SYS_FCHMODAT:  {change: setMode, fd: 0, path: 1, value: 2, flags: absent},
		unix.SYS_FCHMODAT2: {change: setMode, fd: 0, path: 1, value: 2, flags: 3},
		unix.SYS_FCHOWN:    {change: setOwner, fd: 0, path: absent, value: 1, flags: absent},
		unix.SYS_FCHOWNAT:  {change: setOwner, fd: 0, path: 1, value: 2, flags: 4},
		unix.SYS_UTIMENSAT: {change: setTimes, fd: 0, path: 1, value: 2, flags: 3},
	}
	maps.Copy(calls, olderCalls())
	return calls
})

// notice and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type notice struct {
	id        uint64
	pid, _    uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

type verdict struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

// serve returns when the last process under the filter has gone.
func (b broker) serve() {
	defer unix.Close(b.listener)
	for {
		waiting := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if waiting[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notice
		errno := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
		if errno != 0 {
			continue // the caller was interrupted or killed
		}
		reply := verdict{id: n.id}
		if err := b.perform(&n); err != nil {
			errno := unix.EPERM
			errors.As(err, &errno)
			reply.errno = -int32(errno)
		}
		_ = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
	}
}

func (b broker) ioctl(request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), request, uintptr(argument))
	return errno
}

func (b broker) perform(n *notice) error {
	switch n.number {
	case unix.SYS_SOCKET, unix.SYS_LISTEN:
		refusedByBroker.Add(1)
		return noSockets
	case unix.SYS_CONNECT:
		return b.connect(n)
	}
	c := brokeredCalls()[n.number]
	fd, err := c.open(n)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	file := fmt.Sprint("/proc/self/fd/", fd)
	if place, err := os.Readlink(file); err != nil || !b.governs(place) {
		return unix.EPERM
	}
	return c.change(n, file, c.value)
}

func (b broker) governs(place string) bool {
	return policy.Within(b.scratch+"/", place) || policy.Within(b.temp+"/", place) ||
		slices.ContainsFunc(b.logins, func(login string) bool { return policy.Within(login, place) })
}

// open finds the file that the caller means, starting from the caller's own folder or descriptor.
func (c call) open(n *notice) (int, error) {
	process := fmt.Sprint("/proc/", n.pid)
	start := process + "/cwd"
	if c.fd != absent && int32(n.args[c.fd]) != unix.AT_FDCWD {
		start = fmt.Sprint(process, "/fd/", int32(n.args[c.fd]))
	}
	var name []byte
	if c.path != absent && n.args[c.path] != 0 {
		memory, err := n.read(c.path, unix.PathMax)
		if err != nil {
			return 0, err
		}
		name, _, _ = bytes.Cut(memory, []byte{0})
		if len(name) == 0 && !c.has(n, unix.AT_EMPTY_PATH) {
			return 0, unix.ENOENT
		}
	}
	path, flags := string(name), unix.O_PATH|unix.O_CLOEXEC
	if path == "" {
		return unix.Open(start, flags, 0)
	}
	if rest, own := strings.CutPrefix(path, "/proc/self/"); own {
		path = process + "/" + rest
	} else if path[0] != '/' {
		path = start + "/" + path
	}
	if c.noFollow || c.has(n, unix.AT_SYMLINK_NOFOLLOW) {
		flags |= unix.O_NOFOLLOW
	}
	return unix.Open(path, flags, 0)
}

func (c call) has(n *notice, flag uint64) bool { return c.flags != absent && n.args[c.flags]&flag != 0 }

// read returns up to size bytes from where an argument points.
func (n *notice) read(argument, size int) ([]byte, error) {
	memory, err := os.Open(fmt.Sprint("/proc/", n.pid, "/mem"))
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	data := make([]byte, size)
	if count, _ := memory.ReadAt(data, int64(n.args[argument])); count > 0 {
		return data[:count], nil
	}
	return nil, unix.EFAULT
}

func setMode(n *notice, file string, value int) error {
	return unix.Chmod(file, uint32(n.args[value])&^(unix.S_ISUID|unix.S_ISGID))
}

// setOwner gives no file away, even for root: without capabilities the command could not use it afterwards.
func setOwner(n *notice, file string, value int) error {
	if owner := int32(n.args[value]); os.Geteuid() == 0 && owner > 0 {
		return nil
	}
	return unix.Chown(file, int(int32(n.args[value])), int(int32(n.args[value+1])))
}

func setTimes(n *notice, file string, value int) error {
	if n.args[value] == 0 {
		return unix.UtimesNanoAt(unix.AT_FDCWD, file, nil, 0)
	}
	var times [2]unix.Timespec
	data, err := n.read(value, int(unsafe.Sizeof(times)))
	if err != nil {
		return err
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times)), data)
	return unix.UtimesNanoAt(unix.AT_FDCWD, file, times[:], 0)
}
