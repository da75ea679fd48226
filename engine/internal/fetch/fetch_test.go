package fetch

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triad/engine/internal/fault"
)

const png = "\x89PNG\r\n\x1a\n pixels"

type site struct {
	url, host string
	hits      atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()
	return s
}

func content(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

func (s *site) client() *Client { return New(nil, []string{s.host}) }

func wantFault(t *testing.T, err error, kind fault.Kind, words string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v (%s), want %s with %q", err, fault.KindOf(err), kind, words)
	}
}

func TestIsPublic(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "1.2.3.4 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:1.2.3.4 64:ff9b::102:304",
		false: "0.0.0.0 0.1.2.3 127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.8 " +
			"203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 " +
			"::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if isPublic(netip.MustParseAddr(addr)) != want {
				t.Errorf("isPublic(%s) is not %v", addr, want)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	c := New([]string{"docs.example", "bücher.example", "10.0.0.1", "localhost"},
		[]string{" Wiki.Corp ", "box:8080", "tls:443", "::1", "http://pasted.corp/page", ""})
	for address, want := range map[string]fault.Kind{
		"https://docs.example/a": "", " HTTP://DOCS.example.:81/ ": "", "https://xn--bcher-kva.example": "",
		"http://wiki.corp:9/": "", "http://box:8080": "", "https://tls/": "", "http://[0::1]:3/": "", "https://pasted.corp": "",
		"http://box:8081": fault.Guard, "http://tls/": fault.Guard, "http://10.0.0.1/": fault.Guard, "http://localhost/": fault.Guard,
		"https://a.docs.example": fault.Guard, "https://docs.example@other.example": fault.Guard,
		"file:///notes.txt": fault.Argument, "ftp://docs.example": fault.Argument, "docs.example": fault.Argument,
		"http://": fault.Argument, "http://a b/": fault.Argument, "data:text/plain,hello": fault.Argument,
	} {
		if err := c.Check(address); (err == nil) != (want == "") || err != nil && fault.KindOf(err) != want {
			t.Errorf("Check(%q) = %v, want kind %q", address, err, want)
		}
	}
}

func TestHostsIn(t *testing.T) {
	got := HostsIn(
		"See https://A.example/x?y=1, [it](http://b.example:8080) and <https://user@c.example>. Also https://a.example.",
		"请看https://d.example/文档，以及https://e.example的说明。 url=https://f.example http://[2001:db8::1]:80/ [https://g.example]",
		"Ask go.dev, www.example.de or docs.rs/serde; not README.md, setup.py, a.py/b.py, src/x.io, me@mail.com, ftp://h.example, 1.25/s or a:b.")
	want := strings.Fields("a.example b.example c.example d.example e.example f.example 2001:db8::1 g.example go.dev www.example.de docs.rs")
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestNamedHostNeedsPublicAddresses(t *testing.T) {
	s := serve(t, content("text/plain", "hello"))
	c := New(HostsIn(s.url), nil)
	_, err := c.Text(t.Context(), s.url)
	wantFault(t, err, fault.Guard, "fetchHosts")

	answer := func(addrs ...string) {
		c.lookup = func(context.Context, string, string) (found []netip.Addr, _ error) {
			for _, addr := range addrs {
				found = append(found, netip.MustParseAddr(addr))
			}
			return found, nil
		}
	}
	// The look-up's answer is only judged; what is dialled is always the test's own server.
	answer("1.2.3.4")
	_, err = c.dialPublic(t.Context(), "tcp", s.host)
	wantFault(t, err, fault.Guard, "not at a public address")

	c.public = netip.Addr.IsLoopback
	answer("127.0.0.1", "10.0.0.1")
	_, err = c.Text(t.Context(), s.url)
	wantFault(t, err, fault.Guard, "not at a public address")
	if s.hits.Load() != 0 {
		t.Error("a refused request arrived")
	}

	answer("127.0.0.1")
	if text, err := c.Text(t.Context(), s.url); text != "hello" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestEveryRedirectIsChecked(t *testing.T) {
	target := serve(t, content("text/html", `<a href="next">on</a>`))
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/": target.url + "/dir/page", "/loop": "/loop", "/ftp": "ftp://" + target.host}
		http.Redirect(w, r, to[r.URL.Path], http.StatusFound)
	})
	_, err := New(HostsIn(target.url), []string{first.host}).Text(t.Context(), first.url)
	wantFault(t, err, fault.Guard, "fetchHosts")
	if target.hits.Load() != 0 {
		t.Error("a refused redirect arrived")
	}
	both := New(nil, []string{first.host, target.host})
	if text, err := both.Text(t.Context(), first.url); text != "[on]("+target.url+"/dir/next)" {
		t.Errorf("got %q, %v", text, err)
	}
	_, err = both.Text(t.Context(), first.url+"/loop")
	wantFault(t, err, fault.Limit, "redirects")
	_, err = both.Text(t.Context(), first.url+"/ftp")
	wantFault(t, err, fault.Argument, "https://")
}

