// Package web serves the local page: settings, runs and spend, on loopback and behind a token.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strconv"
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
	kind := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.Ext(name)]
	data, err := fs.ReadFile(page, name)
	if err != nil || kind == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	_, _ = w.Write(data)
}
