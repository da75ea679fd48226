package change

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

// Checker runs a call's commands without a change and with it, and makes the experiments that prove it.
type Checker struct {
	Commands []string
	// FixCommands may rewrite a change before the commands see it.
	FixCommands []string
	// Before is the first run of the commands. It is nil when there are none.
	Before *Trial

	// earlier is the part of the work that earlier runs have put into the workspace.
	earlier workspace.Changeset
	// repeat returns the second run without the change, or nil where none is needed.
	repeat     func() (*Trial, error)
	stopRepeat func()
}

// Begin runs the commands on the project without any of the work. A failure that no change to files
// could mend is an error, before any money is spent. It is not stored, so that the run can be resumed
// once it is mended. Call Close when the work is judged.
func (c *Checker) Begin(ctx context.Context, scope run.Scope, earlier workspace.Changeset, files []string) (err error) {
	if len(earlier) > 0 && !scope.Legacy() {
		c.earlier, err = run.Once(scope.At("earlier"), func() (workspace.Changeset, error) { return scope.Workspace.StillApplied(earlier), nil })
	}
	if err == nil && len(c.FixCommands) > 0 {
		err = c.tryFixCommands(ctx, scope.At("fix-before"), files)
	}
	if err != nil || len(c.Commands) == 0 {
		return err
	}
	c.Before, err = c.Baseline(ctx, scope.At("before"), files)
	return err
}

// Baseline runs the commands on the project as it now stands, less the work of earlier runs.
func (c *Checker) Baseline(ctx context.Context, scope run.Scope, files []string) (*Trial, error) {
	return journaled(scope, run.Label{Kind: "commands", Name: "before the change"}, func() (*Trial, error) {
		trial, err := sharing(ctx, scope, c.earlier.Reverse(), c.Commands)
		if err != nil {
			return nil, err
		}
		return trial, trial.hopeless(append(c.earlier.Paths(), files...))
	})
}

// Repeat runs failing commands a second time, to tell a failure from bad luck. It works in the
// background, so that it costs no time while a model is writing.
func (c *Checker) Repeat(ctx context.Context, scope run.Scope) {
	if c.Before == nil || c.Before.passes() || scope.Legacy() {
		return
	}
	ctx, c.stopRepeat = context.WithCancel(ctx)
	c.repeat = sync.OnceValues(func() (_ *Trial, err error) {
		defer run.Recover(&err)
		return c.tryWithout(ctx, scope.At("repeat"))
	})
	go func() { _, _ = c.repeat() }() // whoever needs the trial gets the error too
}

// Close ends a repeat that nobody has waited for.
func (c *Checker) Close() {
	if c.repeat != nil {
		c.stopRepeat()
		_, _ = c.repeat()
	}
}

func (c *Checker) tryWithout(ctx context.Context, scope run.Scope) (*Trial, error) {
	return tryAs(ctx, scope, "before the change, again", []string{c.Before.Box}, c.earlier.Reverse(), c.Commands)
}

// baselines waits for the repeat. Every later run of the commands does, since two runs at once could
// fail each other over a port or a database.
func (c *Checker) baselines() ([]*Trial, error) {
	if c.repeat == nil {
		return []*Trial{c.Before}, nil
	}
	again, err := c.repeat()
	return []*Trial{c.Before, again}, err
}

// Whole is a change together with what is left of the earlier runs' work.
func (c *Checker) Whole(changes workspace.Changeset) workspace.Changeset {
	return c.earlier.With(changes)
}

// Checked is a change with what the commands and the experiments have shown of it.
type Checked struct {
	Changes workspace.Changeset
	// Trial is nil where there are no commands, or the workers did not finish.
	Trial *Trial
	// Before is the run without the change that stands beside Trial in a result.
	Before   *Trial
	Findings proof.Findings
}

