package secret

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"triad/engine/internal/fault"
)

const (
	maxKeyBytes = 8192
	// A key below longKeyBytes may also be a part of some word, and one below shortestKeyBytes is no secret.
	longKeyBytes, shortestKeyBytes = 10, 5
	// Redacted stands where a key was.
	Redacted = "[redacted]"
)

// Clean undoes what pasting does to a key, and refuses one that could not be sent in a header. Its
// errors never quote the key.
func Clean(pasted string) (string, error) {
	key := strings.TrimFunc(pasted, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '"' || r == '\''
	})
	if key == "" {
		return "", fault.New(fault.Argument, "the key is empty; paste the key from the vendor's console")
	}
	if len(key) > maxKeyBytes {
		return "", fault.New(fault.Argument, "the key is longer than %d bytes; paste the key alone", maxKeyBytes)
	}
	for i, r := range key {
		var cause string
		switch {
		case unicode.IsSpace(r):
			cause = "a space or line break"
		case unicode.IsControl(r):
			cause = "a control character"
		case r > unicode.MaxASCII:
			cause = "a character that is not ASCII"
		default:
			continue
		}
		return "", fault.New(fault.Argument, "the key has %s at position %d; copy it again, alone and without a "+
			"word such as Bearer", cause, i+1)
	}
	return key, nil
}

type redactor struct {
	environment sync.Once
	mu          sync.RWMutex
	// keys are longest first, so that a key that begins with another goes whole. The slice is
	// replaced, never changed.
	keys []string
}

func (r *redactor) current() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys
}

// isDummy recognises the stand-ins that local servers are given, such as "ollama", "lm-studio" and
// "1234". They are ordinary words too, and removing them would garble a task.
func isDummy(key string) bool {
	mixed := strings.ContainsFunc(key, unicode.IsLetter) && strings.ContainsFunc(key, unicode.IsDigit)
	return len(key) < shortestKeyBytes || len(key) < longKeyBytes && !mixed && !strings.HasPrefix(key, "sk-")
}

// redactWord removes a key wherever no letter or digit adjoins it.
func redactWord(text, key string) string {
	if !strings.Contains(text, key) {
		return text
	}
	// The text may be JSON, in which a line break before the key ends in a letter.
	word := regexp.MustCompile(`(^|\\[nrt]|[^[:alnum:]])` + regexp.QuoteMeta(key) + `($|[^[:alnum:]])`)
	// Two keys that are one character apart share it, so the second is found by a second pass.
	for range 2 {
		text = word.ReplaceAllString(text, "${1}"+Redacted+"${2}")
	}
	return text
}

// Remember makes Redact remove a key that came from somewhere else.
func (k *Keys) Remember(key string) {
	if clean, err := Clean(key); err == nil {
		key = clean
	}
	if isDummy(key) || slices.Contains(k.seen.current(), key) {
		return
	}
	k.seen.mu.Lock()
	defer k.seen.mu.Unlock()
	keys := append(slices.Clone(k.seen.keys), key)
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) })
	k.seen.keys = keys
}

// Redact removes every key that this process has seen, and the value of every variable whose name
// ends in _API_KEY, as each preset's does.
func (k *Keys) Redact(text string) string {
	k.seen.environment.Do(func() {
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_API_KEY") {
				k.Remember(value)
			}
		}
	})
	for _, key := range k.seen.current() {
		if len(key) < longKeyBytes {
			text = redactWord(text, key)
		} else {
			text = strings.ReplaceAll(text, key, Redacted)
		}
	}
	return text
}
