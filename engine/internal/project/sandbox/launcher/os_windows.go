package launcher

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Confining lists this system's back ends. Windows has none.
func Confining() []Backend { return nil }

func supervisorAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// adoptOrphans puts the supervisor in a job, so that whatever slips out of a command's own job ends with it.
func adoptOrphans() error {
	_, err := newJobObject(windows.CurrentProcess())
	return err
}

// tree is a command's shell, in a job object with all that it starts.
type tree struct {
	cmd *exec.Cmd
	job windows.Handle
}

func startTree(cmd *exec.Cmd) (tree, error) {
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	t := tree{cmd: cmd}
	var failure error
	err := cmd.Process.WithHandle(func(process uintptr) { t.job, failure = newJobObject(windows.Handle(process)) })
	return t, errors.Join(err, failure)
}

func newJobObject(process windows.Handle) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, errors.Join(err, windows.AssignProcessToJobObject(job, process))
}

func (t tree) wait() int {
	_ = t.cmd.Wait()
	return t.cmd.ProcessState.ExitCode()
}

func (t tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

func (t tree) end() { _ = windows.CloseHandle(t.job) }

func spaceOf(string) (disk space, known bool) { return space{}, false }
