//go:build unix && !(linux && (amd64 || arm64))

package launcher

import (
	"encoding/gob"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func supervisorAttributes(Backend, bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func (j *Job) enter(*gob.Decoder) error {
	if j.Backend != Seatbelt && j.Backend != Off {
		return fmt.Errorf("it is not built for %s processors", runtime.GOARCH)
	}
	return nil
}

func (j *Job) start(cmd *exec.Cmd) (tree, error) {
	if j.Backend == Seatbelt {
		cmd.Path, cmd.Args = sandboxExec, slices.Concat([]string{sandboxExec}, j.seatbeltArguments(), cmd.Args)
	}
	return startTree(cmd)
}

// endOrphans can do nothing here: macOS hands a process that left its group to launchd.
func endOrphans() {}
