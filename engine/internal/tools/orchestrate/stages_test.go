package orchestrate_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

func TestFailedTestsAndBlockingFindingsGoBackToTheWorkerUpTheLadder(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{
		"worker":   {writes("a.txt", "wrong\n"), writes("a.txt", "right, sloppily\n")},
		"strong":   {writes("a.txt", "right\n")},
		"reviewer": {{report("findings", "close", testkit.Args{"blocking": []string{"drop the adverb"}})}, {report("findings", "fine", testkit.Args{"findings": []string{"a nit"}})}},
	})
	result := orchestrate(kit, fix(nil))
	expect(kit, result, "passed", true, "right\n")
	kit.Contains(lastBrief(kit, "worker"), "a.txt says wrong", "the word is wrong")
	kit.Contains(lastBrief(kit, "strong"), "drop the adverb")
	kit.Contains(lastBrief(kit, "reviewer"), "-broken\n+right\n", "exited 0")
	r := result.Result
	if m := r.Metrics[0]; m.FailureCount != 2 || !m.Escalated || m.Model != "strong" || result.AgentsStarted != 6 || len(kit.Asked("tester")) != 1 {
		t.Errorf("got %+v from %d agents", r.Metrics, result.AgentsStarted)
	}
	if !slices.Equal(r.Handoff.Impl[0].FilesModified, []string{"a.txt"}) || *r.Checks[0].Before != 1 || *r.Checks[0].After != 0 {
		t.Errorf("got %+v and %+v", r.Handoff.Impl, r.Checks)
	}
}

func TestATesterThatClaimsAPassIsNotBelieved(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"tester": {{report("passed", "all green")}}})
	call := testkit.Args{"role": "tester", "task": "test it", "commands": []string{checksFix}}
	result := testkit.Result[api.OrchestrateResult](kit, "agent_delegate", call)
	if expect(kit, result, "failed", false, "broken\n"); result.Result.Phases["test"][0].Status != "failed" {
		t.Errorf("got %+v", result.Result.Phases)
	}
	kit.Write("a.txt", "right\n")
	expect(kit, testkit.Result[api.OrchestrateResult](kit, "agent_delegate", call), "passed", false, "right\n") // there is no change to accept
	if len(kit.Provider.Requests()) != 1 {
		t.Error("a model was paid to say that passing commands pass")
	}
}

func TestWhenTheLadderEndsThePatchIsKeptAndTheManagerAdvised(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("a.txt", "wrong\n")}, "strong": {writes("a.txt", "worse\n")}})
	result := orchestrate(kit, fix(nil))
	expect(kit, result, "failed", false, "broken\n")
	if r := result.Result; !r.Recovery.EscalateToManager || !r.Recovery.RequiresInspection || r.Changes.PatchFile == "" || len(kit.Asked("reviewer")) != 0 {
		t.Errorf("got %+v", r)
	}
	// A review alone cannot make up for commands that are known to fail.
	expect(kit, orchestrate(kit, testkit.Args{"task": "x", "plan": "review", "prior": result.Result.Handoff}), "passed", false, "broken\n")
}

func TestErrorsHoldEachBlockingFindingWhole(t *testing.T) {
	t.Parallel()
	finding := "it leaks:\n" + strings.Repeat("a long account ", 200) + "\nclose the file"
	kit := project(t, parts{"reviewer": {{report("findings", "no", testkit.Args{"blocking": []string{finding}})}}})
	if errors := orchestrate(kit, testkit.Args{"task": "x", "plan": "review"}).Result.Errors; all(errors) != "review: "+finding {
		t.Errorf("got %q", errors)
	}
}

func TestAReviewThatShowsNothingIsNoPass(t *testing.T) {
	t.Parallel()
	for verdict, reviewer := range map[string]part{
		"blocked": {{Text: "LGTM"}},
		"failed":  {report("clean", "fine", testkit.Args{"blocking": "it deletes the database"})},
	} {
		kit := project(t, parts{"reviewer": {reviewer}, "strong": {writes("a.txt", "right\n")}})
		expect(kit, orchestrate(kit, fix(nil)), verdict, false, "broken\n")
	}
}

