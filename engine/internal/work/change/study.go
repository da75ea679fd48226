package change

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

// Draft is a change, with what the way in which it was written says about it.
type Draft struct {
	Changes workspace.Changeset
	// ModelID made the change.
	ModelID    string
	Overwrites Overwrites
}

// Overwrites names the files in which an agent may have lost code without meaning to.
type Overwrites struct {
	// Rewritten were written whole, and Wiped have lost work that git does not hold.
	Rewritten []string `json:"rewritten,omitempty"`
	Wiped     []string `json:"wiped,omitempty"`
}

// With adds those of one more agent.
func (o Overwrites) With(work agent.Work) Overwrites {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Overwrites{union(o.Rewritten, work.Rewritten), union(o.Wiped, work.Wiped)}
}

// Checked is a change with what is known of it.
type Checked struct {
	Draft
	// Run is nil where there are no commands, or the workers did not finish.
	Run *CommandRun
	// Before is the run without the change that stands beside Run in a result.
	Before   *CommandRun
	Evidence proof.Evidence
	// Independent holds the independent tests with their runs. It is nil if there is no author.
	Independent *proof.Independent

	// place and firstRun are what the change was proven with. Proving it there again repeats no experiment.
	place    run.Scope
	firstRun *CommandRun
}

// study is the experiments on one change, under way.
type study struct {
	*Session
	proof.Experiments
	// changes is what is to be written, and origin the project without any of the work.
	changes, origin workspace.Changeset
	// baseline is the latest run without the change, shown the one for the result, and after the run with all of it.
	baseline, shown, after *CommandRun
	// moved says that the project was edited after the latest baseline began, and projectMoved after the first.
	moved, projectMoved bool
	// remembered says that the baseline's passes come from an earlier run, and stale that one no longer holds.
	remembered, stale bool
	// selects says that tests end the same when they run without the others.
	selects bool
}

// Unchecked stands for a change on which no command has run.
func (s *Session) Unchecked(draft Draft) Checked { return s.unchecked(draft, s.Baseline) }

func (s *Session) unchecked(draft Draft, before *CommandRun) Checked {
	var e proof.Experiments
	if before != nil {
		e.Before = []proof.Run{before.Results}
	}
	evidence := proof.Evidence{Subject: s.Prior.Earlier.With(draft.Changes).Hash(), Findings: e.Findings(), Due: s.due}
	return Checked{Draft: draft, Before: before, Evidence: evidence}
}

// Check judges a change that no worker has just made, as far as that needs no verifier.
func (s *Session) Check(ctx context.Context, scope run.Scope, after []string, draft Draft) (Checked, error) {
	ran, err := s.runOn(ctx, scope, after, draft.Changes, s.Commands)
	if err != nil {
		return Checked{}, err
	}
	checked, err := s.prove(ctx, scope, draft, ran)
	if err != nil {
		return checked, err
	}
	return s.settleDispute(ctx, scope, checked)
}

// runOn runs commands on a change. It is nil without commands.
func (s *Session) runOn(
	ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, commands []string,
) (*CommandRun, error) {
	if changes.Hash() == s.untouched().Hash() {
		return s.first() // the baseline ran on these very files
	}
	if _, err := s.baselines(); err != nil || len(commands) == 0 {
		return nil, err
	}
	r := s.request(changes)
	r.commands, r.listed = commands, s.May.Files
	return r.run(ctx, scope.At("run"), run.Label{Name: "commands", After: after})
}

// prove reads a change, and makes the experiments that its run calls for.
func (s *Session) prove(ctx context.Context, scope run.Scope, draft Draft, ran *CommandRun) (Checked, error) {
	st, err := s.newStudy(scope.At("experiments"), draft, ran)
	if err == nil && ran != nil && len(st.Changes) > 0 {
		err = st.conduct(ctx, scope.At("experiments"), slices.Concat(settling, proving))
	}
	checked := s.unchecked(draft, st.shown)
	if err != nil {
		return checked, err
	}
	checked.place, checked.firstRun = scope, ran
	checked.Evidence.Findings = st.Findings()
	checked.Independent = st.Independent
	checked.Run = st.judgedRun()
	if st.stale {
		memoryOf(scope.Setup, s.request(s.untouched())).forget()
	}
	return checked, nil
}

// judgedRun is a copy, since the same run may serve another attempt.
func (s *study) judgedRun() *CommandRun {
	if s.after == nil {
		return nil
	}
	judged := *s.after
	judged.Results, judged.Remarks = s.After, s.Remarks()
	return &judged
}