// Unchecked stands for a change on which no command has run.
func (c *Checker) Unchecked(changes workspace.Changeset) Checked {
	var experiments proof.Experiments
	if c.Before != nil {
		experiments.Before = []proof.Run{c.Before.Results}
	}
	return Checked{Changes: changes, Before: c.Before, Findings: experiments.Findings()}
}

// Check runs the commands, if there are any, on a change that no worker has just made, and proves it.
func (c *Checker) Check(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset) (Checked, error) {
	var trial *Trial
	_, err := c.baselines()
	if err == nil && len(c.Commands) > 0 {
		trial, err = Try(ctx, scope.At("commands"), after, changes, c.Commands)
	}
	if err != nil {
		return Checked{}, err
	}
	return c.Prove(ctx, scope.At("proof"), changes, trial)
}

// Prove makes the experiments that a change and its trial call for. Without commands it only reads the change.
func (c *Checker) Prove(ctx context.Context, scope run.Scope, changes workspace.Changeset, trial *Trial) (Checked, error) {
	checked := c.Unchecked(changes)
	if checked.Trial = trial; scope.Legacy() {
		return checked, nil
	}
	e, err := c.read(scope.At("reading"), c.Whole(changes))
	if err == nil && trial != nil {
		e.After = trial.Results
		checked.Before, err = c.addBaselines(ctx, scope, &e, trial)
	}
	if err == nil && trial != nil {
		judged := *trial // the same trial may serve another attempt
		judged.Lost, checked.Trial = e.Lost(), &judged
	}
	if err == nil && checked.Trial.passes() {
		err = c.experiment(ctx, scope, &e, trial.Box)
	}
	if err == nil && checked.Trial.passes() && len(c.earlier) > 0 && len(changes) > 0 {
		err = c.guardEarlierTests(ctx, scope.At("applied"), &e, changes, trial.Box)
	}
	if err == nil && len(e.Before) > 1 && e.Findings().Proves() {
		err = c.confirmRed(ctx, scope, &e, trial)
	}
	if err == nil {
		checked.Findings = e.Findings()
	}
	return checked, err
}

// addBaselines also runs the commands without the change once more if the project has moved, since
// the user or another run may have mended them meanwhile. It returns the baseline to show.
func (c *Checker) addBaselines(ctx context.Context, scope run.Scope, e *proof.Experiments, after *Trial) (*Trial, error) {
	trials, err := c.baselines()
	if err == nil && after.passes() && trials[len(trials)-1].Fingerprint != after.Fingerprint {
		var now *Trial
		now, err = c.tryWithout(ctx, scope.At("before"))
		trials = append(trials, now)
	}
	if err != nil {
		return c.Before, err
	}
	for _, trial := range trials {
		e.Before = append(e.Before, trial.Results)
	}
	if latest := trials[len(trials)-1]; latest.Fingerprint != c.Before.Fingerprint {
		return latest, nil
	}
	return c.Before, nil
}

// confirmRed runs the commands without the change if the project has moved since the change's trial
// began. The user's own fix may be what made that trial or an experiment pass.
func (c *Checker) confirmRed(ctx context.Context, scope run.Scope, e *proof.Experiments, after *Trial) error {
	now, err := run.Once(scope.At("fingerprint"), func() (string, error) { return scope.Workspace.Fingerprint(ctx) })
	if err != nil || now == after.Fingerprint {
		return err
	}
	trial, err := c.tryWithout(ctx, scope.At("still-red"))
	if err == nil {
		// The last baseline stays last, since it alone had the same tests as the change's trial.
		e.Before = slices.Insert(e.Before, 1, trial.Results)
	}
	return err
}

