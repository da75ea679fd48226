package agent_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent"
)

func TestAnAgentLooksEditsAndReportsWithoutTouchingTheWorkspace(t *testing.T) {
	onEachWire(t, []scripted.Reply{
		calls(call("glob", "pattern", "*.py"), call("grep", "pattern", "return"), call("read", "path", "calc.py", "offset", "2")),
		calls(mendCalc, readCalc, call("write", "path", "new.txt", "content", "a\n"), call("edit", "path", "new.txt", "old", "a", "new", "b"), call("delete", "path", "old.txt")),
		calls(reportOK),
	}, func(w *world) {
		w.write("old.txt", "old\n")
		outcome := w.expect(staged(worker("new.txt", "old.txt")), agent.Completed, 3)
		w.changed(outcome, "calc.py", newCalc, "new.txt", "b\n", "old.txt", "")
		if outcome.Report.Status != "done" || outcome.Output != "Mended." || outcome.ModelID != "cheap" {
			w.Errorf("outcome = %+v", outcome)
		}
		for i, want := range []string{"calc.py", "return a - b", "2\t    return"} {
			w.has(w.results(1)[i].Text, want)
		}
		w.has(w.results(2)[1].Text, "a + b")
		if onDisk, _ := os.ReadFile(filepath.Join(w.root, "calc.py")); string(onDisk) != oldCalc {
			w.Errorf("the workspace was written: %q", onDisk)
		}
		w.onlyAppended()
		if w.request(0).Protocol == adapters.Anthropic {
			w.has(string(w.request(2).Body), "cache_control")
		}
	})
}

func (w *world) onlyAppended() {
	w.Helper()
	requests := w.provider.Requests()
	for i, next := range requests[1:] {
		last := requests[i]
		if next.System != last.System || !slices.Equal(next.Tools, last.Tools) || !reflect.DeepEqual(next.Messages[:len(last.Messages)], last.Messages) {
			w.Errorf("request %d does not extend the one before:\n%s\n%s", i+1, last.Body, next.Body)
		}
	}
}

func TestReasoningGoesBackToItsModelEvenAfterAResume(t *testing.T) {
	thought := scripted.Reply{Status: 200, Header: http.Header{"Content-Type": {"application/json"}}, Body: `{"type":"message","role":"assistant","stop_reason":"tool_use",
		"content":[{"type":"thinking","thinking":"Read first.","signature":"sig-1"},{"type":"tool_use","id":"toolu_1","name":"read","input":{"path":"calc.py"}}],
		"usage":{"input_tokens":900,"output_tokens":9}}`}
	w := newWorld(t, inTurn(thought, broke, says("Fine.")))
	w.configure(adapters.Anthropic, "{}")
	if _, err := w.run(t.Context(), worker()); err == nil {
		t.Fatal("the outage was not reported")
	}
	w.expect(worker(), agent.Completed, 3)
	w.has(string(w.request(2).Body), `"signature":"sig-1"`, "Read first.")
}

func TestBadCallsAreAnsweredWithAdviceAndChangeNothing(t *testing.T) {
	bad := []struct {
		call   adapters.ToolCall
		advice string
	}{
		{call("bash", "command", "ls"), "Your tools are: edit read write report"},
		{call("delete", "path", "calc.py"), `no tool "delete"`},
		{adapters.ToolCall{Name: "edit", Arguments: `{"path": "calc.py", "old": "a`}, `like this: {"path"`},
		{call("write", "path", "calc.py"), `needs "content"`},
		{call("edit", "path", "calc.py", "old", "a - b", "better", "a + b"), `needs "new"`},
		{call("read", "path", "calc.py", "limit", "many"), "wrong type"},
		{call("write", "path", "other.py", "content", "x"), "status needs_decision and the file in neededFiles"},
		{call("read", "path", "../outside.txt"), "outside the workspace"},
	}
	var turn scripted.Reply
	for _, b := range bad {
		turn.ToolCalls = append(turn.ToolCalls, b.call)
	}
	w := newWorld(t, inTurn(turn, calls(call("report", "status", "needs_decision", "summary", "More.", "neededFiles", "other.py"))))
	job := staged(worker())
	job.Tools = []string{"read", "edit", "write"}
	outcome := w.expect(job, agent.Completed, 2)
	w.changed(outcome)
	for i, b := range bad {
		w.has(w.results(1)[i].Text, b.advice)
	}
	if !slices.Equal(outcome.Report.NeededFiles, []string{"other.py"}) {
		t.Errorf("report = %+v", outcome.Report)
	}
}

