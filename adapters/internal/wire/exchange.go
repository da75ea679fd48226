package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"triad/adapters"
	"triad/adapters/internal/classify"
)

const (
	maxReply = 64 << 20
	// lingering is how long the end of a finished reply is awaited, so that its connection can be reused.
	lingering = 50 * time.Millisecond
	// patience times the longest silence is how long a reply may stay open without content,
	// as it does while a model thinks unseen.
	patience = 10
)

var (
	errSilence   = errors.New("silence")
	errNoContent = errors.New("no content")
)

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConns:        1024,
			MaxIdleConnsPerHost: 256,
			IdleConnTimeout:     90 * time.Second,
		},
		// Keys and prompts stay with the origin that they were meant for.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			if len(via) > 5 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme ||
				next.URL.Host != first.URL.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
})

// exchange makes one HTTP request, and hands a successful answer to read.
func (m *model) exchange(
	ctx context.Context, method string, target *url.URL, body []byte, read func(answer) *adapters.Error,
) *adapters.Error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := m.endpoint.Silence
	if longest := time.Duration(math.MaxInt64 / patience); silence <= 0 || silence > longest {
		silence = longest
	}
	watchdog := time.AfterFunc(silence, func() { cancel(errSilence) })
	defer watchdog.Stop()
	idling := time.AfterFunc(patience*silence, func() { cancel(errNoContent) })
	defer idling.Stop()

	// The transport asks for another connection only when the last one did not deliver the request.
	var connected atomic.Bool
	request, failure := m.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), method, target, body)
	if failure != nil {
		return failure
	}
	broken := func(err error) *adapters.Error { return brokenBy(ctx, err, silence) }
	response, err := client().Do(request)
	if err != nil {
		failure = broken(err)
		failure.Unbilled = !connected.Load()
		return failure
	}
	defer response.Body.Close()

	source := watched{http.MaxBytesReader(nil, response.Body, maxReply), watchdog, silence}
	progressed := func() { idling.Reset(patience * silence) }
	a := answer{response: response, body: bufio.NewReader(source), sent: body, broken: broken, progressed: progressed}
	if response.StatusCode >= http.StatusMultipleChoices {
		return a.refusal()
	}
	failure = read(a)
	if failure == nil {
		watchdog.Reset(lingering)
		_, _ = io.CopyN(io.Discard, response.Body, 4096)
	}
	return failure
}

func (m *model) request(
	ctx context.Context, method string, target *url.URL, body []byte,
) (*http.Request, *adapters.Error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, refuse(adapters.BadRequest, "the endpoint's baseUrl and path do not make a URL")
	}
	header := request.Header
	header.Set("User-Agent", "triad")
	header.Set("Content-Type", "application/json")
	switch key := m.endpoint.Key; {
	case key == "":
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, refuse(adapters.Auth, "the key holds a line break or another control character")
	case m.spec.KeyHeader != "":
		header.Set(m.spec.KeyHeader, key)
	case m.endpoint.Vendor == "azure":
		header.Set("Api-Key", key)
	default:
		header.Set("Authorization", "Bearer "+key)
	}
	for name, value := range m.spec.Headers {
		header.Set(name, value)
	}
	for name, value := range m.endpoint.Headers {
		header.Set(name, strings.TrimSpace(value))
	}
	return request, nil
}

// watched puts off the watchdog whenever a reply is awaited anew.
type watched struct {
	source   io.Reader
	watchdog *time.Timer
	silence  time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.silence)
	return w.source.Read(p)
}

// brokenBy explains why a connection could not be made or read.
func brokenBy(ctx context.Context, err error, silence time.Duration) *adapters.Error {
	// Its text would repeat the URL, query included.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(context.Cause(ctx), errSilence):
		return transient(adapters.Timeout, "nothing arrived for %s; raise timeoutMs if the model is only slow", silence)
	case errors.Is(context.Cause(ctx), errNoContent):
		return transient(adapters.Timeout,
			"the reply stayed open for %s without content; raise timeoutMs if the model thinks that long",
			patience*silence)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return failed(adapters.Timeout, "time ran out before the reply was complete")
	case ctx.Err() != nil:
		return failed(adapters.Cancelled, "the request was cancelled")
	case tooLarge:
		return failed(adapters.BadReply, "the reply is past the limit of %d MiB", maxReply>>20)
	case untrusted, errors.Is(err, http.ErrSchemeMismatch), strings.Contains(err.Error(), "invalid header field"):
		return failed(adapters.Unavailable, "%v; check the endpoint's baseUrl and headers", err)
	}
	return transient(adapters.Unavailable,
		"the connection failed: %v; check that the server is running and can be reached", err)
}

const (
	longestMessage = 800
	// A key shorter than this is a dummy such as "ollama", and hiding it would garble messages.
	shortestSecret = 8
)

// failed is a failure that another try would not mend.
func failed(kind adapters.ErrorKind, format string, args ...any) *adapters.Error {
	return &adapters.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// transient is a failure that is worth another try.
func transient(kind adapters.ErrorKind, format string, args ...any) *adapters.Error {
	return &adapters.Error{Kind: kind, Message: fmt.Sprintf(format, args...), Retryable: true}
}

// refuse is a failure found before anything was sent.
func refuse(kind adapters.ErrorKind, format string, args ...any) *adapters.Error {
	return &adapters.Error{Kind: kind, Message: fmt.Sprintf(format, args...), Unbilled: true}
}

// present makes a failure fit to show: no secret, no control character, a bounded length, and advice.
func (m *model) present(e *adapters.Error, target *url.URL) *adapters.Error {
	e.URL = "endpoint"
	if target != nil {
		e.URL = shown(target)
	}
	advice := classify.Advice(e)
	for _, secret := range m.secrets(target) {
		e.Message = strings.ReplaceAll(e.Message, secret, "[redacted]")
		e.URL = strings.ReplaceAll(e.URL, secret, "[redacted]")
	}
	// A refusal of the key is the one message that is likely to quote it, so there even a short one goes.
	if key := m.endpoint.Key; key != "" && e.Kind == adapters.Auth {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(key, ""))
		word := regexp.MustCompile(`(^|[^[:alnum:]])` + quoted + `($|[^[:alnum:]])`)
		e.Message = word.ReplaceAllString(e.Message, "${1}[redacted]${2}")
	}
	if len(e.Message) > longestMessage {
		e.Message = e.Message[:longestMessage] + "…"
	}
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(strings.ToValidUTF8(e.Message, ""), isBlank)
	e.Message = strings.Join(words, " ")
	if advice != "" {
		e.Message = strings.TrimRight(e.Message, ".") + ". " + advice
	}
	return e
}

// secrets returns the longest first, so that one which holds another is hidden whole.
func (m *model) secrets(target *url.URL) []string {
	secrets := []string{m.endpoint.Key}
	for _, value := range m.endpoint.Headers {
		value = strings.TrimSpace(value)
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	if target != nil {
		password, _ := target.User.Password()
		secrets = append(secrets, password)
		for name, values := range target.Query() {
			if name != "api-version" {
				secrets = append(secrets, values...)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
}
