package change

import (
	"context"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/handoff"
)

// fixes are what the fix commands printed and wrote.
type fixes struct {
	Edits   sandbox.Edits    `json:"edits"`
	Results []sandbox.Result `json:"results"`
}

func (f fixes) run() *CommandRun { return &CommandRun{Results: f.Results} }

func (s *Session) runFixCommands(
	ctx context.Context, scope run.Scope, changes workspace.Changeset, allow func(string) bool,
) (f fixes, err error) {
	release, err := scope.Workspace.Share(ctx)
	if err != nil {
		return f, err
	}
	defer release()
	options := SandboxOptions(scope.Setup)
	options.Folder = s.Folder
	f.Edits, f.Results, err = sandbox.Edit(ctx, options, scope.Workspace, changes, s.FixCommands, allow)
	return f, err
}

// fix returns a change with what the fix commands wrote to the allowed files. A failure of theirs
// decides nothing: many fixers fail on what they cannot mend.
func (s *Session) fix(
	ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, allow func(string) bool,
) (workspace.Changeset, fixes, error) {
	if len(s.FixCommands) == 0 {
		return changes, fixes{}, nil
	}
	if _, err := s.baselines(); err != nil {
		return changes, fixes{}, err
	}
	box := scope.Open(run.Label{Kind: "commands", Name: "fix commands", After: after})
	f, err := run.Once(box.Scope, func() (fixes, error) { return s.runFixCommands(ctx, scope, changes, allow) })
	detail := api.BoxDetail{Checks: Checks(nil, f.run()), Diff: f.Edits.Changes.Diff()}
	box.Close(string(f.run().Verdict().Outcome), detail, err)
	return changes.With(f.Edits.Changes), f, err
}

// warn is for the change that a run ends with. What went wrong on the way there is no news to the caller.
func (f fixes) warn(scope run.Scope) {
	if dropped := f.Edits.DroppedCount; dropped > 0 {
		scope.Warn("fixCommands also wrote files that may not change, so the patch leaves them out (%d): %s",
			dropped, clip.Head(strings.Join(f.Edits.Dropped, ", "), tailBytes, "…"))
	}
	if verdict := f.run().Verdict(); verdict.Outcome == handoff.Fail {
		scope.Warn("a fix command failed: %s", verdict.Issues[0].Text)
	}
}