func (s *Session) newStudy(scope run.Scope, draft Draft, ran *CommandRun) (st *study, err error) {
	st = &study{Session: s, changes: draft.Changes, origin: s.origin(), after: ran}
	work := s.tidying.Reverse().With(s.Whole(draft.Changes))
	st.Experiments = proof.Experiments{Task: s.Task, Excuses: s.KnownFailures, Changes: work}
	st.shown, err = s.first()
	if err != nil {
		return st, err
	}
	st.Reading, err = st.read(scope.At("reading"), st.Changes)
	if err != nil {
		return st, err
	}
	st.Doubts = append(st.Doubts, s.droppedCode(draft)...)
	if ran == nil {
		return st, nil
	}
	if err := st.addBaselines(); err != nil {
		return st, err
	}
	if err := st.addIndependent(scope, draft.ModelID); err != nil {
		return st, err
	}
	return st, st.addFollowUp(scope)
}

func (s *study) addBaselines() (err error) {
	baselines := []*CommandRun{s.shown}
	if len(s.Changes)+len(s.tidying) > 0 {
		baselines, err = s.baselines()
		if err != nil {
			return err
		}
	}
	for _, baseline := range baselines {
		s.Before = append(s.Before, baseline.Results)
		s.baseline = baseline
	}
	s.remembered = baselines[0].Remembered
	s.selects = s.baseline.passes() && len(baselines) == 1 || s.baseline.Results.Selected()
	s.After = s.after.Results
	s.noteMove(s.after)
	return nil
}

// addIndependent waits for the author, unless the change has harmed a test and fails anyway.
func (s *study) addIndependent(scope run.Scope, workerID string) error {
	if len(s.Changes) == 0 || !s.Harmless() && len(s.MaybeFlaky()) == 0 && !s.moved && !s.remembered {
		return nil
	}
	author, err := s.author()
	if err != nil || author == nil {
		return err
	}
	s.Independent = &proof.Independent{IndependentTests: author.IndependentTests, Before: slices.Clone(author.before)}
	s.Independent.Unanswered = author.unanswered
	s.Independent.ByWorkersModel = team.SameModel(scope.Config, author.ModelID, workerID)
	return nil
}

func (s *study) addFollowUp(scope run.Scope) error {
	if len(s.applied) == 0 || len(s.changes) == 0 {
		return nil
	}
	earlier, err := s.read(scope.At("applied-reading"), s.applied)
	if len(earlier.Kinds) > 0 {
		maps.Copy(earlier.Kinds, s.Kinds)
		reading := withTests(proof.Reading{Kinds: earlier.Kinds}, s.changes)
		s.FollowUp = &proof.Experiments{Changes: s.changes, Reading: reading}
	}
	return err
}

// read is journaled, since what it learns rests on other files.
func (s *study) read(scope run.Scope, changes workspace.Changeset) (proof.Reading, error) {
	if len(changes) == 0 {
		return proof.Reading{}, nil
	}
	reading, err := run.Once(scope, func() (proof.Reading, error) {
		project := projectOf(scope.Workspace, s.origin, s.Commands)
		project.Green = s.shown != nil && s.shown.passes()
		reading := proof.Reading{
			Kinds:  project.Kinds(changes),
			Doubts: project.Doubts(changes, s.shown.results().Failures()),
		}
		maps.DeleteFunc(reading.Kinds, func(_ string, kind inspect.Kind) bool { return kind == inspect.Source })
		return reading, nil
	})
	return withTests(reading, changes), err
}

// droppedCode has a doubt for each file of the unapplied change that lost code through being overwritten.
func (s *Session) droppedCode(draft Draft) (doubts []api.Doubt) {
	for _, entry := range s.Foundation.Reverse().With(draft.Changes) {
		doubt := api.Doubt{Kind: api.DoubtDropsCode, File: entry.Path}
		if slices.Contains(draft.Overwrites.Wiped, entry.Path) {
			doubt.Text = proof.WipesWork
		} else if slices.Contains(draft.Overwrites.Rewritten, entry.Path) {
			for _, name := range inspect.DroppedDefinitions(entry, draft.Changes, s.Task) {
				doubt.Text += ", " + name
			}
			if doubt.Text != "" {
				doubt.Text = "the file was written whole, and has lost" + clip.Middle(doubt.Text[1:], maxSentenceBytes)
			}
		}
		if doubt.Text != "" {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

// withTests adds to a reading what the changed files alone say of their tests.
func withTests(reading proof.Reading, changes workspace.Changeset) proof.Reading {
	reading.Halves = inspect.Halve(changes, reading.Kinds)
	reading.Edits = map[string]inspect.TestEdits{}
	for _, entry := range changes {
		if edited := inspect.EditedTests(entry); len(edited) > 0 {
			reading.Edits[entry.Path] = edited
		}
	}
	return reading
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
