package secret

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/settings/secret/nobus"
)

// busConfig names no folder of services, so the bus can start no program by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:path=%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

func startDaemon(t *testing.T, cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

// secretService starts GNOME's keyring, unlocked, on a bus and in a home that are the test's own.
func secretService(t *testing.T) *exec.Cmd {
	for _, program := range []string{"dbus-daemon", "dbus-send", "gnome-keyring-daemon", "secret-tool"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not on PATH; .ci/install installs it", program)
		}
	}
	dir := t.TempDir()
	socket, config := filepath.Join(dir, "bus"), filepath.Join(dir, "bus.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, busConfig, socket), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "GNOME_KEYRING_CONTROL"} {
		t.Setenv(name, dir)
	}
	t.Setenv(nobus.Address, "unix:path="+socket)
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+socket)

	bus := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	address, err := bus.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	startDaemon(t, bus)
	if _, err := bufio.NewReader(address).ReadString('\n'); err != nil {
		t.Fatalf("the bus did not start: %v", err)
	}
	keyring := exec.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("a password")
	startDaemon(t, keyring)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		out, _ := exec.Command("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/collection/login",
			"org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked").CombinedOutput()
		if strings.Contains(string(out), "false") {
			return keyring
		}
		if time.Now().After(deadline) {
			t.Fatalf("the keyring did not open: %s", out)
		}
	}
}

func TestAKeyLivesInARealSecretService(t *testing.T) {
	home := newHome(t)
	daemon := secretService(t)
	t.Setenv("TRIAD_KEYRING", "os")
	keys := NewKeys(home)
	var items []string
	// held counts the items, old and new, that another client finds in the keyring.
	held := func() (count int) {
		for _, item := range items {
			if out, _ := exec.Command("secret-tool", "search", "profile", item).Output(); len(out) > 0 {
				count++
			}
		}
		return count
	}
	for _, value := range []string{key + "-old", key} {
		if note, err := keys.Set(t.Context(), "a", origin, value); err != nil || !strings.Contains(note, "in the OS keychain (secret-service)") {
			t.Fatalf("%q, %v", note, err)
		}
		stored, _ := keys.List()
		items = append(items, stored[0].Item)
	}
	if got, err := NewKeys(home).Get(t.Context(), "a", origin); err != nil || got != key || held() != 1 {
		t.Fatalf("got %q, %v, with %d items in the keyring", got, err, held())
	}
	if _, err := os.Stat(keys.fileDir()); err == nil {
		t.Error("a key file was made too")
	}

	if err := keys.Remove(t.Context(), "a"); err != nil || held() != 0 {
		t.Fatalf("%v, with %d items left in the keyring", err, held())
	}

	if _, err := keys.Set(t.Context(), "b", origin, key); err != nil {
		t.Fatal(err)
	}
	_, _ = daemon.Process.Kill(), daemon.Wait()
	if _, err := NewKeys(home).Get(t.Context(), "b", origin); err == nil || !strings.Contains(err.Error(), "triad key set") {
		t.Errorf("with the keyring gone, want advice, got %v", err)
	}
}
