package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/project/sandbox/launcher"
)

func portOf(address string) int { return int(netip.MustParseAddrPort(address).Port()) }

func TestOnlyTheNamedPortsOpen(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		open, reachedOpen := listen(t, "tcp", "127.0.0.1:0")
		closed, reachedClosed := listen(t, "tcp", "127.0.0.1:0")
		_, reachedByUDP := listen(t, "udp", open)
		b.Ports = []int{portOf(open), portOf(open)}
		b.passes(nil, b.helper("send", "tcp", open))
		if !eventually(reachedOpen) {
			t.Error("the open port was not reached")
		}
		b.hindered(b.helper("send", "tcp", closed), "sandbox.ports")
		b.run(nil, b.helper("send", "udp", open))
		if reachedClosed() || reachedByUDP() {
			t.Error("something other than the open TCP port was reached")
		}
		if report := Probe(t.Context(), b.Options); !report.NoNetwork || !slices.Equal(report.Ports, b.Ports[:1]) {
			t.Errorf("want a closed network and the port named once, got %+v", report)
		}
	})
}

func TestAPortCarriesBothWays(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.CopyN(conn, conn, 5)
				_ = conn.Close()
			}
		}()
		b.Ports = []int{portOf(listener.Addr().String())}
		if got := b.passes(nil, fmt.Sprintf("exec 3<> /dev/tcp/localhost/%d; printf hello >&3; cat <&3", b.Ports[0])); got != "hello" {
			t.Errorf("want the echo hello, got %q", got)
		}
	})
}

func TestChecksTakeTurnsAtAPort(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	address, _ := listen(t, "tcp", "127.0.0.1:0")
	b.Ports = []int{portOf(address)}
	release := must(takePorts(t.Context(), b.Ports))
	t.Setenv("TMPDIR", t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, _, err := Run(ctx, b.Options, b.root, nil, []string{"true"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("want a wait for the port, got %v", err)
	}
	release()
	b.passes(nil, "true")
}

// noPorts is a back end that cannot open single ports.
type noPorts struct{ launcher.Landlock }

func (noPorts) CheckPorts() error { return errors.ErrUnsupported }

func TestABackendWithoutPortsSaysSo(t *testing.T) {
	_, report := choose([]launcher.Backend{noPorts{}}, Options{Ports: []int{5432}}, func(launcher.Backend) error { return nil })
	if report.Available || !strings.Contains(report.Reason, "cannot open sandbox.ports") {
		t.Errorf("want a refusal that names sandbox.ports, got %+v", report)
	}
}