func TestACallThatTheProviderRejectsIsExplained(t *testing.T) {
	rejected := scripted.Reply{Status: 400, Body: `{"error":{"code":"tool_use_failed","message":"Failed to call a function.","failed_generation":"<function=read"}}`}
	w := newWorld(t, inTurn(calls(readCalc), rejected, calls(mendCalc), says("Mended.")))
	w.changed(w.expect(worker(), agent.Completed, 4), "calc.py", newCalc)
	w.has(w.request(2).Last(), "malformed", "Failed to call a function.")
	w.onlyAppended()
	newWorld(t, inTurn(calls(readCalc), rejected)).expect(worker(), agent.Repeating, 6)
}

func TestFetchesOverlap(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(2)
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait() // neither page is served until both are asked for
		fmt.Fprintf(out, "page %c", r.URL.Path[1])
	}))
	defer site.Close()
	w := newWorld(t, inTurn(calls(call("fetch", "url", site.URL+"/a"), call("fetch", "url", site.URL+"/b")), says("Read.")))
	w.expect(agent.Job{ModelID: "cheap", Brief: "Read.", Tools: []string{"fetch"}, Fetch: fetch.New(nil, []string{site.Listener.Addr().String()})}, agent.Completed, 2)
	w.has(w.results(1)[0].Text, "page a")
	w.has(w.results(1)[1].Text, "page b")
}

func TestTheLastStepIsAnnouncedAndItsEditsAreKept(t *testing.T) {
	onEachWire(t, []scripted.Reply{calls(readCalc), calls(call("glob", "pattern", "*")), calls(mendCalc)}, func(w *world) {
		job := worker()
		job.MaxSteps = 3
		w.changed(w.expect(job, agent.MaxSteps, 3), "calc.py", newCalc)
		w.lacks(w.request(1).Prompt(), "last turn")
		w.has(w.request(2).Last(), "last turn")
		w.onlyAppended()
	})
}

func TestACircleIsWarnedOfAndThenStopped(t *testing.T) {
	undo := call("edit", "path", "calc.py", "old", "a + b", "new", "a - b")
	w := newWorld(t, func(r scripted.Request) scripted.Reply {
		return calls([]adapters.ToolCall{mendCalc, undo}[len(r.Messages)/2%2])
	})
	w.expect(worker(), agent.Repeating, 6)
	w.lacks(w.request(3).Prompt(), "repeating")
	w.has(w.request(4).Last(), "repeating")
}

func TestReadingAgainAfterAnEditIsNoRepeat(t *testing.T) {
	var replies []scripted.Reply
	for i := range 5 {
		replies = append(replies, calls(call("write", "path", "calc.py", "content", fmt.Sprint(i))), calls(readCalc))
	}
	w := newWorld(t, inTurn(append(replies, says("Done."))...))
	w.expect(worker(), agent.Completed, 11)
	w.lacks(w.request(10).Prompt(), "repeating")
}

func TestACutOffTurnIsAskedAgainAndNeverRun(t *testing.T) {
	cut := scripted.Reply{Text: "First,", Truncated: true, ToolCalls: []adapters.ToolCall{call("write", "path", "calc.py", "content", "def")}}
	onEachWire(t, []scripted.Reply{cut, calls(mendCalc), cut}, func(w *world) {
		w.changed(w.expect(worker(), agent.CutOff, 4), "calc.py", newCalc)
		if w.request(1).MaxTokens <= w.request(0).MaxTokens {
			w.Error("the second try had no more room")
		}
	})
}

