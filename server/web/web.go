// Package web serves the local page: settings, runs and spend, on loopback and behind a token.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"triad/engine"
)

//go:embed page
var page embed.FS

// drainWithin is how long a request under way, such as an edit of the config, gets to finish.
const drainWithin = time.Second

// Serve serves the page on a port of 127.0.0.1, a free one for zero, until ctx ends. Once it
// listens, it calls ready with the address to open, which holds the token.
func Serve(ctx context.Context, e *engine.Engine, port int, ready func(url string)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return fmt.Errorf("cannot serve the page on port %d; choose another port, or 0 for a free one: %w", port, err)
	}
	guard := newGuard(listener.Addr().(*net.TCPAddr).Port)
	server := &http.Server{
		Handler:           guard.protect(routes(e)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	ready("http://" + listener.Addr().String() + "/?token=" + guard.token)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainWithin)
	defer cancel()
	if err := server.Shutdown(drain); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// serveAsset names each type itself: Windows takes them from a registry that may call a script
// text/plain, and a browser then refuses to run it.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := path.Join("page", r.URL.Path)
	if r.URL.Path == "/" {
		name = "page/index.html"
	}
	kinds := map[string]string{
		".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml",
	}
	kind := kinds[path.Ext(name)]
	data, err := fs.ReadFile(page, name)
	if err != nil || kind == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	_, _ = w.Write(data)
}

const (
	tokenHeader = "X-Triad-Token"
	// Trusted Types without a policy make every assignment of markup, such as innerHTML, throw.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'"
)

// guard lets in only the browser that was given the printed address.
type guard struct {
	port  string
	token string
	// pass is the cookie's value. A browser sends cookies to every port of a host, so other local
	// servers see it: it is not the token, and it opens the page's own files alone.
	pass string
}

func newGuard(port int) guard {
	return guard{port: strconv.Itoa(port), token: rand.Text(), pass: rand.Text()}
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch {
		case !g.admit(w, r):
			http.Error(w, "Open the whole address that `triad ui` printed, with its token.\n"+
				"请打开 `triad ui` 输出的完整地址（含令牌）。", http.StatusUnauthorized)
		case !g.isOwn(r):
			http.Error(w, "This page answers only to its own address on 127.0.0.1 or localhost.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// admit reports whether a request has the token. One that has it in its address gets the cookie.
func (g guard) admit(w http.ResponseWriter, r *http.Request) bool {
	if strings.HasPrefix(r.URL.Path, "/api/") {
		return same(r.Header.Get(tokenHeader), g.token)
	}
	name := "triad-" + g.port
	if same(r.URL.Query().Get("token"), g.token) {
		cookie := &http.Cookie{Name: name, Value: g.pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
		http.SetCookie(w, cookie)
		return true
	}
	cookie, err := r.Cookie(name)
	return err == nil && same(cookie.Value, g.pass)
}

// isOwn refuses a foreign name that resolves to loopback, and a request made by another site.
func (g guard) isOwn(r *http.Request) bool {
	host, origin := strings.ToLower(r.Host), r.Header.Get("Origin")
	name := strings.TrimSuffix(host, ":"+g.port)
	return (name == "127.0.0.1" || name == "localhost") && (origin == "" || origin == "http://"+host)
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
