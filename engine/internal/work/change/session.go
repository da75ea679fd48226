package change

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
)

// Session judges the changes of one run against one baseline.
type Session struct {
	Spec
	// Before is the first run of the commands. It is nil when there are none.
	Before *CommandRun

	due proof.Verifier
	// objectors names, for each state of the work, the verifier that did not pass it.
	objectors map[string]string
	// applied is the part of the work that earlier runs have put into the workspace, as it stands there.
	applied workspace.Changeset
	// tidying is what the fix commands change by themselves, which is no worker's merit.
	tidying workspace.Changeset
	// baselines returns the runs without the change. Every later run of the commands waits for it, since
	// two runs at once could fail each other over a port or a database.
	baselines func() ([]*CommandRun, error)
	stop      func()
}

// Begin runs the commands on the project without any of the work. A failure that no change to files
// could mend is an error, before any money is spent. The session is usable beside an error, and must be closed.
func Begin(ctx context.Context, scope run.Scope, spec Spec) (*Session, error) {
	s := &Session{Spec: spec, objectors: map[string]string{}, baselines: func() ([]*CommandRun, error) { return nil, nil }}
	ctx, s.stop = context.WithCancel(ctx)
	if earlier, known := spec.Prior.Evidence(); known {
		s.remember(earlier)
	}
	if _, err := checkoutAtStart(ctx, scope); err != nil {
		return s, err
	}
	if err := s.prepare(ctx, scope.At("baseline")); err != nil || len(s.Commands) == 0 {
		return s, err
	}
	before, err := s.firstRun(ctx, scope.At("baseline", "first"))
	if err != nil {
		return s, err
	}
	s.Before = before
	s.baselines = sync.OnceValues(func() (_ []*CommandRun, err error) {
		defer run.Recover(&err)
		return s.repeat(ctx, scope.At("baseline"))
	})
	if !s.May.IsEmpty() {
		// In the background it costs no time while a model is writing. Whoever needs it gets its error.
		go func() { _, _ = s.baselines() }()
	}
	return s, nil
}

// Close ends a run of the commands that nobody has waited for.
func (s *Session) Close() {
	s.stop()
	_, _ = s.baselines()
}

func (s *Session) prepare(ctx context.Context, scope run.Scope) (err error) {
	if s.due, err = s.chooseVerifier(ctx, scope.At("verifier")); err != nil {
		return err
	}
	if len(s.Prior.Earlier) > 0 {
		s.applied, err = run.Once(scope.At("applied"), func() (workspace.Changeset, error) {
			return scope.Workspace.StillApplied(s.Prior.Earlier), nil
		})
	}
	if err != nil || len(s.FixCommands) == 0 {
		return err
	}
	s.tidying, err = run.Once(scope.At("tidying"), func() (workspace.Changeset, error) {
		fixed, err := s.runFixCommands(ctx, scope, s.applied.Reverse(), s.May.Allows)
		if err != nil {
			return nil, err
		}
		return fixed.Edits.Changes, s.setupError(fixed.run())
	})
	return err
}

// firstRun stores nothing of a set-up that does not work, so that the run can be resumed once it is mended.
func (s *Session) firstRun(ctx context.Context, scope run.Scope) (*CommandRun, error) {
	return journaled(scope, run.Label{Name: "before the change"}, func() (*CommandRun, error) {
		ran, err := sharing(ctx, scope, s.applied.Reverse(), s.Commands)
		if err != nil {
			return nil, err
		}
		return ran, s.setupError(ran)
	})
}

// repeat runs failing commands a second time. Otherwise a flaky test that happens to pass later would
// look like the worker's fix, and so would a failure that the fix commands mend by themselves.
func (s *Session) repeat(ctx context.Context, scope run.Scope) ([]*CommandRun, error) {
	again := func(place, name string) (*CommandRun, error) {
		return runAs(ctx, scope.At(place), run.Label{Name: name, After: []string{s.Before.Box}}, s.origin(), s.Commands)
	}
	first := s.Before
	var err error
	if !first.passes() && len(s.tidying) > 0 {
		first, err = again("tidied", "fix commands alone")
	}
	if err != nil || first.passes() {
		return []*CommandRun{first}, err
	}
	second, err := again("again", "before the change, again")
	return []*CommandRun{first, second}, err
}

// Boxes are those of the call graph that the first agent takes up.
func (s *Session) Boxes() []string {
	if s.Before == nil {
		return nil
	}
	return []string{s.Before.Box}
}

// origin takes the workspace to the project against which the work is measured.
func (s *Session) origin() workspace.Changeset { return s.applied.Reverse().With(s.tidying) }

// Whole is a change together with what is left of the earlier runs' work.
func (s *Session) Whole(changes workspace.Changeset) workspace.Changeset {
	return s.applied.With(changes)
}

const (
	exitMisuse   = 2
	exitNotFound = 127
	correctIt    = `call again with commands as a shell takes them, such as ["go test ./..."]`
)

// shellComplaint is output that holds nothing but bash's syntax error in the command itself. One in a
// script or a Makefile reads otherwise, and a change may mend it.
var shellComplaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S*bash: -c: line \d+: .*\n?)+$`)
})

// setupError returns an error for a failure that no change to the files could mend.
func (s *Session) setupError(ran *CommandRun) error {
	for _, result := range ran.Results {
		command, output := result.Command, strings.TrimSpace(clip.Middle(result.Output, 400))
		switch {
		case result.Hindrance != "":
			return fault.New(fault.Sandbox, "the sandbox stops the command %q before any change: %s", command, result.Hindrance)
		case result.Exit == exitNotFound && !s.mayProvide(command):
			return fault.New(fault.Argument, "the command %q is missing (exit 127: %s); install it, or %s", command, output, correctIt)
		case result.Exit == exitMisuse && shellComplaint().MatchString(result.Output):
			return fault.New(fault.Argument, "the shell cannot read the command %q (%s); %s", command, output, correctIt)
		}
	}
	return nil
}

// mayProvide reports whether a command names a file that the work writes or may write, such as a new script.
func (s *Session) mayProvide(command string) bool {
	isNamed := func(file string) bool { return strings.Contains(command, path.Base(file)) }
	mayBeCreated := func(word string) bool { return strings.ContainsAny(word, "./") && s.May.Matches(path.Clean(word)) }
	files := slices.Concat(s.May.Files, s.Prior.Whole().Paths())
	return cmp.Or(slices.ContainsFunc(files, isNamed), slices.ContainsFunc(strings.Fields(command), mayBeCreated))
}
