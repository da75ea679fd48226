package change

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

// Checked is a change with what is known of it.
type Checked struct {
	Changes workspace.Changeset
	// Run is nil where there are no commands, or the workers did not finish.
	Run *CommandRun
	// Before is the run without the change that stands beside Run in a result.
	Before   *CommandRun
	Evidence proof.Evidence
}

// study is the experiments on one change, under way.
type study struct {
	proof.Experiments
	origin workspace.Changeset
	// baseline is the latest run without the change, and after the run with all of it.
	baseline, after *CommandRun
	// moved says that the project was edited after the baseline began.
	moved bool
}

// experiment is one more run of the commands that a change may call for.
type experiment struct {
	place, name string
	needed      func(*study) bool
	// overlay is laid over the workspace.
	overlay func(*study) workspace.Changeset
	record  func(*study, *CommandRun)
}

// experiments are made in this order, on a change with which the commands pass.
var experiments = []experiment{{
	place: "old-tests", name: "new source, old tests",
	needed:  func(s *study) bool { return hasBothParts(&s.Experiments) },
	overlay: func(s *study) workspace.Changeset { return s.origin.With(sourceOf(&s.Experiments)) },
	record:  func(s *study, ran *CommandRun) { s.OldTests = ran.Results },
}, {
	// This shows the worker's own tests, and also a failing test that was edited until it passed.
	place: "old-source", name: "old source, new tests",
	needed: func(s *study) bool {
		mixed := len(sourceOf(&s.Experiments)) > 0 && len(s.TestsAlone()) > 0
		return mixed && (len(s.baseline.failures()) > 0 || !s.Findings().Proves())
	},
	overlay: func(s *study) workspace.Changeset { return s.origin.With(s.TestsAlone()) },
	record:  func(s *study, ran *CommandRun) { s.OldSource = ran.Results },
}, {
	place: "applied", name: "before the follow-up",
	needed:  func(s *study) bool { return s.FollowUp != nil },
	overlay: func(*study) workspace.Changeset { return nil },
	record:  func(s *study, ran *CommandRun) { s.FollowUp.Before = []proof.Run{ran.Results} },
}, {
	place: "applied-tests", name: "new source, applied tests",
	needed:  func(s *study) bool { return s.FollowUp != nil && hasBothParts(s.FollowUp) },
	overlay: func(s *study) workspace.Changeset { return sourceOf(s.FollowUp) },
	record:  func(s *study, ran *CommandRun) { s.FollowUp.OldTests = ran.Results },
}, {
	// The user or another run may have mended the commands meanwhile, and the worker must not get the credit.
	place: "moved", name: "before the change, again",
	needed:  func(s *study) bool { return s.moved },
	overlay: func(s *study) workspace.Changeset { return s.origin },
	record: func(s *study, ran *CommandRun) {
		s.Before, s.baseline = append(s.Before, ran.Results), ran
		s.MovedSince = ran.movedSince(s.after)
	},
}}

func sourceOf(e *proof.Experiments) workspace.Changeset {
	source, _ := e.Split()
	return source
}

func hasBothParts(e *proof.Experiments) bool {
	source, tests := e.Split()
	return len(source) > 0 && len(tests) > 0
}

// Unchecked stands for a change on which no command has run.
func (s *Session) Unchecked(changes workspace.Changeset) Checked {
	var e proof.Experiments
	if s.Before != nil {
		e.Before = []proof.Run{s.Before.Results}
	}
	evidence := proof.Evidence{Subject: s.Prior.Earlier.With(changes).Hash(), Findings: e.Findings(), Due: s.due}
	return Checked{Changes: changes, Before: s.Before, Evidence: evidence}
}

// Check judges a change that no worker has just made, as far as that needs no model.
func (s *Session) Check(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset) (Checked, error) {
	ran, err := s.runOn(ctx, scope, after, changes, s.Commands)
	if err != nil {
		return Checked{}, err
	}
	return s.prove(ctx, scope, changes, ran)
}

// runOn runs commands on a change. It is nil without commands.
func (s *Session) runOn(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, commands []string) (*CommandRun, error) {
	if len(changes)+len(s.applied) == 0 {
		return s.Before, nil // the baseline ran on these very files
	}
	if _, err := s.baselines(); err != nil || len(commands) == 0 {
		return nil, err
	}
	return RunCommands(ctx, scope.At("run"), after, changes, commands)
}

