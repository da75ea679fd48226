package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func init() { helpers["small-disk"] = runOnSmallDisk }

// runOnSmallDisk runs in a mount namespace of its own, with a temporary folder of 16 MB.
func runOnSmallDisk(args []string) error {
	check(syscall.Mount("tmpfs", args[0], "tmpfs", 0, "size=16m,nr_inodes=2000"))
	check(os.Setenv("TMPDIR", args[0]))
	for _, mode := range []string{"auto", "copy"} {
		for _, command := range []string{
			"cat /dev/zero > big",
			"cat /dev/zero > $TMPDIR/big 2> /dev/null; sleep 0.2; rm $TMPDIR/big; exit 1",
			"seq 3000 | xargs touch",
			"echo 'OSError: No space left on device'; exit 1",
		} {
			_, _, err := Run(context.Background(), Options{Mode: mode}, args[1], nil, []string{command})
			fmt.Print(err != nil && strings.Contains(err.Error(), "the disk filled"), " ")
		}
	}
	return nil
}

func TestFullDiskIsAnOutage(t *testing.T) {
	b := newBox(t, "auto", "overlay")
	if os.Geteuid() != 0 {
		t.Skip("only root can mount")
	}
	cmd := exec.Command(must(os.Executable()), "helper", "small-disk", t.TempDir(), b.root)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, _ := cmd.CombinedOutput(); string(output) != strings.Repeat("true true true false ", 2) {
		t.Errorf("%s", output)
	}
}
