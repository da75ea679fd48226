// Package fetch downloads pages and images for agents, from the hosts that the user allowed and no others.
package fetch

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"triad/engine/internal/fault"
)

const (
	timeout      = 30 * time.Second
	maxRedirects = 10
)

// Client fetches for one call. It is safe for concurrent use and keeps no connection open.
type Client struct {
	named, trusted  hostSet
	guarded, direct http.RoundTripper
	timeout         time.Duration
	lookup          func(ctx context.Context, network, host string) ([]netip.Addr, error)
	public          func(netip.Addr) bool
}

// New allows the hosts named in a call as long as their addresses are public, and the user's trusted
// hosts at any address. An entry is a host, for any port, or host:port.
func New(named, trusted []string) *Client {
	c := &Client{
		named: newHostSet(named), trusted: newHostSet(trusted),
		timeout: timeout, lookup: net.DefaultResolver.LookupNetIP, public: isPublic,
	}
	// A proxy would hide the address that is reached, so only trusted hosts go through one.
	c.guarded = &http.Transport{DialContext: c.dialPublic, DisableKeepAlives: true, ForceAttemptHTTP2: true}
	c.direct = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return c
}

// Check says whether a URL may be fetched, as far as that can be known without the network.
// A data: URL, which only Image takes, passes if it holds an image.
func (c *Client) Check(address string) error {
	if isDataURL(address) {
		_, err := dataImage(address)
		return err
	}
	u, err := parse(address)
	if err == nil {
		_, err = c.route(u)
	}
	return err
}

func parse(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return nil, fault.New(fault.Argument, "%.200q is not a URL; give one such as https://example.com/page", address)
	}
	return u, nil
}

// route picks the way to a URL, or refuses it.
func (c *Client) route(u *url.URL) (http.RoundTripper, error) {
	host := canonical(u.Hostname())
	switch {
	case u.Scheme != "http" && u.Scheme != "https", host == "":
		return nil, fault.New(fault.Argument, "cannot fetch %.200q; give a URL that starts with https:// or http://",
			u.Redacted())
	case c.trusted.has(u):
		return c.direct, nil
	case c.plainlyPrivate(host):
		return nil, notPublic(host)
	case c.named.has(u):
		return c.guarded, nil
	}
	return nil, fault.New(fault.Guard, "the host %.200q is not allowed; the caller can name a URL on it in the call, "+
		"or the user can add it to settings.fetchHosts in config.yaml", host)
}

// hops sends each request, and so each redirect, through route.
type hops struct{ client *Client }

func (h hops) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := h.client.route(request.URL)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fault.New(fault.Limit, "it redirects more than %d times; try another page", maxRedirects)
	}
	next.Header.Del("Referer")
	return nil
}

type download struct {
	body        []byte
	cut         bool // the body goes on past the limit
	contentType string
	url         *url.URL // after redirects
}

func (c *Client) get(ctx context.Context, address, accept string, limit int64) (download, error) {
	u, err := parse(address)
	if err != nil {
		return download{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	got, err := c.download(bounded, u, accept, limit)
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // its own text repeats the URL, however long that is
	}
	kind := fault.KindOf(err)
	switch {
	case err == nil:
		return got, nil
	case ctx.Err() != nil:
		return download{}, ctx.Err()
	case bounded.Err() != nil:
		return download{}, fault.New(fault.Limit,
			"fetching %.200q took longer than %s; try again later, or another page", u.Redacted(), c.timeout)
	case kind != fault.Internal:
		return download{}, fault.New(kind, "fetching %.200q: %w", u.Redacted(), err)
	}
	return download{}, fault.New(fault.Argument,
		"fetching %.200q: %w; check the URL and the network", u.Redacted(), err)
}

func (c *Client) download(ctx context.Context, u *url.URL, accept string, limit int64) (download, error) {
	header := http.Header{"Accept": {accept}, "User-Agent": {"triad"}}
	request := &http.Request{Method: http.MethodGet, URL: u, Header: header}
	client := http.Client{Transport: hops{c}, CheckRedirect: checkRedirect}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return download{}, err
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		return download{}, fault.New(fault.Argument, "the server answered %d %s; check the URL, or try another page",
			code, http.StatusText(code))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	size := int64(len(body))
	contentType := response.Header.Get("Content-Type")
	return download{body[:min(size, limit)], size > limit, contentType, response.Request.URL}, err
}
