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
)

// outcome is how one strategy did on one task.
type outcome struct {
	accepted, right bool
	// boxes are the parts of the run that the strategy pays for.
	boxes []api.Box
}

// trial is one call of team_delegate, in a workspace of its own.
type trial struct {
	task
	engine     *engine.Engine
	workspace  string
	candidates int
}

// run returns how the first rung did alone, and how the whole ladder did. A run that was not retried
// is what a ladder of one rung would have given, so one run measures both and they share their luck.
func (t trial) run(ctx context.Context, role string) (first, ladder outcome, err error) {
	if err := errors.Join(t.write(solutionFile, t.stub()), t.write(seenFile, t.tests(t.Seen))); err != nil {
		return first, ladder, err
	}
	var result api.DelegateResult
	if err := t.call(ctx, "team_delegate", &result, api.DelegateArgs{
		Role: role, Task: fmt.Sprintf("Write the Python function %s in %s. %s", t.Signature, solutionFile, t.Task),
		Acceptance: "The tests pass.", Files: api.List{solutionFile}, Commands: api.List{"python3 " + seenFile},
		Candidates: t.candidates, RunArgs: api.RunArgs{Workspace: t.workspace},
	}); err != nil {
		return first, ladder, err
	}
	graph, err := t.engine.Graph(result.RunID)
	if err != nil {
		return first, ladder, err
	}
	ladder = outcome{accepted: result.Accepted != nil && *result.Accepted, boxes: graph.Boxes}
	if ladder.accepted {
		ladder.right, err = t.passesHiddenTests(ctx)
	} else {
		err = t.checkUntouched()
	}
	if retry := slices.IndexFunc(graph.Boxes, func(box api.Box) bool { return box.Rework }); retry >= 0 {
		return outcome{boxes: graph.Boxes[:retry]}, ladder, err
	}
	return ladder, ladder, err
}

// passesHiddenTests runs the model's code through the tester role, for the sake of its sandbox.
// The commands always exit 0, since a failure would pay the tester's model for a diagnosis.
func (t trial) passesHiddenTests(ctx context.Context) (bool, error) {
	if err := t.write(hiddenFile, t.tests(t.Hidden)); err != nil {
		return false, err
	}
	var tested api.OrchestrateResult
	if err := t.call(ctx, "agent_delegate", &tested, api.AgentArgs{
		Role: "tester", Task: "Run the hidden tests of " + t.name(), RunArgs: api.RunArgs{Workspace: t.workspace},
		Commands: api.List{"python3 " + seenFile + " || true", "python3 " + hiddenFile + " || true"},
	}); err != nil {
		return false, err
	}
	failed := func(check api.Check) bool { return !strings.HasSuffix(strings.TrimSpace(check.Tail), allPassed) }
	return !slices.ContainsFunc(tested.Result.Checks, failed), nil
}

func (t trial) checkUntouched() error {
	source, err := os.ReadFile(filepath.Join(t.workspace, solutionFile))
	if err == nil && string(source) != t.stub() {
		return fmt.Errorf("%s changed although no work was accepted", solutionFile)
	}
	return err
}

// call takes a run that did not end, as at a cap or in an outage, for an error: it is no measure of a model.
func (t trial) call(ctx context.Context, tool string, result api.Result, args any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	reply := t.engine.Call(ctx, engine.Request{Tool: tool, Arguments: encoded, Wait: new(engine.ToTheEnd), Whole: true, AsUser: true})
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

func (t trial) write(name, text string) error {
	if err := os.MkdirAll(t.workspace, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.workspace, name), []byte(text), 0o600)
}
