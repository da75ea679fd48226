package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"

	"triad/engine/api"
	"triad/engine/internal/args"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// Args are the arguments of a tool that starts a run.
type Args interface{ Common() *api.RunArgs }

// Tool is a tool that starts a run, with its types erased so that one table can hold them all.
type Tool struct {
	// Agent tools count against maxParallel, and are refused while settings.agents is off.
	Agent bool
	// Untimed tools are not held to runTimeoutMs, since each of their children is.
	Untimed bool
	// Arguments are hashed and Plan is stored, so tests hold both types to rules that keep old runs usable.
	Arguments, Plan reflect.Type

	decode    func([]byte) (Args, error)
	usesFiles func(Args) bool
	prepare   func(context.Context, run.Setup, Args) (run.Plan, error)
	execute   func(context.Context, run.Scope, run.StoredPlan) (api.Result, error)
	newResult func() api.Result
}

// Define makes a Tool of its two halves. prepare refuses what it can before any money is spent.
// execute gets the plan as the journal stored it, at the first execution as at each resume, and
// returns what it has finished even beside an error.
func Define[A, R any, P run.Plan, PA interface {
	*A
	Args
}, PR interface {
	*R
	api.Result
}](
	usesFiles func(PA) bool,
	prepare func(context.Context, run.Setup, PA) (P, error),
	execute func(context.Context, run.Scope, P) (PR, error),
) Tool {
	return Tool{
		Arguments: reflect.TypeFor[A](), Plan: reflect.TypeFor[P](),
		decode: func(data []byte) (Args, error) {
			decoded, err := args.Decode[A](data)
			return PA(decoded), err
		},
		usesFiles: func(a Args) bool { return usesFiles(a.(PA)) },
		prepare: func(ctx context.Context, setup run.Setup, a Args) (run.Plan, error) {
			return prepare(ctx, setup, a.(PA))
		},
		execute: func(ctx context.Context, scope run.Scope, stored run.StoredPlan) (api.Result, error) {
			var plan P
			if err := stored.Into(&plan); err != nil {
				return nil, err
			}
			result, err := execute(ctx, scope, plan)
			if result == nil {
				return nil, err
			}
			return result, err
		},
		newResult: func() api.Result { return PR(new(R)) },
	}
}

// AsAgent marks a tool as an agent tool.
func (t Tool) AsAgent() Tool {
	t.Agent = true
	return t
}

// prior is the earlier run that a call names in its argument `prior`, whatever the tool.
type prior struct {
	RunID string `json:"runId"`
	// handoff says that the id came inside an object, of which the tool may use all, part or nothing.
	handoff bool
}

func priorOf(arguments Args) (named prior) {
	field := fieldsOf(arguments)["prior"]
	if err := json.Unmarshal(field, &named.RunID); err != nil {
		named.handoff = json.Unmarshal(field, &named) == nil
	}
	return named
}

func fieldsOf(arguments Args) (fields map[string]json.RawMessage) {
	encoded, _ := json.Marshal(arguments) // they were decoded from JSON
	_ = json.Unmarshal(encoded, &fields)
	return fields
}

// workspaceFor returns the folder that a call works in, or nothing if it involves no files. A call that
// builds on an earlier run goes on in that run's workspace, unless it names another.
func (r *Runner) workspaceFor(store *journal.Store, tool Tool, arguments Args) (string, error) {
	named := priorOf(arguments)
	var earlier journal.Run
	if named.RunID != "" {
		earlier, _ = store.Get(named.RunID) // the tool refuses a bad id in its own words
	}
	if !tool.usesFiles(arguments) && (named.handoff || earlier.Workspace == "") {
		return "", nil
	}
	return workspace.Resolve(cmp.Or(arguments.Common().Workspace, earlier.Workspace, r.flaggedWorkspace()), r.Workspace)
}

// priorsOf returns the runs that a new run builds on.
func priorsOf(arguments Args, plan run.Plan) (ids []string) {
	if named := priorOf(arguments); named.RunID != "" && !named.handoff {
		ids = append(ids, named.RunID)
	}
	if follower, ok := plan.(run.Follower); ok {
		ids = append(ids, follower.Priors()...)
	}
	return ids
}

// AsUntimed marks a tool as Untimed.
func (t Tool) AsUntimed() Tool {
	t.Untimed = true
	return t
}