func TestTheScribesChangeIsAppliedOnlyOnceTheCommandsPassOnIt(t *testing.T) {
	t.Parallel()
	withScribe := testkit.Args{"plan": []string{"implement", "test", "review", "scribe"}, "scribeFiles": []string{"a.txt", "NOTES.md"}}
	kit := project(t, parts{"scribe": {writes("NOTES.md", "mended\n")}})
	expect(kit, orchestrate(kit, fix(withScribe)), "passed", true, "right\n")
	kit.Contains(kit.Read("NOTES.md"), "mended")
	kit.Contains(lastBrief(kit, "scribe"), "wrote a.txt", "nothing to mend")

	kit = project(t, parts{"scribe": {writes("a.txt", "spoilt\n")}})
	expect(kit, orchestrate(kit, fix(withScribe)), "failed", false, "broken\n")
}

func TestArgumentsOfAStageOutsideThePlanAreFlagged(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	result := orchestrate(kit, fix(testkit.Args{"prior": nil, "workTasks": []api.WorkTask{{Files: []string{"a.txt"}}}}))
	kit.Contains(all(result.Warnings), `the implement stage were not used, as the plan is ["explore"]`, "the test stage were not used")
}

func TestAWorkerThatCannotEditIsNotRetried(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	kit.Configure(strings.Replace(config(""), "modelId: worker", "modelId: worker, toolAllow: [read]", 1))
	result := orchestrate(kit, fix(nil))
	if expect(kit, result, "failed", false, "broken\n"); result.Result.Metrics[0].FailureCount != 1 {
		t.Errorf("got %+v", result.Result.Metrics)
	}
	kit.Contains(all(result.Warnings), "toolAllow")
}

func TestAReviewerOfTheFamilyThatMadeTheChangeIsAWarning(t *testing.T) {
	t.Parallel()
	for content, escalates := range map[string]bool{"right\n": false, "wrong\n": true} {
		kit := project(t, parts{"worker": {writes("a.txt", content)}, "claude-a": {writes("a.txt", "right\n")}, "claude-b": {{report("clean", "fine")}}})
		kit.Configure(strings.NewReplacer("model: strong,", "model: claude-a,", "model: reviewer,", "model: claude-b,").Replace(config("")))
		result := orchestrate(kit, fix(nil))
		if expect(kit, result, "passed", true, "right\n"); strings.Contains(all(result.Result.Warnings), "same model family") != escalates {
			t.Errorf("escalated %t: %v", escalates, result.Result.Warnings)
		}
	}
}

func TestWorkersChangeOnlyTheirOwnFiles(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	kit := testkit.New(t, config(""), func(request scripted.Request) scripted.Reply {
		if testkit.Verifying(request) {
			return scripted.Reply{Text: testkit.Passes}
		}
		own := map[bool]string{true: "a.txt", false: "b.txt"}[strings.Contains(request.Prompt(), "the first")]
		turns := append(part{testkit.Use("write", testkit.Args{"path": "c.txt", "content": "stray"})}, writes(own, "right\n")...)
		return turns[len(request.Messages)/2]
	})
	tasks := []api.WorkTask{{Objective: "the first", Files: []string{"a.txt"}}, {Objective: "the second", Files: []string{"b.txt"}}}
	result := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement", "test"}, "workTasks": tasks}))
	expect(kit, result, "passed", true, "right\n")
	if r := result.Result; all(r.Changes.Files) != "a.txt\nb.txt" || all(r.Handoff.Impl[1].FilesModified) != "b.txt" {
		t.Errorf("got %+v", r)
	}
}

func TestCandidatesRaceAndOnlyTheWinnerIsReviewed(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("a.txt", "wrong\n"), writes("a.txt", "right\n")}})
	expect(kit, orchestrate(kit, fix(testkit.Args{"candidates": 2})), "passed", true, "right\n")
	if len(kit.Asked("reviewer")) != 1 || len(kit.Asked("tester")) != 0 {
		t.Error("a losing candidate went on to a later stage")
	}
}

