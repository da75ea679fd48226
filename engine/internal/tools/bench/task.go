package bench

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/git"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

const (
	messageBytes = 16_000
	// doesNotRun begins the reason for skipping a commit whose own tests cannot be run.
	doesNotRun = "does not run with the dependencies as they are installed: "
)

// Commit is one that may make a task, unless Skip says why it does not.
type Commit struct {
	ID      string `json:"id"`
	Parent  string `json:"parent,omitempty"`
	Message string `json:"message,omitempty"`
	Skip    string `json:"skip,omitempty"`
}

// Task is a commit, with what a right change must pass.
type Task struct {
	Commit
	// Passing holds, for each command, the tests that passed twice with the commit. Where the runner
	// reports no single tests, the command's own text stands for them all.
	Passing [][]string `json:"passing,omitempty"`
	// Failing are the tests that fail even with the commit, and so are no part of the task.
	Failing []string `json:"failing,omitempty"`
}

// credit matches a line such as Signed-off-by, which names a person and says nothing of the task.
var credit = lazy(`(?im)^[a-z-]+-by: .*\n?`)

// candidate rules out what a commit's paths and message alone can.
func candidate(commit git.Commit) Commit {
	message := strings.TrimSpace(credit().ReplaceAllString(commit.Message, ""))
	switch {
	case !slices.ContainsFunc(commit.Paths, isTest):
		return Commit{ID: commit.ID, Skip: "changes no test file"}
	case !slices.ContainsFunc(commit.Paths, isSource):
		return Commit{ID: commit.ID, Skip: "changes no source file"}
	case message == "":
		return Commit{ID: commit.ID, Skip: "has no message"}
	}
	return Commit{ID: commit.ID, Parent: commit.Parent, Message: clip.Middle(message, messageBytes)}
}

func isTest(name string) bool { return inspect.IsTestFile(name) && !inspect.IsSettings(name) }

func isSource(name string) bool {
	isProse := slices.Contains([]string{".md", ".rst", ".adoc"}, strings.ToLower(path.Ext(name)))
	return !inspect.IsTestFile(name) && !isProse && !strings.HasPrefix(name, ".github/")
}

// runTests runs the commit's tests with its source, then on its parent's, and then with its source again,
// so that no flaky test judges a model.
func (b *bench) runTests(ctx context.Context, commit Commit) (Task, error) {
	task := Task{Commit: commit}
	parent, err := b.copyParent(ctx, commit)
	if err != nil {
		return task, err
	}
	defer parent.remove()
	if parent.lacksRoot {
		return task.skipped("its parent lacks this folder"), nil
	}
	with, err := parent.run(ctx, parent.commit)
	if err != nil {
		return task, err
	}
	for _, result := range with {
		task.Passing = append(task.Passing, slices.DeleteFunc(passes(result), b.holdsSecret))
		for _, test := range proof.Failures(result) {
			task.Failing = append(task.Failing, test.Name)
		}
	}
	why := b.whyBroken(with, parent.commit)
	if why != "" {
		return task.skipped(doesNotRun + why), nil
	}
	without, err := parent.run(ctx, only(parent.commit, inspect.IsTestFile))
	if err != nil {
		return task, err
	}
	task.drop(testsInSource(with, parent.commit, task.unmet(without)))
	if len(task.unmet(without)) == 0 {
		return task.skipped("its tests pass on its parent's source"), nil
	}
	again, err := parent.run(ctx, parent.commit)
	if err != nil {
		return task, err
	}
	task.drop(task.unmet(again))
	if len(task.unmet(without)) == 0 {
		return task.skipped("the tests that fail on its parent's source are flaky"), nil
	}
	return task, nil
}

// testsInSource returns those of some tests that stand in a source file of the commit, as a doctest or Rust's
// unit test does. They come with the answer, so no model's source could be expected to have them.
func testsInSource(results []sandbox.Result, commit workspace.Changeset, among []string) (names []string) {
	sources := setOf(slices.DeleteFunc(commit.Paths(), inspect.IsTestFile))
	wanted := setOf(among)
	for _, result := range results {
		if result.Tests == nil {
			continue
		}
		for _, test := range result.Tests.Tests {
			if sources[test.File] && wanted[test.Name] {
				names = append(names, test.Name)
			}
		}
	}
	return names
}

// drop takes tests out of what a right change must pass.
func (t *Task) drop(names []string) {
	dropped := setOf(names)
	for i := range t.Passing {
		t.Passing[i] = slices.DeleteFunc(t.Passing[i], func(name string) bool { return dropped[name] })
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// holdsSecret reports whether the journal would store a test's name in a form that no later result has.
func (b *bench) holdsSecret(name string) bool { return b.scope.Secrets.Text(name) != name }

func (t Task) skipped(why string) Task {
	return Task{Commit: Commit{ID: t.ID, Parent: t.Parent, Skip: why}}
}

func only(changes workspace.Changeset, keep func(path string) bool) workspace.Changeset {
	return slices.DeleteFunc(slices.Clone(changes), func(entry workspace.Entry) bool { return !keep(entry.Path) })
}

// passes returns the names of what passed in one command.
func passes(result sandbox.Result) (names []string) {
	if result.Tests != nil {
		for _, test := range result.Tests.Tests {
			if test.Status == testreport.Passed {
				names = append(names, test.Name)
			}
		}
	}
	if len(names) == 0 && !proof.Fails(result) {
		return []string{result.Command}
	}
	return names
}

// unmet returns what passed with the commit, and does not in these results.
func (t Task) unmet(results []sandbox.Result) (names []string) {
	for i, result := range results {
		passed := setOf(passes(result))
		for _, name := range t.Passing[i] {
			if !passed[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

// whyBroken says why a commit's own results cannot judge anything, or is empty. Single tests may fail,
// as long as the test files that the commit changed can be built.
func (b *bench) whyBroken(results []sandbox.Result, commit workspace.Changeset) string {
	for _, result := range results {
		if len(passes(result)) == 0 || result.TimedOut {
			return fmt.Sprintf("%s exits with %d: %s", result.Command, result.Exit, b.causeIn(result.Output))
		}
		if result.Tests == nil {
			continue
		}
		for _, unbuilt := range result.Tests.Unbuilt {
			if slices.Contains(commit.Paths(), unbuilt.File) {
				return unbuilt.File + " cannot be loaded: " + b.causeIn(unbuilt.Output)
			}
		}
	}
	return ""
}

var namesACause = lazy(`\w+Error\b|error:|(?i:cannot|not found|no such|missing|undefined|denied)`)

// causeIn returns the last line of a command's output that names an error, or else its last line.
func (b *bench) causeIn(output string) string {
	lines := strings.Split(strings.TrimSpace(b.scope.Secrets.Text(output)), "\n")
	slices.Reverse(lines)
	i := max(slices.IndexFunc(lines, namesACause().MatchString), 0)
	return clip.Middle(strings.TrimSpace(lines[i]), 300)
}
