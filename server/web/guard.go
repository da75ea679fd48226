package web

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
)

const (
	tokenHeader = "X-Triad-Token"
	// Trusted Types without a policy make every assignment of markup, such as innerHTML, throw.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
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
			http.Error(w, "Open the whole address that `triad ui` printed, with its token.\n请打开 `triad ui` 输出的完整地址（含令牌）。", http.StatusUnauthorized)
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
		http.SetCookie(w, &http.Cookie{Name: name, Value: g.pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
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
