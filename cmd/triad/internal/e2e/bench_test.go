package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
)

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Millisecond)
}

// memory reads a figure of the server's /proc status, in MiB.
func (h *host) memory(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.cmd.Process.Pid))
	if err != nil {
		h.Skip("needs /proc: ", err)
	}
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	h.must(err)
	return kib / 1024
}

// BenchmarkStart alternates between the two servers, so that the machine's moods hit both alike.
func BenchmarkStart(b *testing.B) {
	w := newWorld(b, pipeline, nil)
	empty, err := build(b.TempDir(), "./testdata/empty")
	w.must(err)
	times := map[string][]time.Duration{}
	for b.Loop() {
		for _, program := range []string{binary, empty} {
			started := time.Now()
			h := w.spawn(program, "serve")
			h.initialize()
			times[program] = append(times[program], time.Since(started))
			w.must(h.in.Close())
			w.must(h.exit())
		}
	}
	b.ReportMetric(median(times[binary]), "triad-ms")
	b.ReportMetric(median(times[empty]), "empty-ms")
	b.ReportMetric(median(times[binary])/median(times[empty]), "ratio")
}

func BenchmarkIdle(b *testing.B) {
	w := newWorld(b, pipeline, nil)
	for b.Loop() {
		h := w.serve()
		b.ReportMetric(float64(len(h.ask("tools/list", object{}).Result)), "tools-bytes")
		time.Sleep(200 * time.Millisecond)
		b.ReportMetric(h.memory("VmRSS"), "MiB")
	}
}

// BenchmarkOneCall is the time from one answer of an instant provider to the next request, in a run
// of many layers: all that triad does for a model call, with HTTP and the journal.
func BenchmarkOneCall(b *testing.B) {
	config := models + "layers:\n"
	for i := range 50 {
		config += fmt.Sprintf("  - {id: step%d, kind: custom, model: writer}\n", i)
	}
	arrivals := make(chan time.Time, 50)
	h := newWorld(b, config, func(scripted.Request) scripted.Reply {
		arrivals <- time.Now()
		return scripted.Reply{Text: strings.Repeat("a line of the draft\n", 100)}
	}).serve()
	var gaps []time.Duration
	for b.Loop() {
		h.contains(h.text("tri_run", task), "done")
		for last := <-arrivals; len(arrivals) > 0; {
			next := <-arrivals
			gaps, last = append(gaps, next.Sub(last)), next
		}
	}
	b.ReportMetric(median(gaps), "ms/call")
}

// BenchmarkManyRuns has 200 runs of three calls under way at once, at one second a call.
func BenchmarkManyRuns(b *testing.B) {
	const runs, modelTime = 200, 3 * time.Second
	w := newWorld(b, pipeline, func(request scripted.Request) scripted.Reply {
		if request.Model == "judge" {
			return scripted.Reply{Text: `{"pass": true}`, Delay: time.Second}
		}
		return scripted.Reply{Text: strings.Repeat("a line of the draft\n", 100), Delay: time.Second}
	})
	for b.Loop() {
		h := w.serve()
		started := time.Now()
		for range runs {
			h.start("tri_run", task)
		}
		for range runs {
			if result := string(h.response().Result); !strings.Contains(result, "verdict pass") {
				b.Fatal(result)
			}
		}
		b.ReportMetric(float64(time.Since(started))/float64(modelTime), "ratio")
		b.ReportMetric(h.memory("VmHWM"), "peak-MiB")
		w.must(h.in.Close())
		w.must(h.exit())
		b.ReportMetric(float64((h.cmd.ProcessState.UserTime() + h.cmd.ProcessState.SystemTime()).Milliseconds()), "cpu-ms")
	}
}
