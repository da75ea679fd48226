package change

import (
	"context"
	"fmt"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
)

// tried is a change as the fix commands left it, with its trial.
type tried struct {
	changes workspace.Changeset
	trial   *Trial
	fixes   fixes
}

// trials runs the commands for one worker or one attempt, and never twice on the same change. Each
// has its own, so that what is run does not depend on which of several workers was quicker.
type trials struct {
	*Checker
	allow func(path string) bool
	// known is keyed by a change's hash, and by the command's number unless all were run.
	known map[string]tried
}

// run fixes a change and runs the command of that number on it, or all of them for zero.
func (t trials) run(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, command int) (tried, error) {
	commands := t.Commands
	if command > 0 {
		commands = commands[command-1 : command]
	}
	key := func(changes workspace.Changeset) string {
		if _, all := t.known[changes.Hash()]; all || len(commands) == len(t.Commands) {
			return changes.Hash()
		}
		return fmt.Sprint(changes.Hash(), command)
	}
	if found, ok := t.known[key(changes)]; ok {
		return found, nil
	}
	baselines, err := t.baselines()
	if err != nil {
		return tried{changes: changes}, err
	}
	var found tried
	found.changes, found.fixes, err = t.fix(ctx, scope.At("fix"), after, changes, t.allow)
	switch earlier, ok := t.known[key(found.changes)]; {
	case err != nil || len(commands) == 0:
	case ok:
		found.trial = earlier.trial
	case len(found.changes)+len(t.earlier) == 0 && !scope.Legacy():
		found.trial = baselines[len(baselines)-1]
	default:
		found.trial, err = Try(ctx, scope.At("commands"), after, found.changes, commands)
	}
	if err == nil {
		t.known[key(changes)], t.known[key(found.changes)] = found, found
	}
	return found, err
}

// checkTool is the agent's `check`.
func (t trials) checkTool() agent.CheckFunc {
	return func(ctx context.Context, place run.Scope, changes workspace.Changeset, command int) (string, workspace.Changeset, error) {
		found, err := t.run(ctx, place, nil, changes, command)
		if err != nil {
			return "", nil, err
		}
		shown := found.trial
		if command > 0 {
			shown = shown.Only(t.Commands[command-1 : command])
		}
		return prompt.Paragraphs(Complaint(found.fixes.trial().Verdict()), shown.Transcript()), found.changes, nil
	}
}