func TestMarkdown(t *testing.T) {
	const source = `<!doctype html><title>Guide</title><style>p{}</style><script>if (a<b) x()</script>
<h2>Set <em>up</em><a href="#up"></a></h2><p>Call  <code>Open</code> &amp; read <a href="../api?x=1">the
 <code>API</code></a>.<svg><svg/><text>icon</text></svg><a href="/empty"></a>
<ul><li><p>one</p><li></li><li><img alt="two"></ul>
<pre><code><span>if</span> a &lt; b {
	return
}</code></pre><table><tr><th>k<th>v<tr><td>a</td><td>1</td></table><pre>open`
	const want = "## Set *up*\n\nCall `Open` & read [the `API`](https://docs.example/api?x=1).\n\n- one\n\n" +
		"```\nif a < b {\n\treturn\n}\n```\n\n | k | v\n\n | a | 1\n\n```\nopen\n```"
	base, _ := url.Parse("https://docs.example/v1/guide")
	if got, err := markdown(strings.NewReader(source), *base); got != want {
		t.Errorf("got %v and\n%q\nwant\n%q", err, got, want)
	}
}

func TestTextTypes(t *testing.T) {
	json := strings.Repeat(" ", 2000) + `{"a":"<b>中文"}`
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html", "<meta charset=gbk><p>\xd6\xd0\xce\xc4", "中文"},
		{"text/plain; charset=gbk", "\xd6\xd0\xce\xc4", "中文"},
		{"application/json", json, json},
		{"text/markdown", "\ufeff# a\n\n  b", "# a\n\n  b"},
		{"", "<html><p>a", "a"},
		{"text/html", "", ""},
	} {
		s := serve(t, content(c.contentType, c.body))
		if got, err := s.client().Text(t.Context(), s.url); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.contentType, got, err)
		}
	}
	s := serve(t, content("application/pdf", "%PDF-1.7"))
	_, err := s.client().Text(t.Context(), s.url)
	wantFault(t, err, fault.Argument, "not text")
	s = serve(t, http.NotFound)
	_, err = s.client().Text(t.Context(), s.url)
	wantFault(t, err, fault.Argument, "404")
}

func TestSizeAndTimeAreBounded(t *testing.T) {
	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		chunk := []byte(strings.Repeat("<p>"+strings.Repeat("word ", 100), 100))
		for err := error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	})
	text, err := endless.client().Text(t.Context(), endless.url)
	if err != nil || len(text) != maxTextBytes+len(cutNotice) || !strings.HasSuffix(text, cutNotice) {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
	_, err = endless.client().Image(t.Context(), endless.url)
	wantFault(t, err, fault.Limit, "20 MiB")

	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	c := silent.client()
	c.timeout = 20 * time.Millisecond
	_, err = c.Text(t.Context(), silent.url)
	wantFault(t, err, fault.Limit, "took longer")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = c.Text(ctx, silent.url); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestImage(t *testing.T) {
	s := serve(t, content("image/jpeg", png))
	encoded := base64.StdEncoding.EncodeToString([]byte(png + "!"))
	for _, address := range []string{s.url, "data:image/gif;base64," + encoded, " DATA:;BASE64," + encoded[:8] + "\r\n" + strings.TrimRight(encoded[8:], "=")} {
		image, err := s.client().Image(t.Context(), address)
		if err != nil || image.MediaType != "image/png" || !strings.HasPrefix(string(image.Data), png) || s.client().Check(address) != nil {
			t.Errorf("%q: got %q, %v", address, image, err)
		}
	}
	_, err := s.client().Image(t.Context(), "data:image/png;base64,???")
	wantFault(t, err, fault.Argument, "base64")
	for data, want := range map[string]string{"\xff\xd8\xff\xe0": "image/jpeg", "GIF89a": "image/gif", "RIFF\x00\x00\x00\x00WEBPVP8 ": "image/webp", "<svg/>": "", "": ""} {
		if image, err := ImageOf([]byte(data)); image.MediaType != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", data, image.MediaType, err)
		}
	}
}
