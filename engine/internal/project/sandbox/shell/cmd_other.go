//go:build !windows

package shell

import (
	"errors"
	"os/exec"
)

func setCommandLine(cmd *exec.Cmd, _ string) { cmd.Err = errors.ErrUnsupported }
