package config

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/secret"
)

const testKey = "sk-test-0123456789abcdef"

// newStore makes a scratch home, with this file unless it is empty, and no vendor's key.
func newStore(t testing.TB, file string) *Store {
	for _, p := range catalog.Presets() {
		for _, name := range []string{p.EnvKey, p.EnvURL, p.SpareKey} {
			if name != "" {
				t.Setenv(name, "")
			}
		}
	}
	t.Setenv("AZURE_OPENAI_ENDPOINT", "")
	t.Setenv("TRIAD_KEYRING", "file")
	home := t.TempDir()
	s := NewStore(home, secret.NewKeys(home))
	if file != "" {
		write(t, s, file)
	}
	return s
}

func write(t testing.TB, s *Store, file string) {
	if err := os.WriteFile(s.Path(), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
}

func fileOf(s *Store) string {
	data, _ := os.ReadFile(s.Path())
	return string(data)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

// call reads an edit written as "ACTION [ID] [SPEC]".
func call(text string) Edit {
	head, spec, hasSpec := strings.Cut(text, "{")
	words := append(strings.Fields(head), "")
	e := Edit{}
	e.Action, e.ID = words[0], words[1]
	if hasSpec {
		if err := json.Unmarshal([]byte("{"+spec), &e.Spec); err != nil {
			panic(err)
		}
	}
	return e
}

func edit(t *testing.T, s *Store, calls ...string) (last Edited) {
	t.Helper()
	for _, text := range calls {
		var err error
		if last, err = s.Edit(t.Context(), call(text)); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return last
}

func wantError(t *testing.T, err error, kind fault.Kind, parts ...string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind {
		t.Fatalf("want a %s error with %q, got %s: %v", kind, parts, fault.KindOf(err), err)
	}
	if strings.Contains(err.Error(), testKey) {
		t.Errorf("the error holds the key: %v", err)
	}
	wantText(t, err.Error(), parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func wantPipeline(t *testing.T, s *Store, want string) {
	t.Helper()
	var got []string
	for _, l := range must(s.Load()).Layers {
		got = append(got, l.ID+"="+strings.Join(l.ModelIDs(), "+"))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("layers: got %q, want %q", got, want)
	}
}

func keyOf(t *testing.T, s *Store, endpointID string) (string, error) {
	return s.Key(t.Context(), must(must(s.Load()).EndpointTarget(endpointID)))
}