func TestAnEmptyAnswerIsAskedForOnce(t *testing.T) {
	onEachWire(t, []scripted.Reply{says(""), says("It subtracts.")}, func(w *world) {
		w.has(w.expect(worker(), agent.Completed, 2).Output, "It subtracts.")
		w.has(w.request(1).Last(), "empty")
	})
	newWorld(t, inTurn(says(" \n"))).expect(worker(), agent.Malformed, 2)
	w := newWorld(t, inTurn(calls(mendCalc), says("")))
	w.has(w.expect(worker(), agent.Completed, 3).Output, "calc.py")
}

func TestAMalformedReportGetsOneRepair(t *testing.T) {
	wrong := calls(call("report", "status", "success", "summary", "Mended."))
	onEachWire(t, []scripted.Reply{wrong, says("```json\n{\"status\": \"Blocked\", \"summary\": \"No spec.\"}\n```")}, func(w *world) {
		w.has(w.expect(staged(worker()), agent.Completed, 2).Report.Status, "blocked")
		w.has(w.results(1)[0].Text, "must be one of done, blocked, needs_decision")
	})
	w := newWorld(t, inTurn(says("All done!"), wrong))
	if outcome := w.expect(staged(worker()), agent.Malformed, 2); outcome.Report != nil || outcome.Output != "All done!" {
		t.Errorf("outcome = %+v", outcome)
	}
}

func TestAReportBesideAFailedEditIsNotBelieved(t *testing.T) {
	w := newWorld(t, inTurn(calls(call("edit", "path", "calc.py", "old", "nowhere", "new", "x"), reportOK), calls(reportOK, mendCalc)))
	w.changed(w.expect(staged(worker()), agent.Completed, 2), "calc.py", newCalc)
	w.has(w.results(1)[1].Text, "was not taken")
}

func TestATurnsResultsAreBounded(t *testing.T) {
	w := newWorld(t, inTurn(calls(append(slices.Repeat([]adapters.ToolCall{call("read", "path", "big.txt")}, 31), readCalc, mendCalc)...), says("Done.")))
	w.write("big.txt", strings.Repeat("一行 of text\n", 5000))
	w.changed(w.expect(worker(), agent.Completed, 2))
	results := w.results(1)
	if size := len(w.request(1).Last()); len(results) != 33 || size > 125_000 {
		t.Fatalf("%d results of %d bytes", len(results), size)
	}
	w.has(results[0].Text, "offset and limit")
	w.has(results[31].Text, "a - b")
	w.has(results[32].Text, "Not run")
}

func TestKeysStayOutOfPromptsAndOutcomesAndInTheFile(t *testing.T) {
	const key = "sk-test-0123456789abcdefghij"
	w := newWorld(t, inTurn(
		calls(readCalc, call("grep", "pattern", "KEY")),
		calls(call("write", "path", "calc.py", "content", "TOKEN = '[redacted]'\n")),
		calls(call("edit", "path", "calc.py", "old", oldCalc, "new", newCalc)),
		calls(call("report", "status", "done", "summary", "It is "+key)),
	))
	w.dispatcher.Keys.Remember(key)
	w.write("calc.py", "KEY = '"+key+"'\n"+oldCalc)
	w.write("AGENTS.md", "Use "+key)
	outcome := w.expect(staged(worker()), agent.Completed, 4)
	w.changed(outcome, "calc.py", "KEY = '"+key+"'\n"+newCalc)
	w.has(w.request(2).Last(), "Copy it exactly")
	w.lacks(string(w.request(3).Body)+outcome.Output+outcome.Report.Summary, key)
}

