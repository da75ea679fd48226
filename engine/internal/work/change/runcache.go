package change

import (
	"context"
	"fmt"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/proof"
)

// cachedRun is a change as the fix commands left it, with the commands' run on it.
type cachedRun struct {
	changes workspace.Changeset
	ran     *CommandRun
	fixes   fixes
}

// runCache runs the commands for one worker or one attempt, and never twice on the same change. Each
// has its own, so that what is run does not depend on which of several workers was quicker.
type runCache struct {
	*Session
	allow func(path string) bool
	// known is keyed by a change's hash, and by the command's number unless all were run.
	known map[string]cachedRun
	// last is what the worker's latest check showed.
	last *CommandRun
}

// chosen returns the command of that number, or all of them for zero.
func (c *runCache) chosen(command int) []string {
	if command > 0 {
		return c.Commands[command-1 : command]
	}
	return c.Commands
}

// run fixes a change and runs the chosen commands on it.
func (c *runCache) run(
	ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, command int,
) (cachedRun, error) {
	commands := c.chosen(command)
	key := func(changes workspace.Changeset) string {
		if _, all := c.known[changes.Hash()]; all || len(commands) == len(c.Commands) {
			return changes.Hash()
		}
		return fmt.Sprint(changes.Hash(), command)
	}
	found, ok := c.known[key(changes)]
	if ok {
		return found, nil
	}
	var err error
	found.changes, found.fixes, err = c.fix(ctx, scope.At("fixing"), after, changes, c.allow)
	found.ran = c.known[key(found.changes)].ran
	if err == nil && found.ran == nil {
		found.ran, err = c.runOn(ctx, scope, after, found.changes, commands)
	}
	if err == nil {
		c.known[key(changes)], c.known[key(found.changes)] = found, found
	}
	return found, err
}

// checkTool is the agent's `check`.
func (c *runCache) checkTool(
	ctx context.Context, place run.Scope, changes workspace.Changeset, command int,
) (string, workspace.Changeset, error) {
	found, err := c.run(ctx, place, nil, changes, command)
	if err != nil {
		return "", nil, err
	}
	baselines, err := c.baselines()
	if err != nil {
		return "", nil, err
	}
	commands := c.chosen(command)
	var before []proof.Run
	for _, baseline := range baselines {
		before = append(before, baseline.Only(commands).Results)
	}
	c.last = c.remarked(before, found.ran.Only(commands))
	for line, remark := range c.last.Remarks {
		// Only the full proof can tell a test that the worker removed on purpose from a lost one.
		remark.Complaint = ""
		c.last.Remarks[line] = remark
	}
	transcript := c.forModel(c.last).Transcript()
	return prompt.Paragraphs(Complaint(found.fixes.run().Verdict()), transcript), found.changes, nil
}
