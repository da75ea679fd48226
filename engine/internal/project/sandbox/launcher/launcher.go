// Package launcher runs commands under a supervisor, which is this same binary started again. The
// supervisor builds the confinement, outlives no server, and leaves no process behind.
//
// It reads a Job from its stdin and stops when that closes. It answers on its stdout, which no
// command inherits, so a command cannot pose as a failure of the launcher or the reverse.
package launcher

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"triad/engine/internal/project/sandbox/gocache"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/shell"
	"triad/engine/internal/project/sandbox/view"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// Job is all that the supervisor knows.
type Job struct {
	Backend  Backend
	Plan     *policy.Plan
	Scratch  string // the real folder that commands write
	Dir      string // the view of the workspace, as commands see it
	GoCache  string // the Go build cache, as commands see it
	Temp     string // a second one, for the TMPDIR of a copy
	Network  bool
	Ports    []int // of the machine's loopback, which stay open while the network is closed
	Sealed   bool  // not even a loopback that is shared may be reached
	Env      []string
	Shell    shell.Shell
	Changes  workspace.Changeset
	Watch    []string // files outside Changes, of which the commands' writes are reported
	Commands []string
	Program  *Program // if set, it runs in the place of the commands
	Timeout  time.Duration
	Limits   Limits

	ReadTests   bool
	Helper      string // this binary, if it is still on disk
	ScriptShell string // bash or sh, for the scripts that ask test runners; empty where there is neither
	Only        *testreport.Selection
	// OnFirstPass stays in the server. The supervisor knows of it through AnnouncePass.
	OnFirstPass  func()
	AnnouncePass bool
}

// The overlay's upper layers: on the enclosing repository or, where that cannot be mounted, on the workspace alone.
const baseLayer, rootLayer = "upper-base", "upper-root"

// UpperLayer returns the real folder that holds what was written to the workspace under an overlay.
func (j *Job) UpperLayer() string {
	own := filepath.Join(j.Scratch, rootLayer)
	if _, err := os.Lstat(own); err == nil {
		return own
	}
	return filepath.Join(j.Scratch, baseLayer, strings.TrimPrefix(j.Plan.Root, j.Plan.Base))
}

// CommandResult is what became of one command.
type CommandResult struct {
	Exit     int
	Ms       int64
	Output   string
	TimedOut bool
	Altered  []string
	Written  map[string]view.Digest // of Job.Watch
	Tests    *testreport.Report
	Restored []string // a program's settings that were put back
	// Stopped says which limit the command went past, if any.
	Stopped string
	// Refused says that it was refused a connection, and Opened lists the masked files that it read.
	Refused bool
	Opened  []string
}

// answer ends a job, unless it only carries a part of a program's output, or news of a test's pass.
type answer struct {
	Stdout, Stderr []byte
	FirstPass      bool

	Outcomes []CommandResult
	Failure  string
	DiskFull bool
}

const supervisorName = "triad-sandbox"

// init turns the process into a helper before main, or a test binary's main, can start.
func init() {
	switch {
	case len(os.Args) == 1 && os.Args[0] == supervisorName:
		exit(supervise())
	case len(os.Args) == 4 && os.Args[1] == gocache.Argument:
		exit(gocache.Serve(os.Stdin, os.Stdout, os.Args[2], os.Args[3]))
	case len(os.Args) > 4 && os.Args[1] == testreport.WrapArgument:
		syscall.Exit(testreport.Wrap(os.Args[2], os.Args[3], os.Args[4:]))
	}
}

// exit bypasses os.Exit, whose hooks for the race detector and for coverage belong to the real program.
func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// Launch starts a supervisor and gives it the job, which prepare completes meanwhile.
func (j *Job) Launch(ctx context.Context, prepare func() error) ([]CommandResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, err := supervisor(ctx)
	if err != nil {
		return nil, err
	}
	var crash bytes.Buffer
	cmd.Stderr, cmd.SysProcAttr = &crash, supervisorAttributes()
	if err := j.Backend.isolate(ctx, j, cmd); err != nil {
		return nil, err
	}
	reply, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.WaitDelay = lifeline.Close, 10*time.Second
	if err := cmd.Start(); err != nil {
		return nil, plainly(fmt.Errorf("starting the launcher: %w", err))
	}
	if err := prepare(); err != nil {
		_ = lifeline.Close()
		_ = cmd.Wait()
		return nil, err
	}
	sent := j.send(gob.NewEncoder(lifeline))
	if sent != nil {
		_ = lifeline.Close()
	}
	got, err := j.receive(gob.NewDecoder(reply))
	_ = lifeline.Close()
	ended := cmd.Wait()
	if err != nil {
		err = fmt.Errorf("the launcher gave no answer: %w %.500s", errors.Join(ended, sent, err), crash.String())
		return nil, plainly(err)
	}
	if got.DiskFull {
		return nil, ErrDiskFull
	}
	if got.Failure != "" {
		return nil, plainly(errors.New(got.Failure))
	}
	return got.Outcomes, nil
}

// send has the supervisor mount an overlay while the search for secret files is still going on.
func (j *Job) send(to *gob.Encoder) error {
	registerBackends()
	err := to.Encode(j)
	if err != nil || !j.Backend.Traits().InPlace {
		return err
	}
	j.Plan.CoverSecrets()
	return to.Encode(j.Plan.Covers)
}

// registerBackends lets a job carry its back end to the supervisor.
func registerBackends() {
	gob.Register(Off{})
	for _, backend := range Confining() {
		gob.Register(backend)
	}
}

func supervisor(ctx context.Context) (*exec.Cmd, error) {
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self = "/proc/self/exe" // still there after an upgrade has replaced the file
	} else if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	// No key may be in its environment, and no library's init may go looking for a session bus.
	cmd.Args, cmd.Env = []string{supervisorName}, []string{"DBUS_SESSION_BUS_ADDRESS=disabled:"}
	return cmd, nil
}