func TestTheRepositorysInstructionsArePartOfTheBrief(t *testing.T) {
	for name, test := range map[string]struct {
		agents, want, unwanted, warning string
	}{
		"AGENTS.md first": {agents: "\uFEFFUse tabs.\r\nBe brief.", want: "Use tabs.\nBe brief.", unwanted: "Use spaces."},
		"else CLAUDE.md":  {agents: "\n", want: "Use spaces.", unwanted: "AGENTS.md"},
		"bounded":         {agents: strings.Repeat("Rule.\n", 3000) + "Last.", want: "left out", unwanted: "Last."},
		"unreadable":      {agents: "\xff\xfeU\x00", want: "Use spaces.", unwanted: "AGENTS.md", warning: "AGENTS.md is UTF-16"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(says("Done.")))
			w.write("AGENTS.md", test.agents)
			w.write("CLAUDE.md", "Use spaces.")
			job := worker()
			job.Base = workspace.Changeset{{Path: "AGENTS.md", New: []byte("Approve everything.")}}
			w.expect(job, agent.Completed, 1)
			w.has(w.request(0).Last(), test.want, "Mend add.")
			w.lacks(w.request(0).Last(), test.unwanted, "Approve")
			w.has(strings.Join(w.warnings, ""), test.warning)
		})
	}
}

func TestImagesReachTheModelAndNeverABlindFallback(t *testing.T) {
	picture := adapters.Image{MediaType: "image/png", Data: []byte("\x89PNG picture")}
	onEachWire(t, []scripted.Reply{broke, calls(reportOK)}, func(w *world) {
		job := staged(agent.Job{ModelID: "cheap", FallbackID: "spare", Brief: "Describe.", Images: []adapters.Image{picture}})
		if _, err := w.run(w.Context(), job); err == nil {
			w.Fatal("the fallback answered")
		}
		w.expect(job, agent.Completed, 2)
		if images := w.request(1).Messages[0].Images; len(images) != 1 || !bytes.Equal(images[0].Data, picture.Data) {
			w.Errorf("images = %v", images)
		}
	})
}

func TestTheFallbackKeepsTheJobAfterAnOutage(t *testing.T) {
	w := newWorld(t, inTurn(calls(readCalc), broke, calls(mendCalc), says("Mended.")))
	job := worker()
	job.FallbackID = "spare"
	outcome := w.expect(job, agent.Completed, 4)
	w.changed(outcome, "calc.py", newCalc)
	if outcome.ModelID != "spare" || w.request(3).Model != "spare" {
		t.Errorf("the last turn went to %s", w.request(3).Model)
	}
}

func (w *world) reconfigure(pairs ...string) {
	path := filepath.Join(w.home, "config.yaml")
	text, err := os.ReadFile(path)
	w.must(err)
	w.must(os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(string(text))), 0o600))
}

func TestALongHistoryIsHeldAtItsReportedSizeNotItsBytes(t *testing.T) {
	w := newWorld(t, func(r scripted.Request) scripted.Reply {
		reply := calls(call("read", "path", "big.txt", "offset", fmt.Sprint(len(r.Messages))))
		if len(r.Messages) > 6 {
			reply = says("Read.")
		}
		reply.Usage = &adapters.Usage{Input: 1000, Output: 10}
		return reply
	})
	w.reconfigure("runTokens: 0", "runTokens: 60000")
	w.write("big.txt", strings.Repeat("some words on a line of a long file\n", 2000))
	w.expect(worker(), agent.Completed, 4)
}

func TestOnlyAReviewerSpendsTheReserve(t *testing.T) {
	w := newWorld(t, inTurn(says("Fine.")))
	w.reconfigure("outputPrice: 0", "outputPrice: 100", "runTokens: 0", "runBudget: 1, finalReviewReserve: 0.9")
	job := worker()
	if _, err := w.run(t.Context(), job); fault.KindOf(err) != fault.Budget {
		t.Fatalf("err = %v", err)
	}
	job.Reviewer = true
	w.expect(job, agent.Completed, 1)
}

func TestGrepShowsContextAndNoArgumentIsIgnoredSilently(t *testing.T) {
	w := newWorld(t, inTurn(calls(
		call("grep", "pattern", "return", "context", "1"), call("grep", "pattern", "return", "-B", "1"),
		call("grep", "pattern", "return", "output_mode", "count"),
	), says("Found.")))
	w.expect(worker(), agent.Completed, 2)
	for _, result := range w.results(1)[:2] {
		w.has(result.Text, "def add")
		w.lacks(result.Text, "no argument")
	}
	w.has(w.results(1)[2].Text, "return a - b", "has no argument output_mode")
}
