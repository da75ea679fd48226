package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

// A killer ends the server a chosen time after a chosen request has arrived.
type killer struct {
	victim atomic.Pointer[host]
	left   atomic.Int32
	delay  atomic.Int64
}

func (k *killer) script(request scripted.Request) scripted.Reply {
	if k.left.Add(-1) == 0 {
		process := k.victim.Load().cmd.Process
		time.AfterFunc(time.Duration(k.delay.Load()), func() { _ = process.Kill() })
	}
	reply := reworking(request)
	reply.Delay = time.Millisecond
	return reply
}

// finishedCalls counts the requests that the ledger shows as answered.
func finishedCalls(w *world) int {
	out, err := w.command(binary, "runs", "stats", "--json").Output()
	w.must(err)
	var stats api.Stats
	w.must(json.Unmarshal(out, &stats))
	calls := -stats.Total.Cost.EstimatedCalls
	for _, model := range stats.Models {
		calls += model.Calls
	}
	return calls
}

func TestARunKilledAtSeededPointsEndsTheSameAndRepeatsNoFinishedCall(t *testing.T) {
	t.Parallel()
	const steps, kills = 5, 2
	for seed := range uint64(6) {
		random, k := rand.New(rand.NewPCG(seed, 0)), &killer{}
		w := newWorld(t, pipeline, k.script)
		same := object{"task": "write a line", "operationId": "once"}
		for kill := range kills {
			h := w.serve()
			k.victim.Store(h)
			k.delay.Store(random.Int64N(int64(12 * time.Millisecond)))
			k.left.Store(1 + random.Int32N(3))
			if kill == 0 {
				h.start("tri_run", same)
			} else if info := call[api.RunInfo](h, "tri_run", same).StructuredContent; info.Status == "interrupted" {
				h.start(info.Next.Tool, info.Next.Arguments)
			}
			go func() { _, _ = h.out.ReadBytes('\n'); _ = h.in.Close() }() // the run may end before the kill
			time.AfterFunc(5*time.Second, func() { _ = h.in.Close() })
			_ = h.exit()
		}
		k.left.Store(0)
		h := w.serve()
		info := call[api.RunInfo](h, "tri_run", same).StructuredContent
		result := call[api.PipelineResult](h, "tri_job", object{"action": "resume", "runId": info.RunID}).StructuredContent
		if result.Product != "second try" || result.Verdict != "pass" || result.Rounds != 1 || len(result.Steps) != steps {
			t.Fatalf("seed %d: got %+v", seed, result)
		}
		// Each kill may cut one request short; every request that was answered and stored ran once.
		if sent, finished := len(w.provider.Requests()), finishedCalls(w); finished != steps || sent > steps+result.Cost.EstimatedCalls || result.Cost.EstimatedCalls > kills {
			t.Errorf("seed %d: %d requests, %d finished, cost %+v", seed, sent, finished, result.Cost)
		}
	}
}

func TestAHostThatQuitsLeavesItsRunReadyToResume(t *testing.T) {
	t.Parallel()
	for name, quit := range map[string]func(*host) error{
		"stdin":   func(h *host) error { return h.in.Close() },
		"SIGTERM": func(h *host) error { return h.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		var once sync.Once
		reviewing := make(chan struct{})
		w := newWorld(t, pipeline, func(request scripted.Request) scripted.Reply {
			reply := reworking(request)
			if request.Model == "judge" {
				once.Do(func() { close(reviewing); reply.Delay = time.Hour })
			}
			return reply
		})
		h := w.serve()
		h.start("tri_run", object{"task": "x", "operationId": "op"})
		<-reviewing
		w.must(quit(h))
		w.must(h.exit())
		h = w.serve()
		info := call[api.RunInfo](h, "tri_run", object{"task": "x", "operationId": "op"}).StructuredContent
		w.contains(h.text(info.Next.Tool, info.Next.Arguments), "verdict pass")
		if info.Status != "interrupted" || len(w.provider.Requests()) != 6 {
			t.Errorf("%s: %+v after %d requests", name, info, len(w.provider.Requests()))
		}
	}
}

func TestEightProcessesRacingForOneDailyCapNeverExceedIt(t *testing.T) {
	t.Parallel()
	const config = `endpoints: [{id: mock, baseUrl: "$URL/v1"}]
models: [{id: writer, endpoint: mock, model: writer, inputPrice: 0, outputPrice: 1000, maxTokens: 100}]
layers: [{id: draft, model: writer}]
settings: {dailyBudget: 1}`
	w := newWorld(t, config, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "ok", Usage: &adapters.Usage{Input: 5, Output: 70}, Delay: 10 * time.Millisecond}
	})
	hosts := make([]*host, 8)
	for i := range hosts {
		hosts[i] = w.serve()
	}
	for _, h := range hosts {
		for range 4 {
			h.start("tri_run", task)
		}
	}
	var statuses []string
	for _, h := range hosts {
		for range 4 {
			statuses = append(statuses, decode[api.RunInfo](h, h.response()).StructuredContent.Status)
		}
	}
	// A call costs 0.07 and holds 0.10, so the thirteenth is the last that fits.
	all := fmt.Sprint(statuses)
	if len(w.provider.Requests()) != 13 || strings.Count(all, "done") != 13 || strings.Count(all, "paused") != 19 {
		t.Errorf("%d requests: %s", len(w.provider.Requests()), all)
	}
}
