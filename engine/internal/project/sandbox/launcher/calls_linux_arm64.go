package launcher

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// This processor came after the *at family, and has no calls from before it.
func olderCalls() map[uint32]call { return nil }
func obsoleteCalls() []uint32     { return nil }
