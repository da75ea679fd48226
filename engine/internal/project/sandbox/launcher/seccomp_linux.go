//go:build amd64 || arm64

package launcher

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets into the kernel's seccomp_data, on a little-endian processor.
const (
	numberOffset   = 0
	archOffset     = 4
	argumentOffset = 16

	x32Calls       = 0x40000000
	socketTypeMask = 0xf
)

// noSockets is an error that programs hardly meet otherwise, so its cause can be told from their output.
const noSockets = unix.EAFNOSUPPORT

// newFilter starts a seccomp filter, for what neither namespaces nor Landlock cover.
func newFilter() filter {
	f := filter{
		load(archOffset), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: auditArch, Jt: 1}, refuse(unix.ENOSYS),
		load(numberOffset), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32Calls, Jf: 1}, refuse(unix.ENOSYS),
	}
	// io_uring makes calls that no filter sees, and the kernel's key rings are shared with the user's session.
	return f.on(filter{refuse(unix.ENOSYS)}, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY,
		unix.SYS_REQUEST_KEY)
}

// sockets judges internet sockets by the given code, allows the other families that it names, and refuses the rest.
func (f filter) sockets(internet filter, others ...uint32) filter {
	socket := filter{load(argumentOffset)}.on(internet, unix.AF_INET, unix.AF_INET6).on(filter{allow()}, others...)
	return f.on(append(socket, refuse(noSockets)), unix.SYS_SOCKET)
}

// install puts the calling thread under the filter, which allows all that it does not name.
func (f filter) install(flags uintptr) (listener int, err error) {
	f = append(f, allow())
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("installing the seccomp filter: %w", errno)
	}
	return int(fd), nil
}

// withoutNamespaces closes what Landlock leaves open.
func (f filter) withoutNamespaces() filter {
	// One end of a datagram pair could be pointed at any Unix socket.
	pair := filter{load(argumentOffset + 8), {Code: unix.BPF_ALU | unix.BPF_AND, K: socketTypeMask}}
	f = f.on(append(pair.on(filter{allow()}, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse(noSockets)),
		unix.SYS_SOCKETPAIR)
	f = f.on(filter{refuse(unix.ENOSYS)}, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET,
		unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_SEMGET, unix.SYS_SEMOP,
		unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL)
	f = f.on(filter{refuse(unix.EOPNOTSUPP)}, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
		unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
		unix.SYS_REMOVEXATTRAT, unix.SYS_FILE_SETATTR)
	f = f.on(filter{refuse(unix.ENOSYS)}, obsoleteCalls()...)
	for number := range brokeredCalls() {
		f = f.on(filter{askBroker()}, number)
	}
	return f
}

type filter []unix.SockFilter

// on adds body, which must end in a verdict, for each of the values that the last load may give.
func (f filter) on(body filter, values ...uint32) filter {
	for _, value := range values {
		f = append(f, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: uint8(len(body))})
		f = append(f, body...)
	}
	return f
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func allow() unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW} }

func askBroker() unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
}

func refuse(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}
