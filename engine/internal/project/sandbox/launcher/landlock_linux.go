//go:build amd64 || arm64

package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"triad/engine/internal/project/sandbox/policy"
)

const harmlessDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty"

const (
	truncateABI = 3 // before it, any file could be emptied
	scopeABI    = 6

	allRights  = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// Landlock runs commands in a copy, and needs no namespaces.
type Landlock struct{ Off }

// Traits implements Backend.
func (Landlock) Traits() Traits {
	return Traits{Name: "landlock", Confines: true, Loopback: NoLoopback}
}

func (Landlock) start(j *Job, cmd *exec.Cmd) (tree, error) {
	if abi := landlockABI(); abi < truncateABI {
		return tree{}, fmt.Errorf("the kernel offers Landlock ABI %d, and %d (Linux 6.2) is needed", abi, truncateABI)
	}
	calls := newFilter().withoutNamespaces()
	switch {
	case j.Network:
		calls = calls.sockets(filter{allow()}, unix.AF_NETLINK)
	case len(j.Ports) > 0:
		calls = calls.onlyConnecting()
	default:
		calls = calls.sockets(filter{askBroker()})
	}
	return startConfined(cmd, func() error {
		return restrictThread(allRights, func(r ruleset) error { return r.allowPlan(j) })
	}, func() error {
		listener, err := calls.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
		if err != nil {
			return err
		}
		go broker{listener: listener, scratch: j.Scratch, logins: j.Plan.Logins, temp: j.Temp, ports: j.Ports}.serve()
		return keepCapabilities(0)
	})
}

func (Landlock) refusals() int { return int(refusedByBroker.Load()) }

func landlockABI() uintptr {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return abi
}

// restrictThread takes rights from the calling thread, but for those that allow gives back. Libraries restrict
// the whole process, which is why it makes the calls itself.
func restrictThread(rights uint64, allow func(ruleset) error) error {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: rights}
	if landlockABI() >= scopeABI {
		attributes.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return fmt.Errorf("making a Landlock rule set: %w", errno)
	}
	defer unix.Close(int(fd))
	if err := allow(ruleset(fd)); err != nil {
		return fmt.Errorf("adding a Landlock rule: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("applying Landlock: %w", errno)
	}
	return nil
}

type ruleset uintptr

func (r ruleset) allowPlan(j *Job) error {
	// Landlock itself keeps the memory and environment of outside processes closed in /proc.
	err := errors.Join(r.allow(j.Scratch, allRights), r.allow(j.Temp, allRights), r.allow("/proc", readRights))
	for _, device := range strings.Fields(harmlessDevices) {
		err = errors.Join(err, r.allow(device, fileRights))
	}
	for _, login := range j.Plan.Logins {
		err = errors.Join(err, r.allow(login, allRights))
	}
	for _, rule := range j.Plan.Rules {
		if rule.Access == policy.System || rule.Access == policy.Shown {
			err = errors.Join(err, r.allowAround(rule.Path, j.Plan.HolesIn(rule.Path)))
		}
	}
	return err
}

// allowAround lets path be read except for the holes. Landlock has no rule that denies, so it
// allows the siblings of each folder on the way down to a hole.
func (r ruleset) allowAround(path string, holes []string) error {
	if slices.Contains(holes, path) {
		return nil
	}
	if !slices.ContainsFunc(holes, func(hole string) bool { return policy.Within(path, hole) }) {
		return r.allow(path, readRights)
	}
	err := r.allow(path, unix.LANDLOCK_ACCESS_FS_READ_DIR)
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			err = errors.Join(err, r.allowAround(filepath.Join(path, entry.Name()), holes))
		}
	}
	return err
}

func (r ruleset) allow(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	var stat unix.Stat_t
	if err == nil {
		defer unix.Close(fd)
		err = unix.Fstat(fd, &stat)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return nil
}
