package change

import (
	"context"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
)

// experiment is one more run of the commands that a change may call for.
type experiment struct {
	place, name string
	// plan says what to lay over the workspace and which tests to run. It returns nil if the run is not needed.
	plan func(*study) *request
	// trusted, if set, says whether a run of only some tests will do. If not, the whole commands run.
	trusted func(*study, proof.Run) bool
	record  func(*study, *CommandRun)
}

// The experiments are made in this order, after the commands have run on the whole change. The first list
// settles whether that run is to be believed.
var settling = []experiment{{
	place: "alone", name: "the failing tests alone",
	plan: func(s *study) *request {
		tests := s.MaybeFlaky()
		return when(len(tests) > 0, s.request(s.changes).of(tests))
	},
	record: func(s *study, ran *CommandRun) {
		if tests := s.MaybeFlaky(); s.IsHarmless(ran.Results) {
			s.Retried = tests
		}
	},
}, {
	place: "again", name: "commands, again",
	plan:   func(s *study) *request { return when(len(s.Retried) > 0, s.request(s.changes)) },
	record: func(s *study, ran *CommandRun) { s.after, s.After = ran, ran.Results },
}, {
	place: "rest", name: "the tests that were not reached",
	plan: func(s *study) *request {
		tests := s.After.Unreached()
		return when(len(tests) > 0 && s.Harmless(), s.request(s.changes).of(slices.Concat(s.After.Failures(), tests)))
	},
	record: func(s *study, ran *CommandRun) { s.After = s.After.Updated(ran.Results) },
}, {
	// A change could otherwise switch off a test that no run without it has shown.
	place: "behind", name: "before the change, the later steps",
	plan: func(s *study) *request {
		tests := s.BehindFailures()
		return when(len(tests) > 0 && s.Harmless(), s.request(s.origin).of(tests))
	},
	record: func(s *study, ran *CommandRun) { s.Before = append(s.Before, ran.Results) },
}, {
	// A test is blamed on the change only if it passes without it in this run, and keeps its name there.
	place: "blamed", name: "before the change, again",
	plan: func(s *study) *request {
		return when(s.Blames() && (s.moved || s.remembered) || s.Renamed(), s.without())
	},
	record: (*study).addBaseline,
}, {
	place: "forgotten", name: "before the change, afresh",
	plan: func(s *study) *request {
		isStale := s.remembered && !s.moved && len(s.baseline.Results.Failures()) > len(s.Before[0].Failures())
		return when(isStale, s.request(s.origin))
	},
	record: func(s *study, ran *CommandRun) { s.Before[0], s.shown, s.stale = ran.Results, ran, true },
}, {
	place: "later-steps", name: "commands, without the excused tests",
	plan: func(s *study) *request {
		r := s.request(s.changes)
		r.only = &testreport.Selection{Except: s.ExcusedFailures()}
		return when(s.Harmless() && len(r.only.Except) > 0, r)
	},
	record: func(s *study, ran *CommandRun) { s.LaterSteps = ran.Results },
}}

