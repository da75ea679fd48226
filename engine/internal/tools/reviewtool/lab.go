package reviewtool

import (
	"context"
	"errors"
	"io/fs"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/explore"
)

const maxTranscriptBytes, maxTestOutputBytes = 12_000, 2000

// lab runs a review's commands in the sandbox. It implements review.Lab.
type lab struct {
	files    explore.Files
	commands []string
	// baseline is their outcome on the reviewed files alone.
	baseline *change.CommandRun
}

// checkSandbox refuses commands that could do harm. Hosts run this tool unasked, since it only reads.
func (p Plan) checkSandbox(ctx context.Context, setup run.Setup) error {
	if len(p.Commands) == 0 {
		return nil
	}
	report := sandbox.Probe(ctx, change.SandboxOptions(setup))
	if !report.Available || p.ByUser || report.WorkspaceSafe && report.KeysHidden && report.NoNetwork {
		return report.Err()
	}
	return fault.New(fault.Guard, "commands: a review runs commands for a host only in a sandbox that keeps the workspace safe, the keys hidden and "+
		"the network closed, and here %s; leave commands out, or have the user run `triad review --command`", report.Reason)
}

// openLab runs the commands on the reviewed files. Without commands there is no lab.
func (p Plan) openLab(ctx context.Context, place run.Scope, files explore.Files) (*lab, error) {
	// The settings may have changed since a resumed run began.
	if err := p.checkSandbox(ctx, place.Setup); err != nil || len(p.Commands) == 0 {
		return nil, err
	}
	l := &lab{files: files, commands: p.Commands}
	var err error
	if l.baseline, err = l.try(ctx, place, nil, l.commands); err != nil {
		return nil, err
	}
	for _, result := range l.baseline.Results {
		if result.Hindrance != "" {
			place.Warn("the sandbox stops the command %q: %s", result.Command, result.Hindrance)
		} else if result.Exit != 0 {
			place.Warn("the command %q fails on the reviewed files (exit %d)", result.Command, result.Exit)
		}
	}
	return l, nil
}

func (l *lab) try(ctx context.Context, place run.Scope, scratch workspace.Changeset, commands []string) (*change.CommandRun, error) {
	overlay, err := l.files.Overlay(ctx, scratch)
	if err != nil {
		return nil, err
	}
	return change.RunCommands(ctx, place, nil, overlay, commands)
}

func (l *lab) Commands() []string { return l.commands }

func (l *lab) Check(ctx context.Context, place run.Scope, scratch workspace.Changeset, command int) (string, workspace.Changeset, error) {
	commands := l.commands
	if command > 0 {
		commands = commands[command-1 : command]
	}
	trial, err := l.try(ctx, place, scratch, commands)
	return trial.Transcript(), nil, err
}

func (l *lab) isNew(ctx context.Context, place run.Scope, path string) (bool, error) {
	return run.Once(place.At("new"), func() (bool, error) {
		view, err := l.files.View(ctx, place.Setup, nil)
		if err != nil {
			return false, err
		}
		_, absent := view.Bytes(path, workspace.MaxFileBytes)
		return errors.Is(absent, fs.ErrNotExist), nil
	})
}

// stillShows runs the test of an earlier finding. The user may have saved it among the project's files since.
func (l *lab) stillShows(ctx context.Context, place run.Scope, path, source string) (shown bool, output string, err error) {
	isNew, err := l.isNew(ctx, place, path)
	if err != nil {
		return false, "", err
	}
	if isNew {
		return l.Reproduce(ctx, place, path, source)
	}
	without, err := l.try(ctx, place.At("without"), workspace.Changeset{{Path: path, Existed: true, Deleted: true}}, l.commands)
	if err != nil {
		return false, "", err
	}
	seen := observe(path, without.Results, l.baseline.Results)
	return seen.shown, excerpt(place, seen.output), nil
}

func (l *lab) Reproduce(ctx context.Context, place run.Scope, path, source string) (shown bool, output string, err error) {
	isNew, err := l.isNew(ctx, place, path)
	if err != nil || !isNew {
		return false, "the file is not new, and a change to one of the project's own files shows nothing", err
	}
	with, err := l.try(ctx, place.At("with"), workspace.Changeset{{Path: path, New: []byte(source)}}, l.commands)
	if err != nil {
		return false, "", err
	}
	seen := observe(path, l.baseline.Results, with.Results)
	if seen.shown && !seen.ownTest {
		// What failed was there before, so it may be flaky, or the work tree may have moved since.
		without, err := l.try(ctx, place.At("without"), nil, l.commands)
		if err != nil {
			return false, "", err
		}
		seen = observe(path, without.Results, with.Results)
	}
	return seen.shown, excerpt(place, seen.output), nil
}

func excerpt(place run.Scope, output string) string {
	return place.Keys.Redact(clip.Middle(output, maxTestOutputBytes))
}
