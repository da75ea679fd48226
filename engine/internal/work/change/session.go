package change

import (
	"context"
	"sync"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
)

// Session judges the changes of one run against one baseline.
type Session struct {
	Spec
	// Baseline is the first run of the commands.
	// It is nil when there are none, and when the workers start before it has ended.
	Baseline *CommandRun

	due proof.Verifier
	// objectors names, for each state of the work, the verifier that did not pass it. passes holds those that it did.
	objectors map[string]string
	passes    map[string]proof.Opinion
	// applied is the part of the work that earlier runs have put into the workspace, as it stands there.
	applied workspace.Changeset
	// tidying is what the fix commands change by themselves, which is no worker's merit.
	tidying workspace.Changeset

	// These wait for work that goes on while the workers do. Every later run of the commands waits for the
	// baselines, since two runs at once could fail each other over a port or a database.
	first     func() (*CommandRun, error)
	baselines func() ([]*CommandRun, error)
	author    func() (*author, error)
	// turns keeps the author's runs of the commands apart from the workers'.
	turns sync.RWMutex
	stop  func()
	busy  sync.WaitGroup
}

// Begin runs the commands on the project without any of the work, and returns once they are known to run.
// A failure that no change to files could mend is an error, before any money is spent. The session is
// usable beside an error, and must be closed.
func Begin(ctx context.Context, scope run.Scope, spec Spec) (*Session, error) {
	s := &Session{Spec: spec, objectors: map[string]string{}, passes: map[string]proof.Opinion{}}
	s.first = func() (*CommandRun, error) { return nil, nil }
	s.baselines = func() ([]*CommandRun, error) { return nil, nil }
	s.author = sync.OnceValues(func() (*author, error) { return s.inheritTests(ctx, scope.At("independent")) })
	ctx, s.stop = context.WithCancel(ctx)
	if earlier, known := spec.Prior.Evidence(); known {
		s.remember(earlier)
	}
	if _, err := checkoutAtStart(ctx, scope); err != nil {
		return s, err
	}
	scope = scope.At("baseline")
	if err := s.prepare(ctx, scope); err != nil || len(s.Commands) == 0 {
		return s, err
	}
	works, ended := make(chan struct{}), make(chan struct{})
	s.first = inBackground(s, func() (*CommandRun, error) {
		defer close(ended)
		return s.measure(ctx, scope.At("first"), sync.OnceFunc(func() { close(works) }))
	})
	s.baselines = sync.OnceValues(func() ([]*CommandRun, error) { return s.repeat(ctx, scope) })
	if !s.May.IsEmpty() {
		s.baselines = inBackground(s, s.baselines)
	}
	early, err := run.Once(scope.At("early"), func() (bool, error) {
		// A worker that cannot run the commands must find their failures in its brief.
		usesTools, _ := agent.UsesTools(ctx, scope.Setup, s.Role.ModelID)
		if usesTools && s.WorkersCheck {
			select {
			case <-works:
				return true, nil
			case <-ended:
			}
		}
		_, err := s.first()
		return false, err
	})
	if err == nil && !early {
		s.Baseline, err = s.first()
	}
	return s, err
}

// inBackground starts some work, and returns a function that waits for it.
func inBackground[T any](s *Session, work func() (T, error)) func() (T, error) {
	wait := sync.OnceValues(func() (_ T, err error) {
		defer run.Recover(&err)
		return work()
	})
	s.busy.Go(func() { _, _ = wait() }) // whoever needs the value gets the error too
	return wait
}

// Close ends the runs of the commands that nobody has waited for.
func (s *Session) Close() {
	s.stop()
	s.busy.Wait()
}

func (s *Session) prepare(ctx context.Context, scope run.Scope) (err error) {
	s.due, err = s.chooseVerifier(ctx, scope.At("verifier"))
	if err == nil && len(s.Prior.Earlier) > 0 {
		s.applied, err = run.Once(scope.At("applied"), func() (workspace.Changeset, error) {
			return scope.Workspace.StillApplied(s.Prior.Earlier), nil
		})
	}
	if err != nil || len(s.FixCommands) == 0 {
		return err
	}
	s.tidying, err = run.Once(scope.At("tidying"), func() (workspace.Changeset, error) {
		fixed, err := s.runFixCommands(ctx, scope, s.untouched(), s.May.Allows)
		if err != nil {
			return nil, err
		}
		return fixed.Edits.Changes, s.setupError(scope.Workspace.Root, fixed.run())
	})
	return err
}

// Boxes are those of the call graph that the first agent takes up.
func (s *Session) Boxes() []string {
	if s.Baseline == nil {
		return nil
	}
	return []string{s.Baseline.Box}
}

// Failing tells a worker how the commands fail before any work. It is empty if they pass, or are still running.
func (s *Session) Failing() string {
	if s.Baseline == nil {
		return ""
	}
	before := s.forModel(s.remarked([]proof.Run{s.Baseline.Results}, s.Baseline))
	for command, remark := range before.Remarks {
		before.Remarks[command] = proof.Remark{Excused: remark.Excused} // all of it is old
	}
	return Complaint(before.Verdict())
}

// untouched takes the workspace to the project without any of the work.
func (s *Session) untouched() workspace.Changeset { return s.applied.Reverse().With(s.Foundation) }

// origin is that with what the fix commands do by themselves. The work is measured against it.
func (s *Session) origin() workspace.Changeset { return s.untouched().With(s.tidying) }

// Whole is a change together with what is left of the earlier runs' work.
func (s *Session) Whole(changes workspace.Changeset) workspace.Changeset {
	return s.untouched().Reverse().With(changes)
}

// request is a run of all the commands, with changes laid over the workspace.
func (s *Session) request(changes workspace.Changeset) request {
	return request{changes: changes, commands: s.Commands, folder: s.Folder, turn: s.turns.RLocker()}
}

// compared sets a run beside the baselines, with no reading of the change.
func (s *Session) compared(baselines []proof.Run, ran *CommandRun) proof.Experiments {
	return proof.Experiments{Task: s.Task, Excuses: s.KnownFailures, Before: baselines, After: ran.Results}
}

// remarked returns a run with its old and excused failures marked.
func (s *Session) remarked(baselines []proof.Run, ran *CommandRun) *CommandRun {
	marked := *ran
	marked.Remarks = s.compared(baselines, ran).Remarks()
	return &marked
}
