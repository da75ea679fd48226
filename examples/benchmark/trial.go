package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine"
	"triad/engine/api"
)

const (
	solutionFile = "solution.py"
	seenFile     = "test_solution.py"
	hiddenFile   = "test_hidden.py"
	seenCommand  = "python3 " + seenFile
)

// trial is one task's outcome, as it is saved. It holds the files that the worker was given, so that an
// accepted solution can be studied without the task file.
type trial struct {
	TaskID     string            `json:"taskId"`
	TaskDigest string            `json:"taskDigest"`
	RunID      string            `json:"runId"`
	Accepted   bool              `json:"accepted"`
	Right      bool              `json:"right"`
	Requests   int64             `json:"requests"`
	Tokens     int64             `json:"tokens"`
	Solution   string            `json:"solution,omitempty"`
	Command    string            `json:"command"`
	Files      map[string]string `json:"files"`
}

// delegation is one call of team_delegate, in a workspace of its own.
type delegation struct {
	task
	engine    *engine.Engine
	workspace string
}

func (d delegation) run(ctx context.Context) (trial, error) {
	t := trial{
		TaskID: d.id(), TaskDigest: d.digest(), Command: seenCommand,
		Files: map[string]string{solutionFile: d.stub(), seenFile: d.tests(d.Seen)},
	}
	for name, text := range t.Files {
		if err := d.write(name, text); err != nil {
			return t, err
		}
	}
	var result api.DelegateResult
	err := d.call(ctx, "team_delegate", &result, api.DelegateArgs{
		Task:       fmt.Sprintf("Write the Python function %s in %s. %s", d.Signature, solutionFile, d.Task),
		Acceptance: "The tests pass.", Files: api.List{solutionFile}, Commands: api.List{seenCommand},
		RunArgs: api.RunArgs{Workspace: d.workspace},
	})
	if err != nil {
		return t, err
	}
	t.RunID, t.Tokens = result.RunID, result.Usage.Prompt()+result.Usage.Output
	t.Accepted = result.Accepted != nil && *result.Accepted
	graph, err := d.engine.Graph(result.RunID)
	for _, box := range graph.Boxes {
		t.Requests += int64(box.Calls)
	}
	if err != nil || !t.Accepted {
		return t, err
	}
	solution, err := os.ReadFile(filepath.Join(d.workspace, solutionFile))
	if err != nil {
		return t, err
	}
	t.Solution = string(solution)
	t.Right, err = d.passesHiddenTests(ctx)
	return t, err
}

// passesHiddenTests runs the model's code through the tester role, for the sake of its sandbox.
// The commands always exit 0, since a failure would pay the tester's model for a diagnosis.
func (d delegation) passesHiddenTests(ctx context.Context) (bool, error) {
	if err := d.write(hiddenFile, d.tests(d.Hidden)); err != nil {
		return false, err
	}
	var tested api.OrchestrateResult
	if err := d.call(ctx, "agent_delegate", &tested, api.AgentArgs{
		Role: "tester", Task: "Run the hidden tests of " + d.name(), RunArgs: api.RunArgs{Workspace: d.workspace},
		Commands: api.List{seenCommand + " || true", "python3 " + hiddenFile + " || true"},
	}); err != nil {
		return false, err
	}
	failed := func(check api.Check) bool { return !strings.HasSuffix(strings.TrimSpace(check.Tail), allPassed) }
	return len(tested.Result.Checks) > 0 && !slices.ContainsFunc(tested.Result.Checks, failed), nil
}

// call takes a run that did not end, as at a cap or in an outage, for an error: it is no measure of a model.
func (d delegation) call(ctx context.Context, tool string, result api.Result, args any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	reply := d.engine.Call(ctx,
		engine.Request{Tool: tool, Arguments: encoded, Wait: new(engine.ToTheEnd), Whole: true, AsUser: true})
	if err := json.Unmarshal(reply.Structured, result); err != nil {
		return err
	}
	switch info := result.Info(); {
	case info.Error != nil:
		return errors.New(info.Error.Message)
	case info.Status != api.StatusDone:
		return fmt.Errorf("run %s is %s", info.RunID, info.Status)
	}
	return nil
}

func (d delegation) write(name, text string) error {
	if err := os.MkdirAll(d.workspace, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.workspace, name), []byte(text), 0o600)
}
