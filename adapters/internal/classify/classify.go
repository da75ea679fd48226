// Package classify turns every way in which a provider can fail into one typed error. Messages hold
// the vendor's words as they came: the caller redacts and bounds them.
package classify

import (
	"bytes"
	"cmp"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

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
	e.RetryAfter = delay(a.Header, body, text, e.Kind)
	e.Retryable = isTransient(e.Kind)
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

func isTransient(kind adapters.ErrorKind) bool {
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
	e.Retryable = isTransient(e.Kind)
	e.Overloaded = overloaded(a.Status)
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

const (
	day          = 24 * time.Hour
	longestDelay = 31 * day
	// Gemini's daily quotas start afresh at midnight Pacific time, which is at this hour in UTC or one before.
	quotaReset = 8 * time.Hour
)

// delay is how long the vendor asked us to wait, or zero.
func delay(header http.Header, body envelope, text string, kind adapters.ErrorKind) time.Duration {
	if kind == adapters.OutOfMoney {
		return untilLifted(text)
	}
	if slices.ContainsFunc(body.quotaIDs, func(id string) bool { return strings.Contains(id, "PerDay") }) {
		return time.Until(time.Now().Add(-quotaReset).Truncate(day).Add(day + quotaReset))
	}
	wait := cmp.Or(count(header.Get("Retry-After-Ms"), time.Millisecond), retryAfter(header), body.retryDelay)
	if wait == 0 && kind == adapters.RateLimit {
		_, rest, _ := strings.Cut(text, "try again in ")
		word, _, _ := strings.Cut(rest, " ")
		wait = cmp.Or(duration(strings.TrimRight(word, ".,")), reset(header))
	}
	return min(max(wait, 0), longestDelay)
}

// liftings are the ways in which vendors say when a usage limit ends.
// Z.ai and Zhipu give Beijing time without saying so.
var liftings = []struct {
	after, layout string
	zone          *time.Location
}{
	{"regain access on ", "2006-01-02 at 15:04", time.UTC},
	{"regain access on ", time.DateOnly, time.UTC},
	{"will reset at ", time.DateTime, beijing},
	{"将在 ", time.DateTime, beijing},
}

var beijing = time.FixedZone("CST", 8*60*60)

// untilLifted is the time until the moment that a refusal names, or zero if it names none.
func untilLifted(text string) time.Duration {
	for _, l := range liftings {
		_, rest, _ := strings.Cut(text, l.after)
		if at, err := time.ParseInLocation(l.layout, rest[:min(len(rest), len(l.layout))], l.zone); err == nil {
			return min(max(time.Until(at), time.Minute), longestDelay)
		}
	}
	return 0
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return count(value, time.Second)
}

// reset reads OpenAI's two limits. One that has requests left is not the one that was hit.
func reset(header http.Header) time.Duration {
	tokens := duration(header.Get("X-Ratelimit-Reset-Tokens"))
	if left := header.Get("X-Ratelimit-Remaining-Requests"); left != "" && left != "0" {
		return tokens
	}
	return max(tokens, duration(header.Get("X-Ratelimit-Reset-Requests")))
}

func duration(value string) time.Duration {
	d, _ := time.ParseDuration(value)
	return d
}

func count(value string, unit time.Duration) time.Duration {
	if n, _ := strconv.ParseFloat(value, 64); n > 0 {
		return time.Duration(min(n*float64(unit), float64(longestDelay)))
	}
	return 0
}
