package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"triad/engine/internal/fault"
)

func TestRunIsPausedResumedAndDone(t *testing.T) {
	home := t.TempDir()
	s, other := open(t, home), open(t, home)
	run, owner, err := s.Start(NewRun{Tool: "tri_run", Title: "标题", Snapshot: []byte("snap"), Budget: new(dec("0.10"))})
	check(t, err)
	check(t, owner.PutStep("plan", []byte("the plan")))
	check(t, owner.PutStep("empty", nil))
	equal(t, get(t, other, " R"+run.ID[1:]+"\n").Status, Running)
	_, _, err = other.Claim(run.ID, nil)
	equal(t, errors.Is(err, ErrRunning), true)

	check(t, other.RequestCancel(run.ID))
	asked, err := s.CancelRequested()
	check(t, err)
	equal(t, fmt.Sprint(asked), "["+run.ID+"]")
	retry := time.UnixMilli(1e12)
	check(t, owner.Finish(Ending{Status: Paused, RetryAt: &retry, ErrorKind: "budget", Result: []byte("so far")}))
	run = get(t, other, run.ID)
	equal(t, fmt.Sprint(run.Status, run.RetryAt.UnixMilli(), run.ErrorKind, run.Budget), "paused1000000000000budget0.1")
	wantFault(t, owner.PutStep("late", nil), fault.Conflict)

	run, second, err := other.Claim(run.ID, new(dec("3")))
	check(t, err)
	equal(t, run.Status == Running && run.RetryAt == nil && run.ErrorKind == "" && run.Budget.Equal(dec("3")), true)
	asked, _ = s.CancelRequested()
	equal(t, len(asked), 0)
	wantFault(t, owner.Finish(Ending{Status: Errored}), fault.Conflict)
	for key, want := range map[string]string{"plan": "the plan true", "empty": " true", "late": " false"} {
		value, ok, err := second.Step(key)
		check(t, err)
		equal(t, fmt.Sprintf("%s %v", value, ok), want)
	}
	check(t, second.Finish(Ending{Status: Done, Verdict: "pass", Passed: true, Result: []byte("all")}))

	snapshot, err := s.Plan(run.ID)
	check(t, err)
	result, err := s.Result(run.ID)
	check(t, err)
	equal(t, fmt.Sprintf("%s %s", snapshot, result), "snap all")
	_, _, err = s.Claim(run.ID, nil)
	wantFault(t, err, fault.Conflict)
	equal(t, errors.Is(err, ErrDone), true)
	check(t, s.RequestCancel(run.ID))
	equal(t, get(t, s, run.ID).Status, Done)
	locks, _ := os.ReadDir(s.lockPath(""))
	equal(t, len(locks), 0)
}

func TestOneOwnerAmongRacers(t *testing.T) {
	home := t.TempDir()
	stores := []*Store{open(t, home), open(t, home)}
	race := func(try func(*Store) (Run, *Owner, error)) *Owner {
		var winner atomic.Pointer[Owner]
		var racers sync.WaitGroup
		for i := range 16 {
			racers.Go(func() {
				_, owner, err := try(stores[i%2])
				if err != nil && !errors.Is(err, ErrRunning) || owner != nil && winner.Swap(owner) != nil {
					t.Errorf("a second owner, or %v", err)
				}
			})
		}
		racers.Wait()
		return winner.Load()
	}
	owner := race(func(s *Store) (Run, *Owner, error) { return s.Start(NewRun{OperationID: "op", InputHash: "a"}) })
	_, _, err := stores[0].Start(NewRun{OperationID: "op", InputHash: "b"})
	wantFault(t, err, fault.Conflict, "operationId", owner.runID)
	check(t, owner.Finish(Ending{Status: Paused}))
	check(t, stores[0].RequestCancel(owner.runID))
	run, err := stores[1].ByOperation("op")
	check(t, err)
	equal(t, run.Status, Cancelled)
	equal(t, race(func(s *Store) (Run, *Owner, error) { return s.Claim(run.ID, nil) }).runID, run.ID)
}

func TestListPagesNewestFirstThoughTheClockGoesBack(t *testing.T) {
	s := open(t, t.TempDir())
	var ids []string
	for range 5 {
		id, _ := start(t, s)
		ids = append(ids, id)
		passDays(s, -1)
	}
	page, err := s.List(2, "")
	check(t, err)
	rest, err := s.List(0, page[1].ID)
	check(t, err)
	equal(t, len(rest), 3)
	for i, run := range append(page, rest...) {
		equal(t, run.ID, ids[4-i])
	}
}

