package runner

import (
	"cmp"
	"encoding/json"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// prior is the earlier run that a call names in its argument `prior`, whatever the tool.
type prior struct {
	RunID string `json:"runId"`
	// handoff says that the id came inside an object, of which the tool may use all, part or nothing.
	handoff bool
}

func priorOf(arguments Args) (named prior) {
	field := fieldsOf(arguments)["prior"]
	if json.Unmarshal(field, &named.RunID) != nil {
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
