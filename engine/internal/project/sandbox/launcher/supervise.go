package launcher

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"triad/engine/internal/project/sandbox/gocache"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/view"
	"triad/engine/internal/project/testreport"
)

// The statuses that timeout(1) gives, and a shell for SIGKILL.
const exitTimedOut, exitKilled = 124, 137

// drainTime bounds the wait for the end of the output. On macOS a daemon may still hold the pipe.
const drainTime = 2 * time.Second

// How long the supervisor's own work may last: after a cancel, and beyond a command's time limit.
const cancelGrace, timeoutGrace = 5 * time.Second, time.Minute

// giveUp ends a supervisor that is stuck, as it is when it opens a named pipe or a file of a dead server.
func giveUp() {
	endOrphans()
	exit(errors.New("its work on the view did not end in time"))
}

func supervise() error {
	var job Job
	registerBackends()
	server := gob.NewDecoder(os.Stdin)
	if err := server.Decode(&job); err != nil {
		return err
	}
	reply := gob.NewEncoder(os.Stdout)
	outcomes, err := job.run(server, reply)
	got := answer{Outcomes: outcomes}
	if err != nil {
		got.Failure, got.DiskFull = err.Error(), errors.Is(err, ErrDiskFull)
	}
	return reply.Encode(got)
}

func (j *Job) run(server *gob.Decoder, reply *gob.Encoder) ([]CommandResult, error) {
	j.Limits = j.Limits.orDefaults()
	j.survey()
	if err := j.Backend.enter(j, server); err != nil {
		return nil, err
	}
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the server gives up, or dies
		cancel()
	}()
	context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, giveUp) })
	watchdog := time.AfterFunc(j.Timeout+timeoutGrace, giveUp)
	defer watchdog.Stop()
	root, err := os.OpenRoot(j.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := view.Stage(root, j.Changes); err != nil {
		return nil, err
	}
	_ = gocache.ExpireTests(j.GoCache) // go itself refuses a cache that cannot be written
	if j.Program != nil {
		// A write to a server that has died must not end the supervisor before it has cleaned up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		outcome, err := j.runProgram(ctx, reply)
		return []CommandResult{outcome}, err
	}
	var tests *testreport.Watcher
	if j.ReadTests {
		tests, err = j.watchTests(root)
		if err != nil {
			return nil, err
		}
	}
	var outcomes []CommandResult
	var altered []string
	written := view.Watch(root, j.Watch)
	for _, command := range j.Commands {
		watchdog.Reset(j.Timeout + timeoutGrace)
		stop := j.announcePass(tests, outcomes, reply)
		outcome, err := j.runWatched(ctx, command, tests)
		stop()
		if err != nil {
			return nil, err
		}
		outcome.Written = written()
		earlier := altered
		altered = view.Differing(root, j.Changes)
		for _, path := range altered {
			if !slices.Contains(earlier, path) {
				outcome.Altered = append(outcome.Altered, path)
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// runWatched runs a command with an eye on the disk and, unless tests is nil, on its test runners.
func (j *Job) runWatched(ctx context.Context, command string, tests *testreport.Watcher) (CommandResult, error) {
	listener := io.Discard
	if tests != nil {
		if err := tests.Begin(); err != nil {
			return CommandResult{}, err
		}
		listener = tests
	}
	disk := watchDisk(j.Dir)
	opened, refusals := j.watchMasked(), j.Backend.refusals()
	outcome, err := j.runProcess(ctx, j.Shell.Command(context.Background(), command), listener)
	outcome.Opened, outcome.Refused = opened(), j.Backend.refusals() > refusals
	if tests != nil {
		outcome.Output = testreport.Plain(outcome.Output)
		outcome.Tests = tests.End(outcome.Exit)
	}
	// A report may have lost lines to a full disk even though the command passed.
	if disk.filled(outcome.Output) && (outcome.Exit != 0 || outcome.Tests != nil) {
		return outcome, ErrDiskFull
	}
	return outcome, err
}

// inView returns the place in the view of a real path in the repository.
func (j *Job) inView(path string) string {
	fromRoot, _ := filepath.Rel(j.Plan.Root, path)
	return filepath.Join(j.Dir, fromRoot)
}

// watchMasked returns the function that lists the workspace's masked files which have been read since.
func (j *Job) watchMasked() (opened func() []string) {
	masked := slices.DeleteFunc(j.Plan.Masked(), func(path string) bool { return j.Plan.AccessTo(path) != policy.View })
	for _, path := range masked {
		// An earlier command may have put a link there, which must not be followed.
		if policy.Resolve(j.inView(path)) == j.inView(path) {
			_ = os.Chtimes(j.inView(path), time.Unix(0, 0), time.Time{})
		}
	}
	return func() []string {
		return slices.DeleteFunc(masked, func(path string) bool { return !wasRead(j.inView(path)) })
	}
}

// runProcess keeps the process's stderr and, unless it already has a place to go, its stdout.
func (j *Job) runProcess(ctx context.Context, cmd *exec.Cmd, listener io.Writer) (CommandResult, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return CommandResult{}, err
	}
	defer reader.Close()
	cmd.Dir = j.inView(j.Plan.Folder)
	cmd.Env = slices.Concat(j.Env, cmd.Env)
	cmd.Stderr = writer
	if cmd.Stdout == nil {
		cmd.Stdout = writer
	}
	began := time.Now()
	restore := j.lendLimit()
	tree, err := j.Backend.start(j, cmd)
	restore()
	_ = writer.Close()
	if err != nil {
		return CommandResult{}, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	var output headAndTail
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.MultiWriter(&output, listener), reader)
		close(drained)
	}()

	limited, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()
	spare := context.AfterFunc(limited, tree.kill)
	stopped := make(chan string)
	go func() { stopped <- j.Limits.enforce(limited, tree) }()
	outcome := CommandResult{Exit: tree.wait(), Ms: time.Since(began).Milliseconds()}
	outcome.TimedOut = !spare()
	cancel()
	outcome.Stopped = <-stopped
	tree.end()
	_ = reader.SetReadDeadline(time.Now().Add(drainTime))
	<-drained
	if outcome.TimedOut {
		outcome.Exit = exitTimedOut
	} else if outcome.Stopped != "" {
		outcome.Exit = exitKilled
		fmt.Fprintf(&output, "\ntriad stopped the command: %s.\n", outcome.Stopped)
	}
	outcome.Output = output.String()
	return outcome, ctx.Err()
}

// The tail gets more room, since test runners sum up at the end. With the note between them the
// two stay within 64,000 bytes.
const (
	headBytes = 16_000
	tailBytes = 47_900
)

// headAndTail keeps the two ends of a stream of any length.
type headAndTail struct {
	head, tail []byte
	total      int64
}

func (h *headAndTail) Write(data []byte) (int, error) {
	h.total += int64(len(data))
	room := min(headBytes-len(h.head), len(data))
	h.head = append(h.head, data[:room]...)
	h.tail = append(h.tail, data[room:]...)
	if len(h.tail) > 4*tailBytes {
		h.tail = append(h.tail[:0], h.tail[len(h.tail)-tailBytes:]...)
	}
	return len(data), nil
}

func (h *headAndTail) String() string {
	tail := h.tail[max(0, len(h.tail)-tailBytes):]
	note := ""
	if dropped := h.total - int64(len(h.head)+len(tail)); dropped > 0 {
		note = fmt.Sprintf("\n[... %d bytes left out ...]\n", dropped)
	}
	return strings.ToValidUTF8(string(h.head)+note+string(tail), "?")
}
