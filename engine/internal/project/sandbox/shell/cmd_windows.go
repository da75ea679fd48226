package shell

import (
	"os/exec"
	"syscall"
)

// setCommandLine bypasses Go's quoting of arguments, which cmd does not understand.
func setCommandLine(cmd *exec.Cmd, line string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line}
}
