package fetch

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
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
	host, port := canonical(u.Hostname()), "443"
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
