package bench

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
)

// bench is a plan being carried out.
type bench struct {
	Plan
	scope   run.Scope
	history git.History
	// folder holds the copies. Its path is the same at each resume, since child runs work in it.
	folder    string
	installed installed
}

// Execute finds the tasks and, unless it is a dry run, has each model try each of them.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.BenchResult, error) {
	b := &bench{Plan: plan, scope: scope, folder: filepath.Join(copiesFolder(), scope.ID)}
	defer os.RemoveAll(b.folder)
	removeAbandonedCopies(scope.Journal)
	var err error
	b.history, err = git.OpenHistory(ctx, plan.Root)
	if err != nil {
		return nil, err
	}
	confinement := sandbox.Probe(ctx, change.SandboxOptions(scope.Setup))
	b.installed, err = findInstalled(ctx, b.history, confinement)
	if err != nil {
		return nil, err
	}
	found, err := run.Once(scope.At(foundPlace), func() (Found, error) { return b.find(ctx) })
	if err != nil {
		return nil, err
	}
	result := &api.BenchResult{
		Commands: plan.Commands, Tasks: []api.BenchTask{}, Skipped: found.Skipped, Models: []api.BenchModel{},
	}
	for _, task := range found.Tasks {
		subject, _, _ := strings.Cut(task.Message, "\n")
		result.Tasks = append(result.Tasks, api.BenchTask{Commit: task.ID, Subject: strings.TrimSpace(subject)})
	}
	err = b.explainShortfall(found)
	if err != nil {
		// The run is done, and not stopped, since a resume would only read the same search back.
		result.Error = &api.Error{Kind: string(fault.KindOf(err)), Message: err.Error()}
		return result, nil
	}
	b.warnOfWaysToTheAnswer(confinement)
	for _, why := range plan.LeftOut {
		scope.Warn("a model is left out: %s", why)
	}
	if plan.DryRun {
		result.Planned = b.planned()
		return result, nil
	}
	result.Trials, err = b.tryAll(ctx, found.Tasks)
	report(result, plan.Models, scope.Config)
	return result, err
}

// warnOfWaysToTheAnswer names what the user has opened, and the bench cannot close.
func (b *bench) warnOfWaysToTheAnswer(confinement sandbox.Report) {
	switch {
	case !confinement.KeysHidden:
		b.scope.Warn("commands are not confined here, so a model's test can read the answer in %s", b.history.Top)
	case !confinement.NoNetwork:
		b.scope.Warn("commands have a network here, so a model's test could fetch the answer if it is public")
	}
	for _, id := range b.Models {
		target, _ := b.scope.Config.Target(id) // Prepare has found it
		if target.Program != nil {
			b.scope.Warn("%s is an agent program, so it could fetch the answer if it is public", id)
		}
	}
}

func (b *bench) planned() *api.BenchPlanned {
	settings := b.scope.Config.Settings
	planned := &api.BenchPlanned{Models: b.Models, Budget: settings.RunBudget, Currency: settings.Currency}
	if b.scope.Budget != nil {
		planned.Budget = b.scope.Budget.InexactFloat64()
	}
	for _, id := range b.Models {
		target, _ := b.scope.Config.Target(id) // Prepare has found it
		if !target.Prices.Known {
			planned.Unpriced = append(planned.Unpriced, id)
		}
	}
	return planned
}

// copiesFolder is the user's own, and is likely to share a disk with the repository, so that files can be linked.
func copiesFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "triad-bench")
}

// removeAbandonedCopies clears what killed benches of this home have left. A resume makes its copies again.
func removeAbandonedCopies(store *journal.Store) {
	entries, _ := os.ReadDir(copiesFolder()) // the first bench makes the folder
	for _, entry := range entries {
		record, err := store.Get(entry.Name())
		if err == nil && record.Status != journal.Running {
			_ = os.RemoveAll(filepath.Join(copiesFolder(), entry.Name())) // the next bench tries again
		}
	}
}