// prove reads a change, and makes the experiments that its run calls for.
func (s *Session) prove(ctx context.Context, scope run.Scope, changes workspace.Changeset, ran *CommandRun) (Checked, error) {
	scope = scope.At("experiments")
	checked := s.Unchecked(changes)
	st, err := s.newStudy(scope, changes, ran)
	if err == nil && ran.passes() && len(st.Changes) > 0 {
		err = st.conduct(ctx, scope, s.Commands)
	}
	if err != nil {
		return checked, err
	}
	checked.Evidence.Findings = st.Findings()
	if ran != nil {
		judged := *ran // the same run may serve another attempt
		judged.Complaints = st.Complaints()
		checked.Run = &judged
	}
	if st.baseline != nil && st.baseline.Fingerprint != s.Before.Fingerprint {
		checked.Before = st.baseline
	}
	return checked, nil
}

func (s *Session) newStudy(scope run.Scope, changes workspace.Changeset, ran *CommandRun) (st *study, err error) {
	st = &study{origin: s.origin(), after: ran}
	st.Task, st.Changes = s.Task, s.tidying.Reverse().With(s.Whole(changes))
	if st.Reading, err = s.read(scope.At("reading"), st.Changes); err != nil || ran == nil {
		return st, err
	}
	baselines := []*CommandRun{s.Before}
	if len(st.Changes)+len(s.tidying) > 0 {
		if baselines, err = s.baselines(); err != nil {
			return st, err
		}
	}
	for _, baseline := range baselines {
		st.Before, st.baseline = append(st.Before, baseline.Results), baseline
	}
	st.After, st.moved = ran.Results, ran.movedSince(st.baseline)
	if len(s.applied) == 0 || len(changes) == 0 {
		return st, nil
	}
	earlier, err := s.read(scope.At("applied-reading"), s.applied)
	if len(earlier.Kinds) > 0 {
		maps.Copy(earlier.Kinds, st.Kinds)
		reading := proof.Reading{Kinds: earlier.Kinds, Edits: editedTests(changes)}
		st.FollowUp = &proof.Experiments{Changes: changes, Reading: reading, After: ran.Results}
	}
	return st, err
}

func (s *study) conduct(ctx context.Context, scope run.Scope, commands []string) error {
	for _, x := range experiments {
		if !x.needed(s) {
			continue
		}
		ran, err := runAs(ctx, scope.At(x.place), run.Label{Name: x.name, After: []string{s.after.Box}}, x.overlay(s), commands)
		if err != nil {
			return err
		}
		s.moved = s.moved || ran.movedSince(s.baseline)
		x.record(s, ran)
	}
	return nil
}

// read is journaled, since what it learns rests on other files.
func (s *Session) read(scope run.Scope, changes workspace.Changeset) (proof.Reading, error) {
	if len(changes) == 0 {
		return proof.Reading{}, nil
	}
	return run.Once(scope, func() (proof.Reading, error) {
		project := projectOf(scope.Workspace, s.origin(), s.Commands)
		reading := proof.Reading{Kinds: project.Kinds(changes), Edits: editedTests(changes)}
		maps.DeleteFunc(reading.Kinds, func(_ string, kind inspect.Kind) bool { return kind == inspect.Source })
		reading.Doubts = project.Doubts(changes, s.Before.failures())
		return reading, nil
	})
}

func editedTests(changes workspace.Changeset) map[string]inspect.TestEdits {
	edits := map[string]inspect.TestEdits{}
	for _, entry := range changes {
		if edited := inspect.EditedTests(entry); len(edited) > 0 {
			edits[entry.Path] = edited
		}
	}
	return edits
}

func (r *CommandRun) failures() (failed []testreport.Test) {
	if r == nil {
		return nil
	}
	for _, result := range r.Results {
		failed = append(failed, proof.Failures(result)...)
	}
	return slices.Clip(failed)
}

// projectOf is the workspace with an overlay, as inspect reads it.
func projectOf(ws *workspace.Workspace, overlay workspace.Changeset, commands []string) inspect.Project {
	view := ws.View(overlay, workspace.Writable{})
	return inspect.Project{
		Commands: commands,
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
