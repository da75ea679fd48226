package secret

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret/nobus"
)

const key, origin = "sk-test-0123456789abcdef", "https://api.example.com"

func newHome(t *testing.T) string {
	t.Setenv("TRIAD_KEYRING", "")
	return filepath.Join(t.TempDir(), "home")
}

func TestKeyIsStoredPrivatelyAndBoundToItsOrigin(t *testing.T) {
	home := newHome(t)
	note, err := NewKeys(home).Set(t.Context(), "triad.../深度", origin, "\ufeff "+key+"\r\n")
	if err != nil || !strings.Contains(note, "not from programs that run as you") || !strings.Contains(note, "other than ~/.triad") {
		t.Fatalf("Set: %q, %v", note, err)
	}
	other := NewKeys(home)
	if got, err := other.Get(t.Context(), "triad.../深度", origin); got != key {
		t.Errorf("Get: %q, %v", got, err)
	}
	if got, err := other.Get(t.Context(), "triad.../深度", "https://other.example.com"); got != "" || fault.KindOf(err) != fault.NotFound {
		t.Errorf("Get for another origin: %q, %v", got, err)
	}
	err = filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		info, _ := entry.Info()
		if strings.Contains(string(data), key) || (runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0) {
			t.Errorf("%s holds the key or is open to others (%v)", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCacheFollowsAnotherProcess(t *testing.T) {
	home := newHome(t)
	server, terminal := NewKeys(home), NewKeys(home)
	for _, want := range []string{key, key + "-rotated"} {
		if _, err := terminal.Set(t.Context(), "a", origin, want); err != nil {
			t.Fatal(err)
		}
		if got, err := server.Get(t.Context(), "a", origin); got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	items, _ := filepath.Glob(filepath.Join(home, "keys", "triad-*"))
	if len(items) != 1 || os.Remove(items[0]) != nil {
		t.Fatalf("items after a rotation: %v", items)
	}
	if _, err := server.Get(t.Context(), "a", origin); err != nil {
		t.Errorf("a cached key went to the backend again: %v", err)
	}
	if err := terminal.Remove(t.Context(), "a"); err != nil {
		t.Fatal(err)
	}
	if got, _ := server.Get(t.Context(), "a", origin); got != "" {
		t.Error("a removed key is still served")
	}
}

func TestConcurrentSetsAreAllKept(t *testing.T) {
	home := newHome(t)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			if _, err := NewKeys(home).Set(t.Context(), fmt.Sprint(i), origin, key); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for i := range 4 {
		if got, err := NewKeys(home).Get(t.Context(), fmt.Sprint(i), origin); got != key {
			t.Errorf("key %d: %v", i, err)
		}
	}
}

func TestCleanNamesTheCauseWithoutTheKey(t *testing.T) {
	for pasted, cause := range map[string]string{
		" \n": "empty", "Bearer " + key: "space", key + "\x1b[201~": "control", key + "…x": "ASCII", strings.Repeat("k", 9000): "longer",
	} {
		if _, err := Clean(pasted); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), key) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestRedact(t *testing.T) {
	t.Setenv("SOME_API_KEY", key)
	keys := NewKeys(newHome(t))
	keys.Remember("ollama")
	keys.Remember(key + "-longer")
	if got := keys.Redact("ollama " + key + "-longer " + key); got != "ollama [redacted] [redacted]" {
		t.Error(got)
	}
	for _, short := range []string{"sk-1234", "abc123", "1234", "lm-studio"} {
		keys.Remember(short)
	}
	got := keys.Redact(`sk-1234 sk-1234, "\nabc123" 0fabc123e 1234 lm-studio`)
	if got != `[redacted] [redacted], "\n[redacted]" 0fabc123e 1234 lm-studio` {
		t.Error(got)
	}
}

// silentBus listens like a session bus that never answers, and counts who dials it.
func silentBus(t *testing.T) *atomic.Int32 {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a D-Bus keychain")
	}
	socket := filepath.Join(t.TempDir(), "bus")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	t.Setenv(nobus.Address, "unix:path="+socket)
	var dials atomic.Int32
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			dials.Add(1)
			defer conn.Close()
		}
	}()
	return &dials
}

func TestSilentBusDoesNotDelayStart(t *testing.T) {
	dials := silentBus(t)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if out, err := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestRedact$").CombinedOutput(); err != nil || dials.Load() != 0 {
		t.Fatalf("%v after %d dials: %s", err, dials.Load(), out)
	}
}

func TestSilentBusFallsBackToAFile(t *testing.T) {
	dials, keys := silentBus(t), NewKeys(newHome(t))
	if _, err := keys.Set(t.Context(), "a", origin, key); err != nil || dials.Load() != 0 {
		t.Fatalf("a scratch home dialled the bus %d times: %v", dials.Load(), err)
	}
	t.Setenv("TRIAD_KEYRING", "os")
	note, err := keys.Set(t.Context(), "a", origin, key)
	if err != nil || dials.Load() == 0 || !strings.Contains(note, "did not answer") {
		t.Fatalf("%q, %v after %d dials", note, err, dials.Load())
	}
}

func TestChildReportsAMissingKeychain(t *testing.T) {
	silentBus(t)
	t.Setenv(nobus.Address, "unix:path="+filepath.Join(t.TempDir(), "absent"))
	_, err := callChild(t.Context(), request{Op: opGet, Entry: Entry{Backend: string(osBackend())}})
	if err == nil || !strings.Contains(err.Error(), "not available") {
		t.Errorf("want the library's own error from the child, got %v", err)
	}
}

func BenchmarkRedact(b *testing.B) {
	keys, text := NewKeys(b.TempDir()), strings.Repeat("an ordinary line of some test's output\n", 250)
	for i := range 5 {
		keys.Remember(fmt.Sprint(key, i))
	}
	for b.Loop() {
		keys.Redact(text)
	}
}
