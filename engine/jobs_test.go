package engine_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const twoLayers = testkit.Models + `layers:
  - {id: draft, kind: execute, model: cheap}
  - {id: review, kind: review, model: strong}
`

var task = testkit.Args{"task": "write a line"}

func drafter(request scripted.Request) scripted.Reply {
	if request.Model == "strong" {
		return scripted.Reply{Text: testkit.Passes}
	}
	return scripted.Reply{Text: "a line"}
}

// gate holds the first review until the test opens it or its client leaves.
type gate struct {
	reached, open, left chan struct{}
	used                atomic.Bool
}

func newGate() *gate {
	return &gate{reached: make(chan struct{}), open: make(chan struct{}), left: make(chan struct{})}
}

func (g *gate) script(request scripted.Request) scripted.Reply {
	if request.Model == "strong" && !g.used.Swap(true) {
		close(g.reached)
		select {
		case <-g.open:
		case <-request.Context.Done():
			close(g.left)
		}
	}
	return drafter(request)
}

func startHeld(t *testing.T) (*testkit.Kit, *gate, api.RunInfo) {
	t.Helper()
	g := newGate()
	kit := testkit.New(t, twoLayers+"settings: {waitSeconds: 0}", g.script)
	info := testkit.Result[api.RunInfo](kit, "tri_run", task)
	<-g.reached
	return kit, g, info
}

func job(kit *testkit.Kit, on *engine.Engine, args api.JobArgs) engine.Reply {
	encoded, err := json.Marshal(args)
	kit.Must(err)
	return on.Call(context.Background(), engine.Request{Tool: "tri_job", Arguments: encoded, Wait: new(engine.ToTheEnd)})
}

func TestASlowRunAnswersRunningAndNextLeadsToItsResult(t *testing.T) {
	t.Parallel()
	kit, g, first := startHeld(t)
	second := testkit.Result[api.RunInfo](kit, first.Next.Tool, first.Next.Arguments)
	if first.Status != "running" || second.Status != "running" || second.Next.Arguments.Poll != first.Next.Arguments.Poll+1 {
		t.Fatalf("want running twice with a rising poll, got %+v and %+v", first, second)
	}
	close(g.open)
	reply := job(kit, kit.Another(), second.Next.Arguments)
	kit.Contains(reply.Text, "done · verdict pass", "## Result\n\na line", "### Steps")
	if result := testkit.Decode[api.PipelineResult](kit, reply); result.Next != nil || result.Product != "a line" || reply.Exit != engine.ExitPassed {
		t.Errorf("got %s", reply.Structured)
	}
}

func TestAnotherProcessCancelsARunAndResumesItWithoutRepeatingACall(t *testing.T) {
	t.Parallel()
	kit, g, info := startHeld(t)
	other := kit.Another()
	cancelled := testkit.Decode[api.PipelineResult](kit, job(kit, other, api.JobArgs{Action: "cancel", RunID: info.RunID}))
	<-g.left
	if cancelled.Status != "cancelled" || cancelled.Product != "a line" || cancelled.Verdict == "pass" || cancelled.Cost.EstimatedCalls != 1 {
		t.Fatalf("want the draft kept and the cut call estimated, got %+v", cancelled)
	}
	resumed := testkit.Decode[api.PipelineResult](kit, job(kit, other, cancelled.Next.Arguments))
	if resumed.Verdict != "pass" || len(kit.Asked("cheap")) != 1 {
		t.Errorf("got %+v after %d drafts", resumed, len(kit.Asked("cheap")))
	}
}

func TestClosingTheEngineInterruptsItsRuns(t *testing.T) {
	t.Parallel()
	kit, _, info := startHeld(t)
	kit.Restart()
	stopped := testkit.Result[api.RunInfo](kit, "tri_job", api.JobArgs{RunID: info.RunID})
	if stopped.Status != "interrupted" || stopped.Next.Arguments.Action != "resume" {
		t.Fatalf("got %+v", stopped)
	}
	kit.Contains(job(kit, kit.Engine, stopped.Next.Arguments).Text, "verdict pass")
}

func TestOnlyTheStartingCallTakesItsRunAlongWhenCancelled(t *testing.T) {
	t.Parallel()
	kit, g, info := startHeld(t)
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	kit.Engine.Call(gone, engine.Request{Tool: "tri_job", Arguments: []byte(`{"runId":"` + info.RunID + `"}`), Wait: new(engine.ToTheEnd)})
	close(g.open)
	kit.Contains(job(kit, kit.Engine, api.JobArgs{RunID: info.RunID}).Text, "verdict pass")

	g = newGate()
	kit = testkit.New(t, twoLayers, g.script)
	starting, cancel := context.WithCancel(context.Background())
	go func() { <-g.reached; cancel() }()
	kit.Contains(kit.Engine.Call(starting, engine.Request{Tool: "tri_run", Arguments: []byte(`{"task":"x"}`)}).Text, "cancelled")
	<-g.left
}

func TestAnOperationIDReplaysOnlyTheSameInput(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	call := testkit.Args{"task": "x", "operationId": "op-1", "outputFile": "out.txt"}
	first := testkit.Result[api.PipelineResult](kit, "tri_run", call)
	kit.Restart()
	again := testkit.Result[api.PipelineResult](kit, "tri_run", call)
	if again.RunID != first.RunID || again.Product != "a line" || len(kit.Provider.Requests()) != 2 {
		t.Errorf("want a replay, got %+v", again)
	}
	kit.Refused("tri_run", testkit.Args{"task": "y", "operationId": "op-1"}, "conflict", "other input")
	if a, b := testkit.Result[api.RunInfo](kit, "tri_run", task), testkit.Result[api.RunInfo](kit, "tri_run", task); a.RunID == b.RunID {
		t.Error("a call without an operationId was replayed")
	}
}

