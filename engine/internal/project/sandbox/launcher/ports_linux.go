//go:build amd64 || arm64

package launcher

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Under an overlay, the supervisor listens on each port of its private loopback. It hands the listeners to the
// server, which is outside, and which joins each connection to the same port of the machine's loopback.

// handoverFD is the supervisor's end of the socket over which the listeners go.
const handoverFD = 3

var loopbacks = []string{"127.0.0.1", "::1"}

// offerPorts runs in the supervisor.
func offerPorts(ports []int) error {
	if len(ports) == 0 {
		return nil
	}
	defer unix.Close(handoverFD)
	for _, port := range ports {
		// One listener on no particular address serves IPv4 and IPv6. The namespace has only its loopback.
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port})
		if err != nil {
			return err
		}
		defer listener.Close()
		raw, err := listener.SyscallConn()
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) {
			err = unix.Sendmsg(handoverFD, []byte{0}, unix.UnixRights(int(fd)), nil, 0)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forwardPorts runs in the server.
func forwardPorts(ctx context.Context, supervisor *exec.Cmd, count int) error {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(ends[1]), "ports")
	supervisor.ExtraFiles = []*os.File{theirs}
	closeWith(ctx, theirs)
	go func() {
		defer unix.Close(ends[0])
		for range count {
			listener, err := receiveListener(ends[0])
			if err != nil {
				return // The supervisor has ended, and tells why.
			}
			go forward(ctx, listener)
		}
	}()
	return nil
}

func receiveListener(from int) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(from, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || size == 0 {
		return nil, errors.Join(err, io.EOF)
	}
	file := os.NewFile(uintptr(binary.NativeEndian.Uint32(control[unix.CmsgLen(0):])), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func forward(ctx context.Context, listener net.Listener) {
	closeWith(ctx, listener)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go join(ctx, inside, port)
	}
}

func join(ctx context.Context, inside net.Conn, port string) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	closeWith(ctx, inside)
	for _, host := range loopbacks {
		outside, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
		if err != nil {
			continue
		}
		closeWith(ctx, outside)
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			pour(outside, inside)
		}()
		pour(inside, outside)
		<-sent
		return
	}
}

// pour passes the end of the stream on as well, since some protocols answer only after it.
func pour(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.(*net.TCPConn).CloseWrite()
}

func closeWith(ctx context.Context, c io.Closer) { context.AfterFunc(ctx, func() { _ = c.Close() }) }

// Landlock's own rule for a port holds for every host. So there commands may make TCP sockets, and the broker
// connects them, to its own copy of the address.

// CheckPorts implements Backend.
func (Landlock) CheckPorts() error {
	fd, err := borrowDescriptor(os.Getpid(), 0)
	if err != nil {
		return fmt.Errorf("the system refuses pidfd_getfd, as Docker does without CAP_SYS_PTRACE: %w", err)
	}
	return unix.Close(fd)
}

func borrowDescriptor(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// onlyConnecting lets commands make TCP sockets, with which they can do nothing but ask the broker to connect them.
func (f filter) onlyConnecting() filter {
	// Sending with this flag connects.
	fastOpen := func(argument uint32) filter {
		flags := filter{load(argumentOffset + 8*argument), {Code: unix.BPF_ALU | unix.BPF_AND, K: unix.MSG_FASTOPEN}}
		return append(flags.on(filter{allow()}, 0), refuse(unix.EOPNOTSUPP))
	}
	// Options of the IP layer can route a packet through another machine. They seem to succeed, and do nothing.
	options := append(filter{load(argumentOffset + 8)}.on(filter{refuse(0)}, unix.SOL_IP, unix.SOL_IPV6), allow())
	protocol := append(filter{load(argumentOffset + 16)}.on(filter{allow()}, 0, unix.IPPROTO_TCP), refuse(noSockets))
	kind := filter{load(argumentOffset + 8), {Code: unix.BPF_ALU | unix.BPF_AND, K: socketTypeMask}}
	return f.on(fastOpen(3), unix.SYS_SENDTO, unix.SYS_SENDMMSG).
		on(fastOpen(2), unix.SYS_SENDMSG).
		on(options, unix.SYS_SETSOCKOPT).
		on(filter{askBroker()}, unix.SYS_CONNECT, unix.SYS_LISTEN).
		sockets(append(kind.on(protocol, unix.SOCK_STREAM), refuse(noSockets)))
}

// connect makes the call for a command, if it leads to an open port of the loopback.
func (b broker) connect(n *notice) error {
	address := make([]byte, unix.SizeofSockaddrInet6)
	given, err := n.read(1, len(address))
	if err != nil {
		return err
	}
	copy(address, given)
	var host netip.Addr
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_INET:
		host = netip.AddrFrom4([4]byte(address[4:]))
	case unix.AF_INET6:
		host = netip.AddrFrom16([16]byte(address[8:])).Unmap()
	}
	if !host.IsLoopback() {
		return unix.ENETUNREACH
	}
	if !slices.Contains(b.ports, int(binary.BigEndian.Uint16(address[2:]))) {
		refusedByBroker.Add(1)
		return unix.ECONNREFUSED
	}
	status, _ := os.ReadFile(fmt.Sprint("/proc/", n.pid, "/status"))
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	var process int // The notice names a thread.
	if _, err := fmt.Sscan(rest, &process); err != nil {
		return err
	}
	socket, err := borrowDescriptor(process, int(int32(n.args[0])))
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	_, _, errno := unix.Syscall(unix.SYS_CONNECT,
		uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	if errno != 0 {
		return errno
	}
	return nil
}
