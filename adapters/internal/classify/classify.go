// Package classify turns every way in which a provider can fail into one typed error. Messages hold
// the vendor's words as they came: the caller redacts and bounds them.
package classify

import (
	"bytes"
	"cmp"
	"html"
	"net/http"
	"slices"
	"strings"

	"triad/adapters"
)

// Answer is a failure as it arrived: an error status, or a body or frame inside a 200.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	// Sent is the request's body. Only a parameter that is in it can have been refused.
	Sent []byte
}

// examined bounds the part of a message that is searched, since some vendors echo the whole prompt.
const examined = 4096

// Failure classifies an answer. The body's code counts before the status.
func Failure(a Answer) *adapters.Error {
	e := &adapters.Error{Status: a.Status, Unbilled: a.Status >= 300 && !gatewayGaveUp(a.Status)}
	if bytes.HasPrefix(bytes.TrimSpace(a.Body), []byte("<")) {
		return page(e, a)
	}
	body := parse(a.Body)
	e.Message = body.words(a)
	status := a.Status
	if status < 300 {
		status = body.status
	}
	text := plain(body.message)
	e.Kind = kindByBody(body, text, status)
	if mayBeParameter(e.Kind, status) {
		e.Parameter, e.Limit = refusedParameter(plain(body.param), text, a.Sent)
		if e.Parameter != "" {
			e.Kind = adapters.Parameter
		}
	}
	if room := allowance(text, a.Sent); room > 0 {
		e.Kind, e.Parameter, e.Limit = adapters.Parameter, adapters.ParamRoom, room
	}
	e.Kind = cmp.Or(e.Kind, kindByStatus(status))
	e.Overloaded = e.Kind == adapters.Unavailable && (overloaded(status) || body.hasCode(overloadCodes...))
	// OpenRouter answers so while other requests hold the credit.
	if status == http.StatusPaymentRequired && a.Header.Get("Retry-After") != "" {
		e.Kind = adapters.RateLimit
	}
	e.RetryAfter, e.Retryable = delay(a.Header, body, text, e.Kind), passes(e.Kind)
	return e
}

func (e envelope) words(a Answer) string {
	message := e.message
	if message == "" && len(e.codes) == 0 {
		return cmp.Or(string(bytes.TrimSpace(a.Body)), http.StatusText(a.Status), "no reason given")
	}
	if len(e.codes) > 0 {
		message += " (" + e.codes[0] + ")"
	}
	return message
}

// plain lowers the case of a message and gives it one kind of quotation mark.
func plain(message string) string {
	return strings.Map(func(r rune) rune {
		if r == '`' || r == '"' {
			return '\''
		}
		return r
	}, strings.ToLower(message[:min(len(message), examined)]))
}

func passes(kind adapters.ErrorKind) bool {
	return kind == adapters.RateLimit || kind == adapters.Unavailable || kind == adapters.Timeout
}

func overloaded(status int) bool { return status == http.StatusServiceUnavailable || status == 529 }

// gatewayGaveUp says that something in between stopped waiting, so the model may have run and billed.
func gatewayGaveUp(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusBadGateway ||
		status == http.StatusGatewayTimeout || status >= 520 && status < 529
}

func mayBeParameter(kind adapters.ErrorKind, status int) bool {
	refusal := []int{0, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}
	return slices.Contains(refusal, status) && (kind == "" || kind == adapters.ContextLength) ||
		kind == adapters.BadRequest
}

func kindByStatus(status int) adapters.ErrorKind {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return adapters.Auth
	case http.StatusPaymentRequired:
		return adapters.OutOfMoney
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return adapters.NotFound
	case http.StatusRequestTimeout, http.StatusGatewayTimeout, 522, 524:
		return adapters.Timeout
	case http.StatusRequestEntityTooLarge:
		return adapters.ContextLength
	case http.StatusTooManyRequests:
		return adapters.RateLimit
	}
	if status >= 300 && status < 500 || status == http.StatusNotImplemented {
		return adapters.BadRequest
	}
	return adapters.Unavailable
}

// page describes HTML that came in place of an API's answer.
func page(e *adapters.Error, a Answer) *adapters.Error {
	e.Kind = adapters.BadReply
	if a.Status >= 300 {
		e.Kind = kindByStatus(a.Status)
	}
	e.Retryable, e.Overloaded = passes(e.Kind), overloaded(a.Status)
	e.RetryAfter = delay(a.Header, envelope{}, "", e.Kind)
	e.Unbilled = !gatewayGaveUp(a.Status)
	e.Message = "the reply is an HTML page"
	for _, tag := range []string{"<title", "<TITLE"} {
		_, rest, _ := bytes.Cut(a.Body, []byte(tag))
		_, rest, _ = bytes.Cut(rest, []byte(">"))
		if title, _, found := bytes.Cut(rest, []byte("<")); found {
			e.Message += " titled “" + html.UnescapeString(string(bytes.TrimSpace(title))) + "”"
			break
		}
	}
	if !e.Retryable {
		e.Message += ", not an API's answer; the endpoint's baseUrl may lack /v1, or a proxy may be in the way"
	}
	return e
}