func TestALargeResultIsShortenedAndReadInPages(t *testing.T) {
	t.Parallel()
	product := strings.Repeat("第一行 \"quoted\" <b>\n", 1500) + "the end"
	kit := testkit.New(t, twoLayers+"settings: {inlineBytes: 3000}", func(scripted.Request) scripted.Reply { return scripted.Reply{Text: product} })
	reply := kit.Call("tri_run", testkit.Args{"task": "x", "layers": []string{"draft"}})
	info := testkit.Decode[api.RunInfo](kit, reply)
	if !info.Truncated || len(reply.Text) > 3000 || len(reply.Structured) > 3000 || !filepath.IsAbs(info.ResultFile) {
		t.Fatalf("%d and %d bytes: %+v", len(reply.Text), len(reply.Structured), info)
	}
	var whole strings.Builder
	for offset := new(int64(0)); offset != nil; {
		reply := kit.Call("tri_job", api.JobArgs{Action: "read", RunID: info.RunID, Offset: *offset})
		if reply.IsError || len(reply.Structured) > 3000 {
			t.Fatalf("a page of %d bytes: %s", len(reply.Structured), reply.Text)
		}
		page := testkit.Decode[api.Page](kit, reply)
		whole.WriteString(page.Text)
		offset = page.NextOffset
	}
	if !strings.Contains(whole.String(), product) {
		t.Error("the pages do not add up to the product")
	}
	for _, file := range []string{"../../config.yaml", filepath.Join(kit.Home, "config.yaml")} {
		kit.Refused("tri_job", api.JobArgs{Action: "read", RunID: info.RunID, File: file}, "not one of this run's files")
	}
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	kit.Refused("tri_run", testkit.Args{"task": " "}, "task is required", "A valid call")
	kit.Refused("tri_run", testkit.Args{"task": "x", "budgett": 1}, `"budgett"`, "budget")
	kit.Refused("tri_run", testkit.Args{"task": 5}, "task must be a string")
	kit.Refused("tri_run", testkit.Args{"task": "x", "budget": -1}, "budget must be more than 0")
	kit.Refused("tri_run", testkit.Args{"task": strings.Repeat("x", 4<<20+1)}, "4 MiB")
	kit.Refused("tri_job", testkit.Args{"action": "stop"}, "wait, list, read")
	kit.Refused("tri_job", testkit.Args{"runId": "../nothing"}, "not_found")
	kit.Refused("tri_job", testkit.Args{}, "runId is required")
	kit.Refused("tri_nothing", testkit.Args{}, "tri_run")
}

func TestNoModelIsCalledWhenItsCostCannotBeRecorded(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	database, damage := filepath.Join(kit.Home, "triad.db"), strings.Repeat("not a database ", 400)
	kit.Must(os.WriteFile(database, []byte(damage), 0o600))
	kit.Refused("tri_run", task, "storage", "triad.db")
	if left, _ := os.ReadFile(database); string(left) != damage {
		t.Error("the damaged file was overwritten")
	}
	kit.Must(os.Remove(database))
	kit.Contains(kit.Call("tri_run", task).Text, "verdict pass")
}

func TestHeadingsFollowTheTask(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	kit.Contains(kit.Call("tri_run", testkit.Args{"task": "写一个 parseConfig 函数"}).Text, "## 成品", "### 过程")
	kit.Configure(twoLayers + "settings: {language: en}")
	kit.Contains(kit.Call("tri_run", testkit.Args{"task": "写一首诗"}).Text, "## Result")
}

func TestHistoryShowsEachBoxAndPruneKeepsTheLedger(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	info := testkit.Result[api.RunInfo](kit, "tri_run", task)
	graph, err := kit.Engine.Graph(info.RunID)
	kit.Must(err)
	if len(graph.Boxes) != 2 || graph.Boxes[0].Model != "cheap" || graph.Boxes[1].Calls != 1 {
		t.Fatalf("got %+v", graph)
	}
	detail, err := kit.Engine.Box(info.RunID, graph.Boxes[0].Key)
	kit.Must(err)
	if detail.Text != "a line" || len(detail.Requests) != 1 {
		t.Errorf("got %+v", detail)
	}
	pruned, err := kit.Engine.Prune(api.PruneOptions{})
	kit.Must(err)
	stats, err := kit.Engine.Stats(0)
	kit.Must(err)
	if pruned.Runs != 1 || *stats.Total.Cost.Amount != *info.Cost.Amount {
		t.Errorf("pruned %+v, leaving %+v", pruned, stats)
	}
	kit.Refused("tri_job", api.JobArgs{RunID: info.RunID}, "pruned")
}

func TestManyCallsMayReadOneResultAtOnce(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	read := testkit.Args{"action": "read", "runId": testkit.Result[api.RunInfo](kit, "tri_run", task).RunID}
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			for range 20 {
				kit.Contains(kit.Call("tri_job", read).Text, "a line")
			}
		})
	}
	readers.Wait()
}

func TestAnUnreviewedProductExitsZeroOnlyIfNoCheckWasAskedFor(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers+"  - {id: polish, kind: custom, model: other}", func(request scripted.Request) scripted.Reply {
		if request.Model == "other" {
			return scripted.Reply{Text: "another line"}
		}
		return drafter(request)
	})
	for layers, want := range map[string]int{"draft polish": engine.ExitPassed, "draft review polish": engine.ExitUnsettled} {
		reply := kit.Call("tri_run", testkit.Args{"task": "x", "layers": strings.Fields(layers)})
		if kit.Contains(reply.Text, "verdict unreviewed"); reply.Exit != want {
			t.Errorf("%s: exit %d, want %d", layers, reply.Exit, want)
		}
	}
}
