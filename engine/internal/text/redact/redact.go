// Package redact takes secrets out of text, and puts them back.
//
//	token = "ghp_…"   becomes   token = "[redacted:1a2b3c4d5e6f]"
//
// A secret is one of triad's own keys, a value of one of the project's secret files, or a key of a
// well-known form. Each has a marker of its own, the same in every run, and no marker spans lines. So
// line numbers hold, and a model can edit or move a line that it was shown.
package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const markerStart = "[redacted:"

var markers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[redacted:[0-9a-f]{12}\]`) })

// Redactor is safe for concurrent use. A nil one changes nothing.
type Redactor struct {
	// Salt keeps a marker from confirming a guess at its secret. Without one, every marker is just [redacted].
	Salt func() []byte
	// Keys returns triad's own keys.
	Keys func() []string
	// Values, if set, returns the values of the project's secret files.
	Values func() *Values

	hidden sync.Map // marker → secret

	mu sync.RWMutex
	// met holds the keys found so far. Many are known only by what stands beside them, and a model may move them.
	met *index
}

// span is where a secret lies in a text.
type span struct{ start, end int }

// Text returns text without its secrets.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	spans := append(r.findKnown(text), r.learn(text)...)
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.replace(text, append(spans, r.met.find(text)...))
}

// Learn makes the keys in a text known wherever else they appear.
func (r *Redactor) Learn(data []byte) {
	if r != nil {
		r.learn(string(data))
	}
}

func (r *Redactor) learn(text string) []span {
	spans := findForms(text)
	if len(spans) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.met == nil {
		r.met = newIndex()
	}
	for _, s := range spans {
		r.met.add(text[s.start:s.end])
	}
	return spans
}

// Known leaves what only has the form of a key. It suits a model's answer: the model was shown no key, so
// such a one is its own example.
func (r *Redactor) Known(text string) string {
	if r == nil {
		return text
	}
	return r.replace(text, r.findKnown(text))
}

func (r *Redactor) findKnown(text string) (spans []span) {
	for _, key := range r.Keys() {
		spans = append(spans, findKey(text, key)...)
	}
	if r.Values != nil {
		spans = append(spans, r.Values().find(text)...)
	}
	return spans
}

// findKey takes a short key only where it stands alone, since it may also be a part of some word.
func findKey(text, key string) (spans []span) {
	const longKeyBytes = 10
	for from := 0; ; {
		at := strings.Index(text[from:], key)
		if at < 0 {
			return spans
		}
		start := from + at
		from = start + len(key)
		if len(key) >= longKeyBytes || startsWord(text, start) && !isAlnum(byteAt(text, from)) {
			spans = append(spans, span{start, from})
		}
	}
}

// replace gives secrets that overlap one marker.
func (r *Redactor) replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for i := 0; i < len(spans); {
		start, end := spans[i].start, spans[i].end
		for ; i < len(spans) && spans[i].start < end; i++ {
			end = max(end, spans[i].end)
		}
		out.WriteString(text[done:start])
		out.WriteString(r.marker(text[start:end]))
		done = end
	}
	out.WriteString(text[done:])
	return out.String()
}

func (r *Redactor) marker(secret string) string {
	if r.Salt == nil {
		return "[redacted]"
	}
	sum := sha256.Sum256(slices.Concat(r.Salt(), []byte(secret)))
	marker := fmt.Sprintf("%s%x]", markerStart, sum[:6])
	r.hidden.Store(marker, strings.Clone(secret))
	return marker
}

// Markers lists the markers in a text.
func Markers(text string) []string {
	if !strings.Contains(text, markerStart) {
		return nil
	}
	return markers().FindAllString(text, -1)
}

// Secret returns what a marker stands for, if this Redactor has met it in some text.
func (r *Redactor) Secret(marker string) (string, bool) {
	secret, ok := r.hidden.Load(marker)
	if !ok {
		return "", false
	}
	return secret.(string), true
}

// IsPrivate reports whether a secret holds one of triad's keys or a secret file's value.
func (r *Redactor) IsPrivate(secret string) bool { return len(r.findKnown(secret)) > 0 }

// Restore puts back the secrets that this Redactor knows, and leaves other markers.
func (r *Redactor) Restore(text string) string {
	if r == nil || !strings.Contains(text, markerStart) {
		return text
	}
	tried := false
	return markers().ReplaceAllStringFunc(text, func(marker string) string {
		if _, ok := r.Secret(marker); !ok && !tried {
			r.meetKnown()
			tried = true
		}
		secret, _ := r.Secret(marker)
		return cmp.Or(secret, marker)
	})
}

// meetKnown learns the markers that an earlier process may have given to keys and values.
func (r *Redactor) meetKnown() {
	known := slices.Clone(r.Keys())
	if r.Values != nil {
		known = slices.AppendSeq(known, maps.Keys(r.Values().all.has))
	}
	for _, secret := range known {
		r.marker(secret)
	}
}

func isAlnum(c byte) bool { return isDigit(c) || isUpper(c) || 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// byteAt is zero outside the text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// startsWord knows that \n, %20 and a terminal's colour code end in a letter or a digit.
func startsWord(text string, i int) bool {
	before := byteAt(text, i-1)
	return !isAlnum(before) || byteAt(text, i-2) == '\\' || byteAt(text, i-3) == '%' ||
		before == 'm' && strings.Contains(text[max(i-12, 0):i], "\x1b[")
}
