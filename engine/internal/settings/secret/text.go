package secret

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret/homefile"
	"triad/engine/internal/text/redact"
)

const (
	maxKeyBytes = 8192
	// A key below longKeyBytes may also be a part of some word, and one below shortestKeyBytes is no secret.
	longKeyBytes, shortestKeyBytes = 10, 5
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

type seenKeys struct {
	environment sync.Once
	mu          sync.RWMutex
	// keys is replaced, never changed.
	keys []string
}

func (r *seenKeys) current() []string {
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
	k.seen.keys = append(slices.Clone(k.seen.keys), key)
}

// known lists every key that this process has seen, and the value of every variable whose name ends in
// _API_KEY, as each preset's does.
func (k *Keys) known() []string {
	k.seen.environment.Do(func() {
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_API_KEY") {
				k.Remember(value)
			}
		}
	})
	return k.seen.current()
}

// Redact removes triad's own keys from a message that belongs to no run.
func (k *Keys) Redact(text string) string { return (&redact.Redactor{Keys: k.known}).Known(text) }

// Redactor returns what removes all secrets for one run. values is called at its first use, and may be nil.
func (k *Keys) Redactor(values func() *redact.Values) *redact.Redactor {
	r := &redact.Redactor{Salt: sync.OnceValue(k.salt), Keys: k.known}
	if values != nil {
		r.Values = sync.OnceValue(values)
	}
	return r
}

// salt is kept in the home, so that a resumed run gives each secret the marker that its model has seen.
// Where it cannot be kept, an edit that holds an earlier marker is refused, and nothing is lost.
func (k *Keys) salt() []byte {
	path := filepath.Join(k.home, "redaction.salt")
	if unlock, err := homefile.Lock(context.Background(), path); err == nil {
		defer unlock()
	}
	salt, err := os.ReadFile(path)
	if err != nil {
		salt = []byte(rand.Text())
		_ = homefile.Write(path, salt)
	}
	return salt
}