func TestItemsRunSideBySideWithinTheChannelsLimit(t *testing.T) {
	t.Parallel()
	var now, most atomic.Int32
	pair := make(chan struct{})
	kit := testkit.New(t, config(""), func(scripted.Request) scripted.Reply {
		most.Store(max(most.Load(), now.Add(1)))
		defer now.Add(-1)
		select { // a request is answered only once another is under way too
		case pair <- struct{}{}:
		case <-pair:
		}
		return report("done", "found")
	})
	result := orchestrate(kit, testkit.Args{"task": "x", "exploreTargets": strings.Fields("a b c d e f"), "channelConcurrency": testkit.Args{"messages": 2}})
	if len(result.Result.Phases["explore"]) != 6 || most.Load() > 2 || !result.Result.Continuation.RequiresRootDecision {
		t.Errorf("%d at once: %+v", most.Load(), result.Result)
	}
}

func TestTheVisionerSeesFilesDataURLsAndAllowedURLsOnEveryWire(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2)))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(picture.Bytes()) }))
	defer site.Close()
	inputs := []string{"屏幕 1.png", "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Bytes()), site.URL + "/b.png", "look at the corner"}
	call := testkit.Args{"task": "x", "visionInputs": inputs}
	for _, protocol := range []string{"openai", "openai-responses", "anthropic", "gemini"} {
		onWire := strings.Replace(config("settings: {fetchHosts: [127.0.0.1]}"), "model: visioner,", "model: visioner, protocol: "+protocol+",", 1)
		kit := testkit.New(t, onWire, parts{}.script())
		kit.Write("屏幕 1.png", picture.String())
		result := orchestrate(kit, call)
		if seen := kit.Asked("visioner")[0]; len(seen.Messages[0].Images) != 3 || string(seen.Protocol) != protocol || all(result.Roles) != "visioner\nexplorer" {
			t.Errorf("%s: saw %d images, with roles %v", protocol, len(seen.Messages[0].Images), result.Roles)
		}
		kit.Contains(lastBrief(kit, "visioner"), "Note: look at the corner")
		kit.Contains(lastBrief(kit, "explorer"), "seen by the visioner")
		kit.Configure(strings.Replace(onWire, "model: visioner,", "model: visioner, caps: {vision: false},", 1))
		kit.Refused("agent_orchestrate", call, "visioner", "image")
	}
}

func TestTheResearcherReachesAPrivateHostOnlyThroughFetchHosts(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = w.Write([]byte("<html><body><p>the answer is 42</p></body></html>"))
	}))
	defer site.Close()
	kit := testkit.New(t, config(""), parts{"researcher": {{testkit.Use("fetch", testkit.Args{"url": site.URL}), report("done", "read")}}}.script())
	call := testkit.Args{"role": "researcher", "task": "read " + site.URL}
	if kit.Call("agent_delegate", call); visits.Load() != 0 {
		t.Error("naming a private host in the call was enough to reach it")
	}
	kit.Configure(config("settings: {fetchHosts: [127.0.0.1]}"))
	kit.Call("agent_delegate", call)
	kit.Contains(kit.Asked("researcher")[3].Last(), "the answer is 42")
}

func BenchmarkExploreItems(b *testing.B) {
	for name, items := range map[string]string{"one": "a", "eight": "a b c d e f g h"} {
		b.Run(name, func(b *testing.B) {
			kit := testkit.New(b, config(""), func(request scripted.Request) scripted.Reply {
				reply := part{testkit.Use("read", testkit.Args{"path": "a.txt"}), report("done", "found")}[len(request.Messages)/2]
				reply.Delay = 200 * time.Millisecond
				return reply
			})
			kit.Write("a.txt", "x\n")
			for b.Loop() {
				expect(kit, orchestrate(kit, testkit.Args{"task": "x", "exploreTargets": strings.Fields(items)}), "passed", false, "x\n")
			}
		})
	}
}
