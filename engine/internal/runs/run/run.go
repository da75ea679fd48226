// Package run is what a tool works with while it runs. A run is its journal: each step is stored
// under its place in the run, and resuming executes the tool again with finished steps read back.
// So a tool must be deterministic, apart from what it does through Once and Ask.
package run

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/shopspring/decimal"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/redact"
	"triad/internal/atomicfile"
)

// Setup is the world as a call finds it. A tool checks its arguments against it and makes a plan,
// before any run exists and any money is spent.
type Setup struct {
	*dispatch.Dispatcher
	Home string
	// Config has the project's sandbox settings in place of the global ones.
	Config *config.Config
	// Project is what the user has saved for the workspace. Its Path is empty if there is nothing.
	Project config.Applied
	// Workspace is nil for a call that involves no files.
	Workspace *workspace.Workspace
	// Views keeps the sandbox's copies of the workspace from one check to the next.
	Views *sandbox.Views
	// Given is what a parent run hands to the Prepare of its child.
	Given any
	// Secrets is applied to every request, step, box, file and result of the run. A tool needs it only before it
	// clips a text that has passed none of these, since half a secret is not recognised.
	Secrets *redact.Redactor
}

// Close frees the workspace and its copies.
func (s Setup) Close() {
	s.Views.Close()
	if s.Workspace != nil {
		_ = s.Workspace.Close() // Every write has been flushed or taken back by now.
	}
}

// Plan is all that a run keeps from its start, stored as JSON: its input, and the layers and roles
// that it was given. Keys, models and caps are not in it, since a resume takes today's.
type Plan interface {
	// Title is the text by which the run is known in lists, and whose language its headings follow.
	Title() string
	// ModelIDs are all the models that the run may call.
	ModelIDs() []string
}

// Run is one execution of a plan.
type Run struct {
	Setup
	ID          string
	OperationID string
	Owner       *journal.Owner
	Budget      *decimal.Decimal
	// Progress tells whoever waits what is happening.
	Progress func(string)
	// Resumed says that an earlier execution had begun this run.
	Resumed bool
	// Channels limits this run's requests to an endpoint. Set it before the first call.
	Channels dispatch.Channels
	// RunChild is the runner's part of Scope.Child.
	RunChild func(context.Context, Scope, Child) (api.Result, error)

	mu       sync.Mutex
	warnings []string
	boxes    map[string]journal.Node
}

// Root returns the outermost place of the run.
func (r *Run) Root() (Scope, error) {
	r.Owner.Secrets = r.Secrets
	r.boxes = map[string]journal.Node{}
	if !r.Resumed {
		return Scope{Run: r}, nil // it has no boxes yet, and asking would wait for those of other runs to be written
	}
	nodes, err := r.Journal.Nodes(r.ID)
	for _, node := range nodes {
		r.boxes[node.Key] = node
	}
	return Scope{Run: r}, err
}

// Warn adds a warning to the result, once.
func (r *Run) Warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// Warnings returns the warnings so far.
func (r *Run) Warnings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.warnings...)
}

// WriteFile keeps a product, report or patch in the run's folder, and returns its absolute path.
// Only a patch keeps its secrets, since it must apply.
func (r *Run) WriteFile(name string, data []byte) (string, error) {
	switch filepath.Ext(name) {
	case ".patch", ".diff":
	case ".json":
		data = r.Secrets.JSON(data)
	default:
		data = []byte(r.Secrets.Known(string(data))) // a model wrote it
	}
	return WriteFile(r.Journal, r.ID, name, data)
}

// WriteFile replaces a file in a run's folder in one step, as another process may be reading it.
// It does not wait for the disk, since the journal holds what the file is made from.
func WriteFile(store *journal.Store, runID, name string, data []byte) (string, error) {
	path := filepath.Join(store.Dir(runID), name)
	// Windows cannot replace a file that is being read, and each reader of a result writes the same bytes.
	old, err := os.ReadFile(path)
	if err == nil && bytes.Equal(old, data) {
		return path, nil
	}
	if err := atomicfile.WriteUnsynced(path, data, 0o600); err != nil {
		return "", fault.New(fault.Storage,
			"cannot write %s; free some space or mend its permissions, then resume the run: %w", path, err)
	}
	return path, nil
}

type userKey struct{}

// AsUser marks the context of a call that the user made, and no host's model.
func AsUser(ctx context.Context) context.Context { return context.WithValue(ctx, userKey{}, true) }

// IsUser reports whether AsUser marked the context.
func IsUser(ctx context.Context) bool { return ctx.Value(userKey{}) != nil }
