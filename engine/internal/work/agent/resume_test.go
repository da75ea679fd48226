package agent_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/fetch"
	"triad/engine/internal/work/agent"
)

func TestAResumeRetracesItsTurnsWhateverHasChanged(t *testing.T) {
	onEachWire(t, []scripted.Reply{
		calls(readCalc, call("glob", "pattern", "*")), calls(mendCalc), broke,
		calls(call("edit", "path", "calc.py", "old", "add", "new", "plus")), calls(reportOK),
	}, func(w *world) {
		w.write("AGENTS.md", "Use tabs.")
		job := staged(worker())
		stopped, err := w.run(w.Context(), job)
		if err == nil || stopped.StopReason != "" {
			w.Fatalf("an outage ended as %+v", stopped)
		}
		w.changed(stopped, "calc.py", newCalc)

		w.write("calc.py", "edited by the user\n")
		w.write("AGENTS.md", "Use spaces.")
		w.configure(w.request(0).Protocol, "{contextTokens: 100}")
		job.MaxSteps = 1
		resumed := w.expect(job, agent.Completed, 5)
		w.changed(resumed, "calc.py", strings.Replace(newCalc, "add", "plus", 1))
		if base := string(resumed.Changes[0].Old); base != oldCalc {
			w.Errorf("the change's base moved to %q", base)
		}
		if before, after := w.request(2).Body, w.request(3).Body; string(before) != string(after) {
			w.Errorf("the resumed request differs:\n%s\n%s", before, after)
		}
		w.replays(job, resumed)
	})
}

// replays checks that a finished job comes out the same with no request, though its model and file are gone.
func (w *world) replays(job agent.Job, first agent.Result) {
	w.Helper()
	w.must(os.Remove(filepath.Join(w.root, "calc.py")))
	w.must(os.WriteFile(filepath.Join(w.home, "config.yaml"), []byte("version: 1\nendpoints: []\nmodels: []\n"), 0o600))
	if again := w.expect(job, first.StopReason, len(w.provider.Requests())); !reflect.DeepEqual(again, first) {
		w.Errorf("replayed as %+v, want %+v", again, first)
	}
}

func TestACancelledToolIsRunAgainAndAFinishedOneIsNot(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var visits atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if visits.Add(1) == 2 {
			cancel()
			<-r.Context().Done()
		}
		_, _ = io.WriteString(out, "the page")
	}))
	defer site.Close()
	get := call("fetch", "url", site.URL)
	w := newWorld(t, inTurn(calls(get, mendCalc, get), says("Done.")))
	job := worker()
	job.Tools, job.Fetch = append(job.Tools, "fetch"), fetch.New(nil, []string{site.Listener.Addr().String()})
	stopped, err := w.run(ctx, job)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("err = %v", err)
	}
	w.changed(stopped, "calc.py", newCalc)
	w.changed(w.expect(job, agent.Completed, 2), "calc.py", newCalc)
	w.has(w.results(1)[2].Text, "the page")
	if visits.Load() != 3 {
		t.Errorf("%d visits", visits.Load())
	}
}

func TestAFullContextStartsAfreshWithADigest(t *testing.T) {
	partly := calls(call("delete", "path", "calc.py"))
	partly.Usage = &adapters.Usage{Input: 2048, Output: 5}
	for name, full := range map[string]scripted.Reply{"refused": tooLong, "cut down in silence": partly} {
		t.Run(name, func(t *testing.T) {
			first := calls(mendCalc, call("read", "path", "big.txt"))
			first.Text = "The sign is wrong."
			w := newWorld(t, inTurn(first, full, calls(readCalc), calls(reportOK)))
			w.write("big.txt", strings.Repeat("a b c d e f g h\n", 1500))
			job := staged(worker())
			outcome := w.expect(job, agent.Completed, 4)
			w.changed(outcome, "calc.py", newCalc)
			fresh := w.request(2)
			w.has(fresh.Last(), "Mend add.", "The sign is wrong.", "big.txt", "+    return a + b")
			if len(fresh.Messages) != 1 || len(fresh.Body) > len(w.request(1).Body)/2 || outcome.PartlySeen {
				t.Errorf("%d messages of %d bytes, outcome %+v", len(fresh.Messages), len(fresh.Body), outcome)
			}
			w.replays(job, outcome)
		})
	}
}

func TestAKnownContextIsNeverOverfilled(t *testing.T) {
	var replies []scripted.Reply
	for i := range 8 {
		replies = append(replies, calls(call("read", "path", "big.txt", "offset", fmt.Sprint(1+i*100))))
	}
	w := newWorld(t, inTurn(append(replies, says("Done."))...))
	w.configure(adapters.OpenAI, "{contextTokens: 8000}")
	w.write("big.txt", strings.Repeat("some words on a line of a long file\n", 5000))
	w.expect(worker(), agent.Completed, 9)
	for i, request := range w.provider.Requests() {
		if tokens := len(request.Body) / 4; tokens > 8000 {
			t.Errorf("request %d has %d tokens", i, tokens)
		}
	}
}

func TestFreshStartsAreBounded(t *testing.T) {
	w := newWorld(t, inTurn(calls(mendCalc), tooLong))
	outcome := w.expect(worker(), agent.ContextFull, 5)
	w.changed(outcome, "calc.py", newCalc)
	w.replays(worker(), outcome)
	newWorld(t, inTurn(tooLong)).expect(worker(), agent.ContextFull, 1)
}

func TestABriefThatWasOnlyPartlySeenIsFlagged(t *testing.T) {
	reply := calls(reportOK)
	reply.Usage = &adapters.Usage{Input: 2048, Output: 5}
	job := staged(worker())
	job.Brief = strings.Repeat("word ", 5000)
	if outcome := newWorld(t, inTurn(reply)).expect(job, agent.Completed, 1); !outcome.PartlySeen {
		t.Errorf("outcome = %+v", outcome)
	}
}

// BenchmarkTurns shows that the journal grows in step with the turns, and what a replay costs.
func BenchmarkTurns(b *testing.B) {
	for _, turns := range []int{25, 100} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			var replies []scripted.Reply
			for i := range turns {
				replies = append(replies, calls(call("read", "path", "big.txt", "offset", fmt.Sprint(i+1), "limit", "100")))
			}
			w := newWorld(b, inTurn(slices.Concat(replies, []scripted.Reply{says("Done.")})...))
			w.write("big.txt", strings.Repeat("some words on a line of a long file\n", 200))
			job := worker()
			job.MaxSteps = turns + 1
			w.expect(job, agent.Completed, turns+1)
			b.ReportAllocs()
			for b.Loop() {
				w.expect(job, agent.Completed, turns+1)
			}
			b.ReportMetric(float64(w.journalBytes())/float64(turns), "journal-B/turn")
		})
	}
}

func (w *world) journalBytes() (size int64) {
	db, err := sql.Open("sqlite", filepath.Join(w.home, "triad.db"))
	w.must(err)
	defer db.Close()
	w.must(db.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&size))
	return size
}
