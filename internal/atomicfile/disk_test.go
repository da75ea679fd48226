package atomicfile

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestAFileThatIsBrieflyInUseIsReplaced(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	if err := Write(name, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" {
		inUseErrors = []error{syscall.EBUSY}
		defer func() { inUseErrors = nil }()
	}
	tries := 0
	disk := Disk{Before: func(operation, _ string) error {
		if operation != "rename" {
			return nil
		}
		tries++
		switch {
		case tries == 3:
			return reader.Close()
		case runtime.GOOS != "windows": // only there does the open file itself stand in the way
			return syscall.EBUSY
		}
		return nil
	}}
	err = disk.Replace(name, []byte("new"), 0o600, nil)
	if got, _ := os.ReadFile(name); err != nil || string(got) != "new" || tries != 3 {
		t.Errorf("got %q and %v after %d tries, want the new text after 3", got, err, tries)
	}
}
