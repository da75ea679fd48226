package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"triad/adapters"
	"triad/adapters/internal/classify"
)

const (
	longestMessage = 800
	// A key shorter than this is a dummy such as "ollama", and hiding it would garble messages.
	shortestSecret = 8
)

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
		word := regexp.MustCompile(`(^|[^[:alnum:]])` + regexp.QuoteMeta(strings.ToValidUTF8(key, "")) + `($|[^[:alnum:]])`)
		e.Message = word.ReplaceAllString(e.Message, "${1}[redacted]${2}")
	}
	if len(e.Message) > longestMessage {
		e.Message = e.Message[:longestMessage] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(e.Message, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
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
