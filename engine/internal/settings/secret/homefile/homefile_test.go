package homefile

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var must = treetest.Must

func TestALockGuardsOneFileUntilItIsGivenBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "主目录", "keys")
	unlock, err := Lock(t.Context(), path)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, path); fault.KindOf(err) != fault.Conflict || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second holder got %v", err)
	}
	unlockOther, err := Lock(t.Context(), path+"2")
	must(t, err)
	unlockOther()
	unlock()
	unlock, err = Lock(t.Context(), path)
	must(t, err)
	unlock()
}

func TestAllThatIsMadeIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	home := filepath.Join(t.TempDir(), "home")
	path := filepath.Join(home, "keys")
	unlock, err := Lock(t.Context(), path)
	must(t, err)
	defer unlock()
	must(t, os.WriteFile(path, []byte("open to all"), 0o644))
	must(t, Write(path, nil))
	for name, want := range map[string]fs.FileMode{home: 0o700, path: 0o600, path + ".lock": 0o600} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestTheFileIsReplacedOnlyAfterItsStep(t *testing.T) {
	for want, stepErr := range map[string]error{"new": nil, "old": errors.New("the keychain is locked")} {
		dir, seen := t.TempDir(), ""
		treetest.Write(t, dir, files{"keys": "old"})
		err := WriteAfter(filepath.Join(dir, "keys"), []byte("new"), func() error {
			seen = treetest.Read(t, dir)["keys"]
			return stepErr
		})
		if left := treetest.Read(t, dir); !errors.Is(err, stepErr) || fault.KindOf(err) == fault.Storage || seen != "old" || !maps.Equal(left, files{"keys": want}) {
			t.Errorf("got %v; the step saw %q, and %q is left", err, seen, left)
		}
	}
}

func TestAnUnwritableHomeNamesTheFixAndTakesNoStep(t *testing.T) {
	dir := t.TempDir()
	treetest.Write(t, dir, files{"home": "a file"})
	path := filepath.Join(dir, "home", "keys")
	_, lockErr := Lock(t.Context(), path)
	writeErr := WriteAfter(path, nil, func() error { return errors.New("the step was taken") })
	for _, err := range []error{lockErr, writeErr} {
		if fault.KindOf(err) != fault.Storage || !strings.Contains(err.Error(), "TRIAD_HOME") {
			t.Errorf("got %v", err)
		}
	}
}
