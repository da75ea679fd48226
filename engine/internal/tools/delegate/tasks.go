package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
)

// Task is one of a batch's tasks, as its plan keeps it.
type Task struct {
	ID string `json:"id"`
	// Args are those of the task's own delegation.
	Args api.DelegateArgs `json:"args"`
	// After holds the indexes of the tasks that it starts from.
	After []int `json:"after,omitempty"`
	// Listed says that its files were named.
	Listed bool `json:"listed,omitempty"`
}

// Share is what a batch hands to the delegation of one task.
type Share struct {
	Goal string `json:"goal"`
	// Foundation is the work of other tasks that this one starts from.
	Foundation workspace.Changeset `json:"foundation,omitempty"`
	// AttemptsUsed is how far up the ladder the task's earlier runs have come.
	AttemptsUsed int `json:"attemptsUsed,omitempty"`

	// prior is the task's own work so far, where that has clashed with the others'.
	prior Prior
}

// planTasks makes the plan that of a batch. Its files and commands become those of all the tasks.
func (p *Plan) planTasks(ctx context.Context, setup run.Setup, args *api.DelegateArgs) error {
	switch {
	case !p.Role.Edits():
		return fault.New(fault.Argument, "tasks needs a role that changes files, and the %s does not", p.Role.Name)
	case len(p.Prior.Change.Changes) > 0 || p.Prior.ToRedo != "":
		return fault.New(fault.Argument,
			"tasks cannot go on from a patch that is not applied; apply run %s first, or leave prior out",
			p.Prior.RunID)
	}
	defaults := api.DelegateArgs{
		Role: p.Role.Name, Model: p.Model, Acceptance: p.Acceptance, Context: p.Context,
		Candidates: p.Candidates, Apply: api.ApplyNever, Files: slices.Concat(p.listed().Named(), p.Patterns),
		FixCommands: p.FixCommands, KnownFailures: api.List(p.KnownFailures),
	}
	if p.Folder == "" { // otherwise they are the project's, which each task finds for itself
		defaults.Commands = p.Commands
	}
	p.Prior, p.Warnings = Prior{}, nil
	p.Parallel = setup.Config.Settings.MaxParallel
	for i, given := range args.Tasks {
		task := Task{ID: cmp.Or(strings.TrimSpace(given.ID), fmt.Sprint(i+1)), Args: defaults}
		task.Args.Task = given.Task
		task.Args.Acceptance = cmp.Or(strings.TrimSpace(given.Acceptance), defaults.Acceptance)
		task.Args.Files = listOr(given.Files, defaults.Files)
		task.Args.Commands = listOr(given.Commands, defaults.Commands)
		if err := p.addTask(ctx, setup, task); err != nil {
			return fault.New(fault.KindOf(err), "tasks[%d]: %w", i, err)
		}
	}
	for i, given := range args.Tasks {
		for _, id := range given.After {
			earlier := p.taskNamed(id)
			if earlier < 0 {
				return fault.New(fault.Argument, "tasks[%d].after names %.80q, which is no task's id", i, id)
			}
			p.Tasks[i].After = append(p.Tasks[i].After, earlier)
		}
	}
	order := p.order()
	for i, task := range p.Tasks {
		if !slices.Contains(order, i) {
			return fault.New(fault.Argument,
				"after is circular, so that task %q could never start; remove one of its links", task.ID)
		}
	}
	p.Apply = args.Apply != api.ApplyNever
	return nil
}

// addTask refuses now what the task's own delegation would refuse once the others have been paid for.
func (p *Plan) addTask(ctx context.Context, setup run.Setup, task Task) error {
	if p.taskNamed(task.ID) >= 0 {
		return fault.New(fault.Argument, "the id %q is a duplicate; give each task its own", task.ID)
	}
	own, err := Prepare(ctx, setup, &task.Args)
	if err != nil {
		return err
	}
	if own.Folder != p.Folder {
		return fault.New(fault.Argument, "its commands would start in the workspace, and the project's in %s; "+
			"give the call commands too, or make that folder the workspace", p.Folder)
	}
	task.Listed = !own.listed().IsEmpty()
	p.Tasks = append(p.Tasks, task)
	p.Warnings = union(p.Warnings, own.Warnings)
	p.Files = union(p.Files, own.Files)
	p.Patterns = union(p.Patterns, own.Patterns)
	p.Commands = union(p.Commands, own.Commands)
	return nil
}

func union(a, b []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(a, b), func(text string) bool {
		isRepeated := seen[text]
		seen[text] = true
		return isRepeated
	})
}

func (p Plan) taskNamed(id string) int {
	return slices.IndexFunc(p.Tasks, func(task Task) bool { return strings.EqualFold(task.ID, strings.TrimSpace(id)) })
}

// order is the tasks' own, except that each comes after those that it starts from. It lacks those in a circle.
func (p Plan) order() (order []int) {
	isPlaced := func(i int) bool { return slices.Contains(order, i) }
	for range p.Tasks {
		for i, task := range p.Tasks {
			if !isPlaced(i) && !slices.ContainsFunc(task.After, func(earlier int) bool { return !isPlaced(earlier) }) {
				order = append(order, i)
				break
			}
		}
	}
	return order
}

// takeShare makes the plan that of one task in a batch.
func (p *Plan) takeShare(share *Share) {
	p.Share, p.Prior = share, share.prior
	p.Prior.Change.Changes = share.Foundation.With(p.Prior.Change.Changes)
}

// ownPart splits a task's change from the work that it started from.
func (s *Share) ownPart(saved *change.SavedChange) {
	saved.Earlier = s.Foundation
	saved.Changes = s.Foundation.Reverse().With(saved.Changes)
}
