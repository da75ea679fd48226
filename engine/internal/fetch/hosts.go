package fetch

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/net/idna"

	"triad/engine/internal/fault"
)

// canonical gives the ways of writing a host one spelling.
func canonical(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.String()
	}
	// This is the mapping that net/http applies before it dials.
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// hostPort with no port stands for every port.
type hostPort struct{ host, port string }

type hostSet map[hostPort]bool

// newHostSet reads hosts, each with or without a port, and also as part of a URL.
func newHostSet(entries []string) hostSet {
	set := hostSet{}
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		if addr, err := netip.ParseAddr(entry); err == nil {
			set[hostPort{host: addr.String()}] = true
			continue
		}
		if !strings.Contains(entry, "://") {
			entry = "//" + entry
		}
		if u, err := url.Parse(entry); err == nil {
			set[hostPort{canonical(u.Hostname()), u.Port()}] = true
		}
	}
	return set
}

func (set hostSet) has(u *url.URL) bool {
	host := canonical(u.Hostname())
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return set[hostPort{host: host}] || set[hostPort{host, cmp.Or(u.Port(), port)}]
}

// HostsIn returns the hosts that texts name, each once, in order: those of http(s) URLs, and bare names
// that cannot be mistaken for a file's, such as go.dev, www.example.de and docs.rs/serde.
func HostsIn(texts ...string) []string {
	var hosts []string
	seen := map[string]bool{"": true}
	for _, text := range texts {
		for word := range strings.FieldsFuncSeq(text, endsWord) {
			if host := hostOf(word); !seen[host] {
				seen[host] = true
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// endsWord counts Chinese as a separator, since it is written without spaces around a URL.
func endsWord(r rune) bool {
	if r < unicode.MaxASCII {
		return r <= ' ' || strings.ContainsRune("\"'`<>(){}|\\,;*", r)
	}
	return !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

func hostOf(word string) string {
	if !strings.ContainsAny(word, ".:") {
		return ""
	}
	scheme, rest, isURL := strings.Cut(strings.ToLower(word), "://")
	if !isURL {
		rest = strings.TrimLeft(scheme, "[")
	} else if !strings.HasSuffix(scheme, "http") && !strings.HasSuffix(scheme, "https") {
		return ""
	}
	authority, path := rest, ""
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority, path = rest[:end], rest[end:]
	}
	trailing := ".:!]"
	if strings.HasPrefix(authority, "[") {
		trailing = ".:!"
	}
	const longestName = 260
	u, err := url.Parse("//" + strings.TrimRight(authority, trailing))
	if err != nil || len(authority) > longestName || !isURL && (u.User != nil || !looksLikeSite(u.Hostname(), path)) {
		return ""
	}
	return canonical(u.Hostname())
}

// looksLikeSite keeps out names such as README.md and setup.py, which anyone could register as domains.
func looksLikeSite(name, path string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || name[0] == '.' {
		return false
	}
	switch ending := name[dot+1:]; ending {
	case "com", "org", "net", "io", "dev", "edu", "gov", "cn", "ai":
		return true
	default:
		isCountry := len(ending) == 2 && unicode.IsLetter(rune(ending[0]))
		return strings.HasPrefix(name, "www.") || isCountry && strings.HasPrefix(path, "/") &&
			!strings.Contains(path, ".")
	}
}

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
