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
	"time"

	"triad/engine"
	"triad/engine/api"
)

const (
	solutionFile = "solution.py"
	seenFile     = "test_solution.py"
	hiddenFile   = "test_hidden.py"
	seenCommand  = "python3 " + seenFile
)

// delegation is one call of team_delegate, in a workspace of its own.
type delegation struct {
	task
	engine     *engine.Engine
	workspace  string
	candidates int
}

// run returns how the first rung did alone, and how the whole ladder did. A run that was not retried
// is what a ladder of one rung would have given, so one run measures both and they share their luck.
func (d delegation) run(ctx context.Context, role string) (first, ladder outcome, err error) {
	if err := errors.Join(d.write(solutionFile, d.stub()), d.write(seenFile, d.tests(d.Seen))); err != nil {
		return first, ladder, err
	}
	var result api.DelegateResult
	started := time.Now()
	if err := d.call(ctx, "team_delegate", &result, api.DelegateArgs{
		Role: role, Task: d.brief(), Acceptance: "The tests pass.", Files: api.List{solutionFile}, Commands: api.List{seenCommand},
		Candidates: d.candidates, RunArgs: api.RunArgs{Workspace: d.workspace},
	}); err != nil {
		return first, ladder, err
	}
	elapsed := time.Since(started)
	graph, err := d.engine.Graph(result.RunID)
	if err != nil {
		return first, ladder, err
	}
	ladder = spentOn(result.RunID, graph.Boxes, elapsed)
	if err := d.judge(ctx, result, &ladder); err != nil {
		return first, ladder, err
	}
	retry := slices.IndexFunc(graph.Boxes, func(box api.Box) bool { return box.Rework })
	if retry < 0 {
		return ladder, ladder, nil
	}
	retried, err := d.firstRequest(result.RunID, graph.Boxes[retry:], started.Add(elapsed))
	return spentOn(result.RunID, graph.Boxes[:retry], retried.Sub(started)), ladder, err
}

func (t task) brief() string {
	return fmt.Sprintf("Write the Python function %s in %s. %s", t.Signature, solutionFile, t.Task)
}

// firstRequest is when the boxes first asked a model, or the given end if they never did.
func (d delegation) firstRequest(runID string, boxes []api.Box, end time.Time) (time.Time, error) {
	for _, box := range boxes {
		detail, err := d.engine.Box(runID, box.Key)
		if err != nil {
			return end, err
		}
		for _, request := range detail.Requests {
			if request.Started.Before(end) {
				end = request.Started
			}
		}
	}
	return end, nil
}

// judge adds to an outcome what became of the work.
func (d delegation) judge(ctx context.Context, result api.DelegateResult, o *outcome) error {
	source, err := os.ReadFile(filepath.Join(d.workspace, solutionFile))
	if err != nil {
		return err
	}
	for _, attempt := range result.Attempts {
		o.StopReason = attempt.StopReason
	}
	if o.Accepted = result.Accepted != nil && *result.Accepted; o.Accepted {
		o.Patch, o.Solution = result.Changes.Diff, string(source)
		o.Right, err = d.passesHiddenTests(ctx)
	} else if string(source) != d.stub() {
		err = fmt.Errorf("%s changed although no work was accepted", solutionFile)
	}
	return err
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
	reply := d.engine.Call(ctx, engine.Request{Tool: tool, Arguments: encoded, Wait: new(engine.ToTheEnd), Whole: true, AsUser: true})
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
