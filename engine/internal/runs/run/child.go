package run

import (
	"context"

	"triad/engine/api"
	"triad/engine/internal/settings/config"
)

// ChildKind is the kind of the box that stands for a child run in its parent's call graph.
const ChildKind = "run"

// Child is a run that another run starts. It has its own id, result and patch, but it spends its
// parent's budget, and is cancelled and resumed with its parent. It takes no place under maxParallel,
// so the parent paces its children. A child has no children.
type Child struct {
	// Name heads the child's progress lines, and its box in the parent's call graph.
	Name string
	// After and Rework place that box, as in a Label.
	After  []string
	Rework bool
	Tool   string
	// Args are the tool's arguments, such as an *api.DelegateArgs. Their RunArgs are ignored.
	Args any
	// Workspace is a folder to work in instead of the parent's. A resume needs it at the same path.
	Workspace string
	// Config, if set, takes the place of the parent's.
	Config *config.Config
	// Given reaches the tool's Prepare as Setup.Given. What Execute needs of it must go into the plan.
	Given any
}

// Child runs a child to its end, and returns its result. The place names the child: one that is done
// is read back and one that has stopped is resumed, whatever its arguments are now.
//
// A child that stops gives its result so far, and an error which stops the parent in the same way when
// Execute returns it. A child that was refused gives only the error, and has no run.
func (s Scope) Child(ctx context.Context, child Child) (api.Result, error) {
	box := s.Open(Label{Kind: ChildKind, Name: child.Name, After: child.After, Rework: child.Rework})
	result, err := s.RunChild(ctx, s, child)
	box.Close(api.StatusDone, api.BoxDetail{}, err)
	return result, err
}
