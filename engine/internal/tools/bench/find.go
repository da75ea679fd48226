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
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
)

const (
	foundPlace = "found"
	// mostCommits bounds a search that finds too little.
	mostCommits = 1000
	// giveUpAfter commits in a row that do not run, the older ones will not run either.
	giveUpAfter = 10
)

// Found is the outcome of the search.
type Found struct {
	Tasks   []Task          `json:"tasks"`
	Skipped []api.BenchSkip `json:"skipped"`
	// Broken counts the commits that did not run, since the last that did.
	Broken int `json:"broken,omitempty"`
}

func (f *Found) searched() int { return len(f.Tasks) + len(f.Skipped) }

func (f *Found) add(task Task) {
	if task.Skip == "" {
		f.Tasks = append(f.Tasks, task)
	} else {
		f.Skipped = append(f.Skipped, api.BenchSkip{Commit: task.ID, Reason: task.Skip})
	}
	if strings.HasPrefix(task.Skip, doesNotRun) {
		f.Broken++
	} else if task.Parent != "" {
		f.Broken = 0
	}
}

// find goes from the newest commit to the oldest, a few side by side, until it has enough tasks.
// It reads no further than that, so the length of the history does not matter.
func (b *bench) find(ctx context.Context) (Found, error) {
	if b.Found != nil {
		return *b.Found, nil
	}
	found := Found{Skipped: []api.BenchSkip{}}
	width := min(b.scope.Config.Settings.MaxParallel, runtime.NumCPU())
	var waiting []Commit
	toRun := 0
	for commit, err := range b.history.Commits(ctx, b.Head) {
		if err != nil {
			return found, err
		}
		if found.searched()+len(waiting) == mostCommits {
			break
		}
		next := candidate(commit)
		waiting = append(waiting, next)
		toRun = toRun + count(next.Skip == "")
		if toRun < min(width, b.Wanted-len(found.Tasks)) {
			continue
		}
		err = b.examineAll(ctx, waiting, &found)
		if err != nil || len(found.Tasks) == b.Wanted || found.Broken >= giveUpAfter {
			return found, err
		}
		waiting, toRun = nil, 0
	}
	err := b.examineAll(ctx, waiting, &found)
	return found, err
}

func (b *bench) examineAll(ctx context.Context, commits []Commit, found *Found) error {
	tasks, errs := run.Each(len(commits), func(i int) (Task, error) { return b.examine(ctx, commits[i]) })
	if err := run.First(errs); err != nil {
		return err
	}
	for _, task := range tasks {
		found.add(task)
	}
	return nil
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

// explainShortfall warns of fewer tasks than were asked for, and refuses to go on with none.
func (b *bench) explainShortfall(found Found) error {
	searched := render.Count(found.searched(), "commit")
	advice := b.howToFindMore(found)
	switch {
	case found.searched() == 0:
		return fault.New(fault.Argument, "no commit here has a parent to start from; %s", advice)
	case len(found.Tasks) == 0:
		return fault.New(fault.Argument, "found no task in the newest %s: %s; %s",
			searched, countReasons(found.Skipped), advice)
	case len(found.Tasks) < b.Wanted:
		b.scope.Warn("found only %s in the newest %s; for more, %s",
			render.Count(len(found.Tasks), "task"), searched, advice)
	}
	return nil
}

func (b *bench) howToFindMore(found Found) string {
	switch {
	case found.Broken >= giveUpAfter, found.Broken > 0 && len(found.Tasks) == 0:
		return "install the dependencies that the skipped commits need, or give a --command that runs their tests"
	case b.history.Shallow && found.searched() < mostCommits:
		return "run `git fetch --unshallow`, since this is a shallow clone"
	}
	return "use a branch or a repository in which fixes are committed with their tests"
}

func countReasons(skipped []api.BenchSkip) string {
	counts := map[string]int{}
	for _, skip := range skipped {
		kind, _, _ := strings.Cut(skip.Reason, ":")
		counts[kind]++
	}
	var reasons []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, fmt.Sprintf("%s (%d)", kind, counts[kind]))
	}
	return strings.Join(reasons, ", ")
}
