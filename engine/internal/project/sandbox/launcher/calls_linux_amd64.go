package launcher

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderCalls are those from before the *at family that the C library still makes.
func olderCalls() map[uint32]call {
	return map[uint32]call{
		unix.SYS_CHMOD:  {change: setMode, fd: absent, path: 0, value: 1, flags: absent},
		unix.SYS_CHOWN:  {change: setOwner, fd: absent, path: 0, value: 1, flags: absent},
		unix.SYS_LCHOWN: {change: setOwner, fd: absent, path: 0, value: 1, flags: absent, noFollow: true},
	}
}

// obsoleteCalls set times in ways that C libraries have given up for utimensat.
func obsoleteCalls() []uint32 { return []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT} }
