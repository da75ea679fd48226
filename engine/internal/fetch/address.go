package fetch

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"

	"triad/engine/internal/fault"
)

// reserved is what netip takes for global unicast although it is not the public internet.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
		"2001::/23", "2002::/16", // tunnels, which can end at a private address
		"168.63.129.16/32", // Azure's host agent
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	// On a network with only IPv6, every IPv4 host appears under the NAT64 prefix.
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if addr.Is6() && !netip.MustParsePrefix("2000::/3").Contains(addr) {
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(addr) })
}

func notPublic(host string) error {
	return fault.New(fault.Guard, "the host %.200q is not at a public address; only the user can allow it, "+
		"by adding it to settings.fetchHosts in config.yaml", host)
}

// plainlyPrivate recognises what needs no look-up.
func (c *Client) plainlyPrivate(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return !c.public(addr)
	}
	return strings.HasSuffix("."+host, ".localhost")
}

// dialPublic refuses a host with any address that is not public. The dialler resolves the name again
// and may get another answer, so each address is also checked just before it is connected to.
func (c *Client) dialPublic(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := c.lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !c.public(addr) }) {
		return nil, notPublic(host)
	}
	dialer := net.Dialer{Timeout: c.timeout, Control: func(_, dialled string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(dialled); err != nil || !c.public(target.Addr()) {
			return notPublic(host)
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}