// proving finds out what the change itself has mended.
var proving = []experiment{{
	place: "old-tests", name: "new source, old tests",
	plan: func(s *study) *request {
		source, tests := s.Split()
		// Remembered failures were seen in a selection, so their fix must be too.
		isNeeded := len(source) > 0 && (len(tests) > 0 || s.remembered && len(s.Before[0].Failures()) > 0)
		old, _, _ := s.Touched()
		return when(isNeeded && s.Harmless(), s.narrowed(s.origin.With(source), old))
	},
	trusted: func(s *study, ran proof.Run) bool { return s.IsHarmless(ran) },
	record:  func(s *study, ran *CommandRun) { s.OldTests = ran.Results },
}, {
	place: "independent", name: "independent tests",
	plan: func(s *study) *request {
		if s.Independent == nil || len(s.Independent.Files) == 0 || !s.Harmless() {
			return nil
		}
		overlay, _ := s.Split()
		if s.OldTestsDoNotBuild() {
			overlay, s.Independent.UnderNewTests = s.Changes, true
		}
		return new(s.independentRun(s.origin.With(overlay), s.Independent.Files))
	},
	record: func(s *study, ran *CommandRun) { s.Independent.After = ran.Results },
}, {
	// This shows the worker's own tests, and also a failing test that was edited until it passed.
	place: "old-source", name: "old source, new tests",
	plan: func(s *study) *request {
		source, tests := s.Split()
		if len(source) == 0 || len(tests) == 0 || !s.Harmless() {
			return nil
		}
		_, now, _ := s.Touched()
		return when(len(s.Before[0].Failures()) > 0 || !s.isProven(), s.narrowed(s.origin.With(tests), now))
	},
	record: func(s *study, ran *CommandRun) { s.OldSource = ran.Results },
}, {
	// A test that fails whenever it runs without the others shows nothing about the old source.
	place: "own-tests", name: "new source, new tests",
	plan: func(s *study) *request {
		_, now, _ := s.Touched()
		return when(s.OldSource.Selected() && s.Findings().Level == api.ProofOwnTests, s.request(s.changes).of(now))
	},
	record: func(s *study, ran *CommandRun) { s.selects = s.IsHarmless(ran.Results) },
}, {
	place: "old-source-whole", name: "old source, new tests",
	plan: func(s *study) *request {
		_, tests := s.Split()
		return when(s.OldSource.Selected() && !s.selects, s.request(s.origin.With(tests)))
	},
	record: func(s *study, ran *CommandRun) { s.OldSource = ran.Results },
}, {
	place: "applied", name: "before the follow-up",
	plan: func(s *study) *request { return when(s.FollowUp != nil && s.Harmless(), s.request(nil)) },
	record: func(s *study, ran *CommandRun) {
		s.FollowUp.Before, s.FollowUp.After = []proof.Run{ran.Results}, s.After
	},
}, {
	place: "applied-tests", name: "new source, applied tests",
	plan: func(s *study) *request {
		if s.FollowUp == nil || s.FollowUp.After == nil {
			return nil
		}
		source, tests := s.FollowUp.Split()
		return when(len(source) > 0 && len(tests) > 0, s.request(source))
	},
	record: func(s *study, ran *CommandRun) { s.FollowUp.OldTests = ran.Results },
}, {
	// The user or another run may have mended the tests meanwhile, and the worker must not get the credit.
	place: "moved", name: "before the change, again",
	plan: func(s *study) *request {
		isInQuestion := len(s.InQuestion()) > 0 || !s.Before[0].FailsOnlyInTests()
		return when(s.moved && s.Harmless() && isInQuestion, s.without())
	},
	record: (*study).addBaseline,
}, {
	place: "independent-moved", name: "independent tests, old source",
	plan: func(s *study) *request {
		if s.Independent == nil || s.Independent.After == nil || !s.projectMoved {
			return nil
		}
		return when(s.Findings().Independent.Proving > 0, s.independentRun(s.origin, s.Independent.Files))
	},
	record: func(s *study, ran *CommandRun) { s.Independent.Before = append(s.Independent.Before, ran.Results) },
}}

func when(needed bool, r request) *request {
	if !needed {
		return nil
	}
	return &r
}

// conduct makes the experiments that the change calls for.
func (s *study) conduct(ctx context.Context, scope run.Scope, experiments []experiment) error {
	for _, x := range experiments {
		r := x.plan(s)
		if r == nil {
			continue
		}
		trusted := func(ran proof.Run) bool { return x.trusted == nil || x.trusted(s, ran) }
		label := run.Label{Name: x.name, After: []string{s.after.Box}}
		ran, err := r.runTrusted(ctx, scope.At(x.place, r.key()), label, trusted)
		if err != nil {
			return err
		}
		s.noteMove(ran)
		x.record(s, ran)
	}
	return nil
}

// narrowed runs only the tests given, if the change cannot have affected the others.
func (s *study) narrowed(overlay workspace.Changeset, tests []testreport.Test) request {
	if _, _, ok := s.Touched(); ok && s.selects {
		return s.request(overlay).of(tests)
	}
	return s.request(overlay)
}

// without runs the tests in question on the project as it is now, without the change.
func (s *study) without() request {
	if s.selects && s.After.FailsOnlyInTests() {
		return s.request(s.origin).of(s.InQuestion())
	}
	return s.request(s.origin)
}

func (s *study) addBaseline(ran *CommandRun) {
	s.Before = append(s.Before, ran.Results)
	s.baseline = ran
	s.MovedSince, s.moved = ran.movedSince(s.after), false
	if !ran.Results.Selected() || s.shown.passes() != ran.passes() {
		s.shown = ran
	}
}

func (s *study) noteMove(ran *CommandRun) {
	if ran.movedSince(s.baseline) {
		s.moved, s.projectMoved = true, true
	}
}

// isProven reports whether the level stands without the worker's own tests.
func (s *study) isProven() bool {
	findings := s.Findings()
	return findings.Mends() && !findings.ByWorkersModel
}
