package change

import (
	"cmp"
	"context"
	_ "embed" // for the prompts
	"errors"
	"io/fs"
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

const (
	authorTurns = 8
	// maxDisputes bounds the rounds with the author in one attempt.
	// One is not enough, since a withdrawn test may uncover the failures of others.
	maxDisputes = 3
)

//go:embed author.md
var authorText string

var authorPrompt = prompt.New(authorText)

// author is the model that writes independent tests, with what it has written.
type author struct {
	proof.IndependentTests
	// before holds the runs of its files on the old source.
	before       []proof.Run
	conversation *agent.Conversation
	box          string
	// unanswered says that it gave no usable answer in the latest dispute.
	unanswered bool
}

// inheritTests takes over the standing tests of the earlier runs. It returns nil if there are none.
func (s *Session) inheritTests(ctx context.Context, scope run.Scope) (*author, error) {
	a, err := s.standing(scope)
	if err != nil || a == nil {
		return nil, err
	}
	return a, s.runOnOldSource(ctx, scope, a)
}

// standing leaves out the files that the user has since put into the project, which run with its own tests.
func (s *Session) standing(scope run.Scope) (*author, error) {
	if s.Prior.Independent == nil {
		return nil, nil
	}
	tests, err := run.Once(scope.At("standing"), func() (*proof.IndependentTests, error) {
		if !scope.Config.Settings.IndependentTests {
			return nil, nil
		}
		tests := *s.Prior.Independent
		isInProject := func(file workspace.Entry) bool { return !s.isNew(scope, file.Path) }
		tests.Files = slices.DeleteFunc(slices.Clone(tests.Files), isInProject)
		return &tests, nil
	})
	if err != nil || tests == nil {
		return nil, err
	}
	return &author{IndependentTests: *tests}, nil
}

// isNew reports whether the project, as it was before any of the work, lacks a file.
func (s *Session) isNew(scope run.Scope, path string) bool {
	_, err := scope.Workspace.View(s.origin(), workspace.Writable{}).Text(path)
	return errors.Is(err, fs.ErrNotExist)
}

// chooseAuthor returns no id where independent tests could not run, or would have nothing to show.
func (s *Session) chooseAuthor(ctx context.Context, scope run.Scope) (string, error) {
	return run.Once(scope, func() (string, error) {
		isSource := func(name string) bool { return !inspect.IsTestFile(name) && !proof.IsProse(name) }
		changesSource := s.May.Any || slices.ContainsFunc(slices.Concat(s.May.Named(), s.May.Patterns), isSource)
		// The workers start before the baseline has ended only once a known runner has reported.
		hasRunner := len(s.Commands) > 0 && (s.Baseline == nil || s.Baseline.hasTests())
		if !scope.Config.Settings.IndependentTests || !changesSource || !hasRunner {
			return "", nil
		}
		id := cmp.Or(s.due.ModelID, s.Role.ModelID)
		usesTools, err := agent.UsesTools(ctx, scope.Setup, id)
		if err == nil && !usesTools {
			return "", nil
		}
		return id, nil
	})
}

// writeTests has the author write tests from the task and the old code. It returns nil if there is no author.
func (s *Session) writeTests(ctx context.Context, scope run.Scope) (*author, error) {
	id, err := s.chooseAuthor(ctx, scope.At("model"))
	if err != nil {
		return nil, err
	}
	if id == "" {
		return s.inheritTests(ctx, scope)
	}
	a, err := s.standing(scope)
	if err != nil {
		return nil, err
	}
	a = cmp.Or(a, &author{})
	a.ModelID = id
	// The outcome is journaled, since tests that came only on a resume would change all that followed.
	var work agent.Work
	isNew := func(path string) bool { return s.isNew(scope, path) && !slices.Contains(a.Files.Paths(), path) }
	write := func() (err error) {
		job := s.authorsJob(a, writeTest(isNew, scope))
		label := run.Label{Kind: "author", Name: "independent tests", After: s.Boxes()}
		work, err = agent.RunInBox(ctx, scope.At("author"), label, job)
		return err
	}
	refusal, err := run.Once(scope.At("asked"), func() (string, error) {
		err := write()
		switch {
		case cannotBeAsked(err):
			return err.Error(), nil
		case err == nil && work.NoTools:
			return "it cannot call tools", nil
		}
		return "", err
	})
	if refusal != "" {
		scope.Warn("no independent tests were written, as %q cannot be asked: %s", id, refusal)
		return s.inheritTests(ctx, scope)
	}
	if err == nil && work.Box == "" {
		err = write() // it is read back from the journal
	}
	if err != nil {
		return nil, err
	}
	a.Files = s.origin().Reverse().With(work.Changes)
	a.conversation, a.box = work.Conversation, work.Box
	return a, s.runOnOldSource(ctx, scope, a)
}

// authorsJob sees the project without any of the work, in a follow-up too.
func (s *Session) authorsJob(a *author, tools ...agent.Tool) agent.Job {
	brief := map[string]any{"Brief": s.Brief, "Commands": s.Commands, "Standing": a.Files.Paths()}
	return agent.Job{
		ModelID: a.ModelID, System: authorPrompt.FillPart("system", nil), Brief: authorPrompt.FillPart("brief", brief),
		Tools: []string{"read", "glob", "grep", "check"}, Extra: tools, MaxSteps: authorTurns,
		Base: s.origin().With(a.Files), May: workspace.Writable{Any: true}, Commands: s.Commands, Check: s.authorsCheck,
	}
}

func writeTest(isNew func(path string) bool, scope run.Scope) agent.Tool {
	return agent.Tool{
		Name: "write_test", Description: "Create a new test file, or rewrite one that you have created.",
		Arguments: []agent.Argument{
			{Name: "path", Description: "From the workspace"},
			{Name: "content", Description: "The whole file"},
		},
		Run: func(args map[string]string, write agent.WriteFunc) (workspace.Effect, error) {
			path, err := scope.Workspace.Clean(args["path"])
			switch {
			case err != nil:
			case isNew == nil:
				err = errors.New("your tests are fixed now that you have seen the change; you can only withdraw one")
			case !inspect.IsTestFile(path) || inspect.IsSettings(path):
				err = errors.New("that is not the name of a test file; name it like the project's other tests")
			case !isNew(path):
				err = errors.New("that file exists; write a new one")
			default:
				return write(path, args["content"])
			}
			return workspace.Effect{}, err
		},
	}
}

// authorsCheck runs the author's files on the old source.
func (s *Session) authorsCheck(
	ctx context.Context, place run.Scope, changes workspace.Changeset, _ int,
) (string, workspace.Changeset, error) {
	tests := proof.IndependentTests{Files: s.origin().Reverse().With(changes)}
	if len(tests.Files) == 0 {
		return "You have written no test yet.", nil, nil
	}
	ran, err := s.runForAuthor(ctx, place.At("run"), tests.Files, nil)
	if err != nil {
		return "", nil, err
	}
	results := tests.Results(ran.Results)
	if len(results) == 0 {
		return "None of your tests ran.\n\n" + ran.Transcript(), nil, nil
	}
	names := map[string][]string{}
	for _, test := range results {
		names[string(test.Status)] = append(names[string(test.Status)], test.Name)
	}
	summary := clip.Middle(authorPrompt.FillPart("results", names), usefulBytes)
	return prompt.Paragraphs(summary, ownOutputs(results)), nil, nil
}

// independentRun runs the independent tests alone, in a view of their own.
func (s *Session) independentRun(overlay, files workspace.Changeset) request {
	r := s.request(overlay.With(files))
	r.only = &testreport.Selection{Files: files.Paths()}
	return r
}

func (s *Session) runForAuthor(
	ctx context.Context, scope run.Scope, files workspace.Changeset, after []string,
) (*CommandRun, error) {
	if _, err := s.baselines(); err != nil {
		return nil, err
	}
	r := s.independentRun(s.origin(), files)
	r.turn = &s.turns
	return r.run(ctx, scope, run.Label{Name: "independent tests, old source", After: after})
}

// runOnOldSource runs the author's files once, and again if a test failed.
func (s *Session) runOnOldSource(ctx context.Context, scope run.Scope, a *author) error {
	a.before = nil
	after := slices.DeleteFunc([]string{a.box}, func(box string) bool { return box == "" })
	failed := func(test testreport.Test) bool { return test.Status == testreport.Failed }
	for i := 0; i < 2 && len(a.Files) > 0; i++ {
		ran, err := s.runForAuthor(ctx, scope.At("old-source", a.Files.Hash()[:16], i), a.Files, after)
		if err != nil {
			return err
		}
		a.before = append(a.before, ran.Results)
		if !slices.ContainsFunc(a.Results(ran.Results), failed) {
			break
		}
		a.FailedBefore = true
	}
	return nil
}
