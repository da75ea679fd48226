package reviewtool

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

const maxTranscriptBytes = 12_000

// lab runs a review's commands in the sandbox. It implements review.Lab.
type lab struct {
	files    explore.Files
	commands []string
	// reviewed is their outcome on the reviewed files alone. base is that on the change's base, where
	// they run only to explain a failure, or a run without tests.
	reviewed, base *change.CommandRun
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
	return fault.New(fault.Guard, "commands: "+
		"a review runs commands for a host only in a sandbox that keeps the workspace safe, the keys hidden and "+
		"the network closed, and here %s; leave commands out, "+
		"or have the user run `triad review --command`", report.Reason)
}

// openLab runs the commands on the reviewed files. Without commands there is no lab.
func (p Plan) openLab(ctx context.Context, root run.Scope, files explore.Files) (*lab, error) {
	// The settings may have changed since a resumed run began.
	if err := p.checkSandbox(ctx, root.Setup); err != nil || len(p.Commands) == 0 {
		return nil, err
	}
	l := &lab{files: files, commands: p.Commands}
	var err error
	l.reviewed, err = l.try(ctx, root.At("commands"), nil, l.commands)
	if err != nil {
		return nil, err
	}
	isSuspect := func(result sandbox.Result) bool { return proof.Fails(result) || proof.RanNoTest(result) }
	if p.Base != "" && slices.ContainsFunc(l.reviewed.Results, isSuspect) {
		onBase := lab{files: explore.FilesAt(root.Setup, &git.Revision{Commit: p.Base})}
		l.base, err = onBase.try(ctx, root.At("base"), nil, l.commands)
	}
	return l, err
}

func (l *lab) try(
	ctx context.Context, place run.Scope, scratch workspace.Changeset, commands []string,
) (*change.CommandRun, error) {
	overlay, err := l.files.Overlay(ctx, scratch)
	if err != nil {
		return nil, err
	}
	return change.RunCommands(ctx, place, nil, overlay, commands)
}

// passes reports whether a command was run, and passed on the reviewed files.
func (l *lab) passes(command string) bool {
	passed := func(r sandbox.Result) bool { return r.Command == command && !proof.Fails(r) }
	return l != nil && slices.ContainsFunc(l.reviewed.Results, passed)
}

func (l *lab) Commands() []string { return l.commands }

func (l *lab) Check(
	ctx context.Context, place run.Scope, scratch workspace.Changeset, command int,
) (string, workspace.Changeset, error) {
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
func (l *lab) stillShows(ctx context.Context, place run.Scope, old handoff.Issue) (review.Reproduction, error) {
	seen, err := l.rerun(ctx, place, old.Test, old.TestSource)
	// Other tests of the file may belong to other findings.
	own := slices.DeleteFunc(slices.Clone(seen.Tests), func(test testreport.Test) bool {
		return !strings.Contains("\n"+old.TestOutput, "\n"+test.Name+"\n")
	})
	if len(own) > 0 {
		seen = review.ReproductionOf(own)
	}
	return seen, err
}

func (l *lab) rerun(ctx context.Context, place run.Scope, path, source string) (review.Reproduction, error) {
	isNew, err := l.isNew(ctx, place, path)
	if err != nil {
		return review.Reproduction{}, err
	}
	if isNew {
		return l.Reproduce(ctx, place, path, source)
	}
	gone := workspace.Changeset{{Path: path, Existed: true, Deleted: true}}
	without, err := l.try(ctx, place.At("without"), gone, l.commands)
	if err != nil {
		return review.Reproduction{}, err
	}
	return observe(path, without.Results, l.reviewed.Results), nil
}

func (l *lab) Reproduce(ctx context.Context, place run.Scope, path, source string) (review.Reproduction, error) {
	seen := review.Reproduction{Output: "the file is not new, and a change to one of the project's own shows nothing"}
	isNew, err := l.isNew(ctx, place, path)
	if err != nil || !isNew {
		return seen, err
	}
	with, err := l.try(ctx, place.At("with"), workspace.Changeset{{Path: path, New: []byte(source)}}, l.commands)
	if err != nil {
		return seen, err
	}
	seen = observe(path, l.reviewed.Results, with.Results)
	if !seen.Shown || seen.Tests != nil {
		return seen, nil
	}
	// What failed was there before, so it may be flaky, or the work tree may have moved since.
	without, err := l.try(ctx, place.At("without"), nil, l.commands)
	if err != nil {
		return seen, err
	}
	return observe(path, without.Results, with.Results), nil
}
