//go:build amd64 || arm64

package launcher

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"triad/engine/internal/project/sandbox/view"

	"golang.org/x/sys/unix"
)

// Overlay runs commands in namespaces of their own, on a throw-away layer over the workspace.
type Overlay struct{}

// Traits implements Backend.
func (Overlay) Traits() Traits {
	return Traits{Name: "overlay", Confines: true, InPlace: true, Nests: true, Loopback: PrivateLoopback}
}

// Advice implements Backend.
func (Overlay) Advice() string {
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return overlayAdvice(string(restricted))
}

func overlayAdvice(appArmorSwitch string) string {
	self, err := os.Executable()
	if err != nil || strings.TrimSpace(appArmorSwitch) != "1" {
		return "Allow unprivileged user namespaces to get the overlay, which is faster and has a private loopback."
	}
	return fmt.Sprintf(appArmorAdvice, self)
}

const appArmorAdvice = `AppArmor withholds user namespaces from triad. Save this as /etc/apparmor.d/triad, ` +
	`run "sudo apparmor_parser -r /etc/apparmor.d/triad", and restart triad:

abi <abi/4.0>,
include <tunables/global>
profile triad "%s" flags=(unconfined) {
  userns,
}
`

// CheckPorts implements Backend.
func (Overlay) CheckPorts() error { return nil }

func (Overlay) isolate(ctx context.Context, j *Job, supervisor *exec.Cmd) error {
	attributes := supervisor.SysProcAttr
	attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if !j.Network {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	attributes.UidMappings = sameIDs("uid_map", os.Geteuid())
	attributes.GidMappings = sameIDs("gid_map", os.Getegid())
	// An overlay copies files up with the rights of whoever mounted it.
	attributes.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		unix.CAP_NET_BIND_SERVICE,
	}
	if j.Network || len(j.Ports) == 0 {
		return nil
	}
	return forwardPorts(ctx, supervisor, len(j.Ports))
}

func (Overlay) enter(j *Job, server *gob.Decoder) error {
	if err := enterNewRoot(j); err != nil {
		return err
	}
	if err := server.Decode(&j.Plan.Covers); err != nil {
		return err
	}
	for path, content := range j.Plan.Covers {
		if err := cover(path, content); err != nil {
			return fmt.Errorf("masking %s: %w", path, err)
		}
	}
	for path := range j.Plan.Omitted {
		if err := omit(path); err != nil {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
	}
	if j.Network {
		return nil
	}
	if err := raiseLoopback(); err != nil {
		return err
	}
	return offerPorts(j.Ports)
}

// refusals reads how many connections have failed in the network namespace.
func (Overlay) refusals() int {
	counters, _ := os.ReadFile("/proc/net/snmp")
	// Each protocol has a line of names, and then one of numbers.
	_, rest, _ := strings.Cut(string(counters), "\nTcp:")
	names, numbers, _ := strings.Cut(rest, "\nTcp:")
	place := slices.Index(strings.Fields(names), "AttemptFails")
	if place < 0 {
		return 0
	}
	count, _ := strconv.Atoi(strings.Fields(numbers)[place])
	return count
}

func (Overlay) start(j *Job, cmd *exec.Cmd) (tree, error) {
	// Root could not write an overlay of another user's files without these, and all that it can write is thrown away.
	var kept uint32
	if info, err := os.Stat(j.Dir); err == nil && os.Geteuid() == 0 && !view.Mine(info) {
		kept = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	}
	return startConfined(cmd, func() error {
		if !j.Network || landlockABI() < scopeABI {
			return nil
		}
		// A shared network brings the machine's abstract sockets, which only Landlock can close.
		return restrictThread(0, func(ruleset) error { return nil })
	}, func() error {
		_, err := newFilter().sockets(filter{allow()}, unix.AF_NETLINK, unix.AF_UNIX).install(0)
		return cmp.Or(err, keepCapabilities(kept))
	})
}

// sameIDs keeps the user's id inside the namespace, and for root every id that it has.
func sameIDs(file string, own int) []syscall.SysProcIDMap {
	table, err := os.ReadFile("/proc/self/" + file)
	if err != nil || os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(table)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
