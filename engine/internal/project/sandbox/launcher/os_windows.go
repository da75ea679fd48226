package launcher

import (
	"cmp"
	"errors"
	"os/exec"
	"syscall"
	"time"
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
	// Commands inherit this process's hidden console, and many print in its code page.
	const utf8 = 65001
	_ = errors.Join(windows.SetConsoleCP(utf8), windows.SetConsoleOutputCP(utf8))
	_, err := newJobObject(windows.CurrentProcess())
	return err
}

// tree is a command's shell, in a job object with all that it starts.
type tree struct {
	cmd *exec.Cmd
	job windows.Handle
}

// startTree lets the process run only once it is in the job, or a child that it starts at once would escape.
func startTree(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	t := tree{cmd: cmd}
	var failure error
	err := cmd.Process.WithHandle(func(process uintptr) {
		t.job, failure = newJobObject(windows.Handle(process))
		status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process)
		if status != 0 {
			failure = windows.NTStatus(status)
		}
	})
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
	const windowsNotFound, notFound = 9009, 127
	if t.cmd.ProcessState.ExitCode() == windowsNotFound {
		return notFound
	}
	return t.cmd.ProcessState.ExitCode()
}

func (t tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

func (t tree) end() { _ = windows.CloseHandle(t.job) }

func spaceOf(string) (disk space, known bool) { return space{}, false }

// endOrphans has nothing to do, since the job ends them with the supervisor.
func endOrphans() {}

func wasRead(string) bool                { return false }
func (*Job) survey()                     {}
func (*Job) lendLimit() (restore func()) { return func() {} }

const usageInterval = 100 * time.Millisecond

func (t tree) usage(Limits) usage {
	var counts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	var peaks windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&counts)), uint32(unsafe.Sizeof(counts)), nil)
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&peaks)), uint32(unsafe.Sizeof(peaks)), nil)
	return usage{processes: int(counts.active), memoryMB: int(peaks.PeakJobMemoryUsed >> 20)}
}
