package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/proof/inspect"
)

const (
	foundPlace = "found"
	// giveUpAfter commits in a row that do not run, the older ones will not run either.
	giveUpAfter = 10
	// doesNotRun begins the reason for skipping such a commit.
	doesNotRun = "does not run with the dependencies as they are installed: "
)

// Found is the outcome of the search.
type Found struct {
	Tasks   []Task          `json:"tasks"`
	Skipped []api.BenchSkip `json:"skipped"`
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

// find goes from the newest commit to the oldest, a few side by side, until it has enough tasks.
func (b *bench) find(ctx context.Context) (Found, error) {
	if b.Found != nil {
		return *b.Found, nil
	}
	found, broken := Found{Skipped: []api.BenchSkip{}}, 0
	for rest := b.Commits; len(rest) > 0 && len(found.Tasks) < b.Wanted && broken < giveUpAfter; {
		width := min(b.Wanted-len(found.Tasks), b.scope.Config.Settings.MaxParallel, runtime.NumCPU())
		next := rest[:lengthWith(rest, width)]
		rest = rest[len(next):]
		tasks, errs := run.Each(len(next), func(i int) (Task, error) { return b.examine(ctx, next[i]) })
		if err := run.First(errs); err != nil {
			return found, err
		}
		for _, task := range tasks {
			if task.Skip == "" {
				found.Tasks = append(found.Tasks, task)
			} else {
				found.Skipped = append(found.Skipped, api.BenchSkip{Commit: task.ID, Reason: task.Skip})
			}
			if strings.HasPrefix(task.Skip, doesNotRun) {
				broken++
			} else if task.Parent != "" {
				broken = 0
			}
		}
	}
	return found, nil
}

// lengthWith returns how many of the commits it takes to have n whose tests must be run.
func lengthWith(commits []Commit, n int) int {
	for i, commit := range commits {
		if commit.Skip == "" {
			n--
		}
		if n == 0 {
			return i + 1
		}
	}
	return len(commits)
}

func (b *bench) examine(ctx context.Context, commit Commit) (Task, error) {
	if commit.Skip != "" {
		return Task{Commit: commit}, nil
	}
	box := b.scope.At("commit", commit.ID).Open(run.Label{Kind: "commands", Name: "commit " + short(commit.ID)})
	task, err := run.Once(box.Scope, func() (Task, error) { return b.runTests(ctx, commit) })
	status := "usable"
	if task.Skip != "" {
		status = "skipped"
	}
	box.Close(status, api.BoxDetail{Text: cmp.Or(task.Skip, commit.Message)}, err)
	return task, err
}

func short(commit string) string { return commit[:min(len(commit), 10)] }

// runTests runs the commit's tests with its source, then on its parent's, and then with its source again,
// so that no flaky test judges a model.
func (b *bench) runTests(ctx context.Context, commit Commit) (Task, error) {
	task := Task{Commit: commit}
	parent, err := b.copyParent(ctx, commit)
	if err != nil {
		return task, err
	}
	defer parent.remove()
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
	if why := b.whyBroken(with, parent.commit); why != "" {
		return task.skipped(doesNotRun + why), nil
	}
	without, err := parent.run(ctx, only(parent.commit, inspect.IsTestFile))
	if err != nil || len(task.unmet(without)) == 0 {
		return task.skipped("its tests pass on its parent's source"), err
	}
	again, err := parent.run(ctx, parent.commit)
	if err != nil {
		return task, err
	}
	flaky := task.unmet(again)
	for i := range task.Passing {
		task.Passing[i] = slices.DeleteFunc(task.Passing[i],
			func(name string) bool { return slices.Contains(flaky, name) })
	}
	if len(task.unmet(without)) == 0 {
		return task.skipped("the tests that fail on its parent's source are flaky"), nil
	}
	return task, nil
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
		passed := map[string]bool{}
		for _, name := range passes(result) {
			passed[name] = true
		}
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

// explainShortfall warns of fewer tasks than were asked for, and refuses to go on with none.
func (b *bench) explainShortfall(found Found, result *api.BenchResult) error {
	if len(found.Tasks) >= b.Wanted {
		return nil
	}
	counts := map[string]int{}
	for _, skipped := range found.Skipped {
		kind, _, _ := strings.Cut(skipped.Reason, ":")
		counts[kind]++
	}
	var reasons []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, fmt.Sprintf("%s (%d)", kind, counts[kind]))
	}
	advice := moreHistory(b.history)
	isBroken := func(skipped api.BenchSkip) bool { return strings.HasPrefix(skipped.Reason, doesNotRun) }
	if len(found.Tasks) == 0 && slices.ContainsFunc(found.Skipped, isBroken) {
		advice = "install the project's dependencies, or give the --command that runs its tests"
	}
	searched := render.Count(len(result.Tasks)+len(result.Skipped), "commit")
	if len(found.Tasks) == 0 {
		return fault.New(fault.Argument, "none of the newest %s is usable as a task: %s; %s",
			searched, strings.Join(reasons, ", "), advice)
	}
	b.scope.Warn("only %d of the newest %s can be used; for more, %s", len(found.Tasks), searched, advice)
	return nil
}