// experiment runs the new source under the old judges and, if that proves nothing, the new judges on
// the old source. A change that is all source or all judges needs neither run.
func (c *Checker) experiment(ctx context.Context, scope run.Scope, e *proof.Experiments, after string) (err error) {
	try := func(place, name string, part workspace.Changeset) (proof.Run, error) {
		trial, err := tryAs(ctx, scope.At(place), name, []string{after}, c.earlier.Reverse().With(part), c.Commands)
		if err != nil {
			return nil, err
		}
		return trial.Results, nil
	}
	source, judges := e.Split()
	switch {
	case len(judges) == 0:
		e.OldJudges = e.After
	case len(source) == 0:
		e.OldJudges, e.OldSource = e.Before[len(e.Before)-1], e.After
		return nil
	default:
		e.OldJudges, err = try("old-judges", "new source, old tests", source)
	}
	if tests := judges.With(inspect.InlineTests(e.Changes, e.Kinds)); err == nil && len(tests) > 0 && !e.Findings().Proves() {
		e.OldSource, err = try("old-source", "old source, new tests", tests)
	}
	return err
}

// guardEarlierTests judges a follow-up by the tests that earlier runs have put into the workspace. The
// other experiments take those out, so they cannot see one of them being silenced.
func (c *Checker) guardEarlierTests(ctx context.Context, scope run.Scope, e *proof.Experiments, changes workspace.Changeset, after string) error {
	earlier, err := c.read(scope.At("reading"), c.earlier)
	if err != nil || len(earlier.Kinds) == 0 {
		return err
	}
	standing, err := tryAs(ctx, scope.At("before"), "before the follow-up", []string{after}, nil, c.Commands)
	if err != nil {
		return err
	}
	step := proof.Experiments{Changes: changes, Kinds: maps.Clone(earlier.Kinds), Before: []proof.Run{standing.Results}, After: e.After}
	maps.Copy(step.Kinds, e.Kinds)
	if source, judges := step.Split(); len(source) == 0 {
		step.OldJudges = standing.Results
	} else if len(judges) > 0 {
		trial, err := tryAs(ctx, scope.At("old-judges"), "new source, applied tests", []string{after}, source, c.Commands)
		if err != nil {
			return err
		}
		step.OldJudges = trial.Results
	}
	e.AddDoubtsOf(step)
	return nil
}

// reading is what is learnt of a change without running it. It rests on other files, so it is journaled.
type reading struct {
	Kinds  map[string]inspect.Kind `json:"kinds,omitempty"`
	Doubts []api.Doubt             `json:"doubts,omitempty"`
}

func (c *Checker) read(scope run.Scope, whole workspace.Changeset) (proof.Experiments, error) {
	if len(whole) == 0 {
		return proof.Experiments{}, nil
	}
	found, err := run.Once(scope, func() (reading, error) {
		project := c.project(scope.Workspace)
		found := reading{Kinds: project.Kinds(whole), Doubts: project.Doubts(whole, c.failingBefore())}
		maps.DeleteFunc(found.Kinds, func(_ string, kind inspect.Kind) bool { return kind == inspect.Source })
		for i, doubt := range found.Doubts {
			found.Doubts[i].Text = scope.Keys.Redact(doubt.Text)
		}
		return found, nil
	})
	return proof.Experiments{Changes: whole, Kinds: found.Kinds, Doubts: found.Doubts}, err
}

func (c *Checker) failingBefore() (failing []testreport.Test) {
	if c.Before != nil {
		for _, result := range c.Before.Results {
			failing = append(failing, proof.Failures(result)...)
		}
	}
	return failing
}

// project is the workspace as it was before any of the work.
func (c *Checker) project(ws *workspace.Workspace) inspect.Project {
	view := ws.View(c.earlier.Reverse(), workspace.Writable{})
	return inspect.Project{
		Commands: c.Commands,
		Read: func(path string) (string, bool) {
			text, err := view.Text(path)
			return text, err == nil
		},
		List: func(dir string) (names []string) {
			entries, _ := os.ReadDir(filepath.Join(ws.Root, dir)) // a folder that is not there holds nothing
			for _, entry := range entries {
				if !entry.IsDir() {
					names = append(names, entry.Name())
				}
			}
			return names
		},
	}
}
