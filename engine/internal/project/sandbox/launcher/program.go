package launcher

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"triad/engine/internal/project/sandbox/login"
	"triad/engine/internal/project/sandbox/policy"
)

// Program is an agent program, which runs in the place of a job's commands.
type Program struct {
	Args  []string
	Input string
	// Caches are folders inside its login folder that it rewrites at each start.
	Caches []string
	// Stdout and Stderr are given its output as it comes. As functions, they stay with the server.
	Stdout, Stderr func([]byte)
}

// runProgram returns the program's stderr as the output, and sends both streams to the server.
func (j *Job) runProgram(ctx context.Context, server *gob.Encoder) (outcome CommandResult, err error) {
	for _, dir := range j.Plan.Logins {
		restore, watchErr := j.watchLogin(dir)
		if watchErr != nil {
			return outcome, fmt.Errorf("watching the settings in %s: %w", dir, watchErr)
		}
		// The supervisor outlives the server, so this holds after a crash too.
		defer func() {
			changed, failed := restore()
			outcome.Restored = append(outcome.Restored, changed...)
			if failed != nil {
				err = errors.Join(err, fmt.Errorf("the program changed its settings in %s, and they could not be "+
					"put back; look at them before you start it again: %w", dir, failed))
			}
		}()
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return outcome, err
	}
	defer reader.Close()
	sent := make(chan struct{})
	go func() {
		_, _ = io.Copy(stream{server: server}, reader)
		close(sent)
	}()
	args := j.Program.Args
	cmd := &exec.Cmd{Path: args[0], Args: args, Stdin: strings.NewReader(j.Program.Input), Stdout: writer}
	outcome, err = j.runProcess(ctx, cmd, stream{server, true})
	_ = writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(drainTime))
	<-sent
	if errors.Is(err, context.Canceled) {
		err = nil // The server knows of its own cancel, and still wants the edits that were paid for.
	}
	return outcome, err
}

// watchLogin returns the function that undoes what the program will do to the settings in a login folder.
func (j *Job) watchLogin(dir string) (restore func() ([]string, error), err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !j.Backend.Traits().Confines {
		return func() ([]string, error) { return nil, nil }, err
	}
	before, err := login.Take(dir, j.unwatched(dir))
	return func() ([]string, error) { return before.Restore(j.Program.Caches) }, err
}

// unwatched names the entries of a login folder that cannot really change, or that are logins themselves.
func (j *Job) unwatched(dir string) (names []string) {
	var paths []string
	for _, rule := range j.Plan.Rules {
		if rule.Access == policy.Shown && j.Backend.Traits().Nests {
			paths = append(paths, rule.Path)
		}
	}
	for _, path := range append(paths, j.Plan.Logins...) {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

// stream sends each write to the server, ahead of the job's answer.
type stream struct {
	server   *gob.Encoder
	isStderr bool
}

func (s stream) Write(data []byte) (int, error) {
	if s.isStderr {
		return len(data), s.server.Encode(answer{Stderr: data})
	}
	return len(data), s.server.Encode(answer{Stdout: data})
}

// receive passes a program's output on, until the answer comes.
func (j *Job) receive(from *gob.Decoder) (answer, error) {
	for {
		var got answer
		err := from.Decode(&got)
		switch {
		case err == nil && len(got.Stdout) > 0:
			j.Program.Stdout(got.Stdout)
		case err == nil && len(got.Stderr) > 0:
			j.Program.Stderr(got.Stderr)
		case err == nil && got.FirstPass:
			j.OnFirstPass()
		default:
			return got, err
		}
	}
}