func TestUnknownRun(t *testing.T) {
	s := open(t, t.TempDir())
	start(t, s)
	last := func(results ...any) error { return results[len(results)-1].(error) }
	for _, id := range []string{"", "r000000000", "../../x", "r/../../..", "' OR 1 --"} {
		for _, err := range []error{
			last(s.Get(id)), last(s.ByOperation(id)), last(s.Claim(id, nil)), last(s.Plan(id)), last(s.Result(id)),
			last(s.Step(id, "k")), last(s.Nodes(id)), last(s.Node(id, "k")), last(s.NodeTotals(id)), last(s.Requests(id, "", 1)),
			s.SetConflict(id, ""), s.RequestCancel(id),
		} {
			wantFault(t, err, fault.NotFound, "runs list")
		}
		equal(t, filepath.Dir(s.Dir(id)), filepath.Join(s.home, "runs"))
	}
}

func TestNodesKeepTheirPlaceAndReachOtherProcesses(t *testing.T) {
	home := t.TempDir()
	s, other := open(t, home), open(t, home)
	id, owner := start(t, s)
	check(t, owner.PutNode(Node{Key: "z", Status: "running"}))
	check(t, owner.PutNode(Node{Key: "a", After: []string{"z"}}))
	check(t, owner.PutNode(Node{Key: "z", Status: "done", Detail: []byte(`{"a":1}`)}))
	node, err := s.Node(id, "z")
	check(t, err)
	equal(t, node.Status+string(node.Detail), `done{"a":1}`)

	check(t, owner.PutNode(Node{Key: "m"}))
	var nodes []Node
	for deadline := time.Now().Add(10 * time.Second); len(nodes) < 3 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		nodes, err = other.Nodes(id)
		check(t, err)
	}
	equal(t, nodes[0].Key+nodes[1].Key+nodes[2].Key+nodes[1].After[0]+string(nodes[0].Detail), "zamz")

	check(t, owner.PutNode(Node{Key: "last"}))
	check(t, owner.Finish(Ending{Status: Done}))
	node, err = other.Node(id, "last")
	check(t, err)
	equal(t, node.Detail == nil, true)
}

func TestPruneKeepsTheLedgerAndWhatCanGoOn(t *testing.T) {
	s := open(t, t.TempDir())
	finish := func(operation string, outcome Ending) string {
		run, owner, err := s.Start(NewRun{OperationID: operation})
		check(t, err)
		call(t, owner, dollarHold(), Limits{}, Settlement{Usage: halfDollar().Usage, StepKey: "k", StepValue: noise(run.ID, 1<<20)})
		check(t, os.WriteFile(filepath.Join(s.Dir(run.ID), "product"), []byte("123"), 0o600))
		outcome.Result = []byte("result")
		check(t, owner.Finish(outcome))
		return run.ID
	}
	old := finish("old", Ending{Status: Done})
	kept := []string{finish("", Ending{Status: Done}), finish("", Ending{Status: Paused}), finish("", Ending{Status: Errored})}
	lately := finish("", Ending{Status: Done})
	passDays(s, 2)
	check(t, s.SetConflict(lately, "a file has changed"))
	kept = append(kept, lately)
	kept = append(kept, finish("", Ending{Status: Done}))
	before := diskUse(s)

	for _, dry := range []bool{true, false} {
		equal(t, get(t, s, old).Pruned, false)
		pruned, err := s.Prune(PruneOptions{OlderThan: 24 * time.Hour, DryRun: dry, Keep: func(id string) bool { return id == kept[0] }})
		check(t, err)
		equal(t, fmt.Sprint(pruned), fmt.Sprint(Pruned{[]string{old}, 1<<20 + 9}))
	}
	equal(t, before > 6<<20 && diskUse(s) < 6<<20, true)
	run, owner, err := s.Start(NewRun{OperationID: "old"})
	check(t, err)
	equal(t, run.Pruned && owner == nil && run.Totals.Amount.Equal(dec("0.5")), true)
	_, err = s.Result(old)
	equal(t, errors.Is(err, ErrPruned), true)
	_, err = os.Stat(s.Dir(old))
	equal(t, os.IsNotExist(err), true)
	requests, _ := s.Requests(old, "", 0)
	equal(t, len(requests), 1)
	for _, id := range kept {
		_, ok, err := s.Step(id, "k")
		check(t, err)
		_, err = os.Stat(filepath.Join(s.Dir(id), "product"))
		equal(t, ok && err == nil, true)
	}
}

func TestLearn(t *testing.T) {
	s := open(t, t.TempDir())
	for _, value := range [][]byte{[]byte("a"), []byte("b"), nil} {
		check(t, s.Learn("model", value))
		got, err := s.Learnt("model")
		check(t, err)
		equal(t, string(got), string(value))
	}
}
