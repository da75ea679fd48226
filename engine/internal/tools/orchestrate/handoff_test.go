package orchestrate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

func TestALaterCallTestsAndReviewsTheChangeThatWasLeftUnapplied(t *testing.T) {
	t.Parallel()
	for _, short := range []bool{false, true} {
		kit := project(t, nil)
		first := orchestrate(kit, fix(testkit.Args{"plan": "implement"}))
		expect(kit, first, "passed", false, "broken\n")
		var prior any = first.Result.Handoff
		if short {
			prior = testkit.Args{"runId": first.RunID}
		}
		expect(kit, orchestrate(kit, fix(testkit.Args{"plan": []string{"test", "review"}, "prior": prior})), "passed", true, "right\n")
		kit.Contains(lastBrief(kit, "reviewer"), "+right", "wrote a.txt", "write right")
	}
}

func TestAnAppliedChangeIsStillShownToALaterReviewer(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	first := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement", "test"}}))
	expect(kit, orchestrate(kit, testkit.Args{"task": "x", "plan": "review", "prior": first.Result.Handoff}), "passed", true, "right\n")
	kit.Contains(lastBrief(kit, "reviewer"), "-broken\n+right")
}

func TestAWorkerThatNeedsAnotherFileGoesOnFromItsKeptChange(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {
		{writes("a.txt", "right\n")[0], report("needs_decision", "b.txt too", testkit.Args{"neededFiles": []string{"b.txt"}})},
		writes("b.txt", "new\n"),
	}})
	first := orchestrate(kit, fix(nil))
	if expect(kit, first, "blocked", false, "broken\n"); first.Result.Phases["implement"][0].Status != "needs_decision" || first.AgentsStarted != 1 {
		t.Fatalf("got %+v", first.Result)
	}
	kit.Contains(first.Result.Recovery.Suggestion, "b.txt")
	second := orchestrate(kit, fix(testkit.Args{"prior": first.Result.Handoff, "workTasks": []api.WorkTask{{Files: []string{"b.txt"}}}}))
	expect(kit, second, "passed", true, "right\n")
	kit.Contains(kit.Read("b.txt"), "new")
}

func TestReportsAreCutInTheResultAndWholeForTheNextRole(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("前", 2000) + "the middle" + strings.Repeat("后", 2000)
	kit := project(t, parts{"explorer": {{report("done", long, testkit.Args{"unresolved": []string{strings.Repeat("?", 2000)}})}}})
	first := orchestrate(kit, testkit.Args{"task": "x", "constraints": []string{"keep the API"}})
	handoff := first.Result.Handoff
	if excerpt := handoff.Explore[0]; len(excerpt.Summary) > 1600 || len(excerpt.Unresolved[0]) != 2000 || first.Result.ReportFiles[0].Stage != "input" {
		t.Fatalf("got %+v", first.Result)
	}
	handoff.RootPlan, handoff.RunID = []byte(`{"files":["a.txt"]}`), ""
	second := orchestrate(kit, fix(testkit.Args{"prior": handoff, "constraints": []string{"keep the API", "be brief"}}))
	kit.Contains(lastBrief(kit, "worker"), long, "keep the API", "be brief")
	if all(second.Result.Handoff.Constraints) != "keep the API\nbe brief" {
		t.Errorf("got %v", second.Result.Handoff.Constraints)
	}
	third := orchestrate(kit, testkit.Args{"task": "x", "plan": "explore", "prior": second.Result.Handoff}).Result.Handoff
	if len(third.Impl)+len(third.Test)+len(third.Review) != 0 {
		t.Errorf("a new exploration left what rested on the old one: %+v", third)
	}

	outside := filepath.Join(t.TempDir(), first.RunID, "explore.json")
	kit.Must(os.CopyFS(filepath.Dir(outside), os.DirFS(filepath.Dir(handoff.Explore[0].Source.Path))))
	for _, path := range []string{outside, filepath.Join(kit.Home, "config.yaml")} {
		handoff.Explore[0].Source.Path = path
		kit.Refused("agent_orchestrate", fix(testkit.Args{"prior": handoff}), "not one of triad's own reports")
	}
}

func TestATypicalSixStageResultFitsInline(t *testing.T) {
	t.Parallel()
	said := func(status string) scripted.Reply {
		return report(status, strings.Repeat("a summary ", 25), testkit.Args{"evidence": strings.Repeat("file.go:12 ", 20)})
	}
	kit := project(t, parts{
		"explorer": {{said("done")}}, "researcher": {{said("done")}}, "reviewer": {{said("clean")}}, "scribe": {{said("done")}},
		"worker": {{writes("a.txt", "right\n")[0], said("done")}},
	})
	reply := kit.Call("agent_orchestrate", fix(testkit.Args{"plan": strings.Fields("explore research implement test review scribe")}))
	result := testkit.Decode[api.OrchestrateResult](kit, reply)
	if expect(kit, result, "passed", true, "right\n"); result.Truncated || len(result.Result.Phases) != 6 {
		t.Errorf("%d bytes: %s", len(reply.Text), reply.Text)
	}
	t.Log(len(reply.Text), "bytes")
}

func TestResumeFromSkipsWhatPassed(t *testing.T) {
	t.Parallel()
	limited := scripted.Reply{Status: 429, Header: map[string][]string{"Retry-After": {"900"}}, Body: `{"error":{"message":"later"}}`}
	kit := project(t, parts{"reviewer": {{limited}, {report("blocked", "cannot tell")}, {report("clean", "fine")}}})
	paused := orchestrate(kit, fix(nil))
	if expect(kit, paused, "blocked", false, "broken\n"); paused.Status != "paused" || paused.Result.Recovery.EscalateToManager || paused.Result.Metrics[0].FailureCount != 0 {
		t.Fatalf("got %+v", paused)
	}
	resume := testkit.Args{"resumeFrom": paused.Result.OperationID}
	kit.Refused("agent_orchestrate", fix(testkit.Args{"resumeFrom": paused.Result.OperationID, "task": "another"}), "other input")
	if blocked := orchestrate(kit, fix(resume)); blocked.RunID != paused.RunID || blocked.Status != "done" || !blocked.Result.Recovery.Resumed {
		t.Fatalf("got %+v", blocked)
	}
	passed := orchestrate(kit, fix(resume))
	if expect(kit, passed, "passed", true, "right\n"); len(kit.Asked("worker")) != 2 || passed.Result.Runs[0].RunID != paused.RunID {
		t.Errorf("%d worker turns, in runs %+v", len(kit.Asked("worker")), passed.Result.Runs)
	}
	if replayed := orchestrate(kit, fix(testkit.Args{"operationId": passed.Result.OperationID})); replayed.RunID != passed.RunID || !replayed.Result.Recovery.Replayed {
		t.Errorf("got %+v", replayed)
	}
}

func TestNoWorkerStartsWithoutTheRootsDecision(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	undecided := orchestrate(kit, fix(testkit.Args{"prior": nil, "plan": "implement", "workTasks": []api.WorkTask{{Files: []string{"a.txt"}}}}))
	expect(kit, undecided, "blocked", false, "broken\n")
	expect(kit, orchestrate(kit, fix(testkit.Args{"delegation": testkit.Args{"scopeCount": 3, "risk": "high"}})), "root_required", false, "broken\n")
	if undecided.Result.Phases["implement"][0].Status != "needs_decision" || len(kit.Provider.Requests()) != 0 {
		t.Errorf("got %+v", undecided.Result)
	}
}

func TestEachRefusalComesFirstAndShowsACorrectedCall(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	work := func(files ...string) (tasks []api.WorkTask) {
		for _, file := range files {
			tasks = append(tasks, api.WorkTask{Files: []string{file}})
		}
		return tasks
	}
	for want, with := range map[string]testkit.Args{
		"unknown stage":         {"plan": "deploy"},
		"repeated":              {"plan": []string{"explore", "explore"}},
		"out of order":          {"plan": []string{"review", "implement"}},
		"needs testCommands":    {"testCommands": nil},
		"needs the exact files": {"prior": testkit.Args{"rootPlan": "just do it"}},
		"is a glob":             {"workTasks": work("src/**/*.go")},
		"outside":               {"workTasks": work("../a.txt")},
		"share the file":        {"workTasks": work("a.txt", "./a.txt")},
		"limit of 32":           {"exploreTargets": strings.Fields(strings.Repeat("x ", 33))},
		"channelConcurrency":    {"channelConcurrency": testkit.Args{"nowhere": 1}},
		"there is no run":       {"prior": testkit.Args{"runId": "nothing"}},
		"missing.png":           {"visionInputs": "missing.png"},
	} {
		kit.Refused("agent_orchestrate", fix(with), want, ` call: {\"task\":`)
	}
	kit.Refused("agent_orchestrate", fix(testkit.Args{"plan": []string{"explore", "test"}, "testCommands": "no-such-program"}), "is missing")
	kit.Refused("agent_delegate", testkit.Args{"role": "worker", "task": "x"}, "needs files", "corrected call")
	kit.Refused("agent_delegate", testkit.Args{"role": "reviewer", "task": "x", "files": "../a.txt"}, "outside", "corrected call")
	kit.Refused("agent_delegate", testkit.Args{"role": "tester", "task": "x"}, "needs commands", "corrected call")
}

func TestRouteTakesTheFirstRuleThatMatches(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, config(""), nil)
	for _, c := range []struct {
		want string
		args testkit.Args
	}{
		{"root", testkit.Args{"scopeCount": 1}},
		{"delegate", testkit.Args{"scopeCount": 2, "useNativeTool": true}},
		{"root", testkit.Args{"scopeCount": 2, "complexity": "complex", "explicitRequest": true}},
		{"root", testkit.Args{"scopeCount": 2, "taskKind": "decision"}},
		{"delegate", testkit.Args{"scopeCount": 0, "explicitRequest": true}},
		{"delegate", testkit.Args{"scopeCount": 1, "needsIndependentCheck": true}},
		{"delegate", testkit.Args{"scopeCount": 1, "bounded": true, "effort": "substantial"}},
		{"root", testkit.Args{"scopeCount": 1, "bounded": true, "effort": "substantial", "taskKind": "conversation"}},
	} {
		if got := testkit.Result[api.Route](kit, "agent_delegation_route", c.args); got.Route != c.want || !got.ManagerOwnsDecisions {
			t.Errorf("%v: got %+v", c.args, got)
		}
	}
	kit.Refused("agent_delegation_route", testkit.Args{}, "scopeCount is required")
}

var outOfMoney = scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}

func TestAStoppedWorkersChangeIsKeptForTheNextCall(t *testing.T) {
	t.Parallel()
	for _, candidates := range []int{1, 2} {
		kit := project(t, parts{"worker": {{writes("a.txt", "right\n")[0], outOfMoney}}})
		stopped := orchestrate(kit, fix(testkit.Args{"candidates": candidates}))
		expect(kit, stopped, "blocked", false, "broken\n")
		if r := stopped.Result; r.Phases["implement"][0].Status != "blocked" || r.Metrics[0].FailureCount != 0 || stopped.AgentsStarted != candidates {
			t.Errorf("got %+v", stopped)
		}
		expect(kit, orchestrate(kit, fix(testkit.Args{"plan": "test", "prior": stopped.Result.Handoff})), "passed", true, "right\n")
	}
}

func TestAReviewThatIsTakenOverVouchesOnlyForWhatItSaw(t *testing.T) {
	t.Parallel()
	stuck := part{report("blocked", "later")}
	for content, scribe := range map[string][]part{
		"right\n":  {stuck, {report("done", "nothing to add")}},
		"broken\n": {{writes("NOTES.md", "unseen\n")[0], stuck[0]}, {report("done", "nothing to add")}},
	} {
		kit := project(t, parts{"scribe": scribe})
		call := fix(testkit.Args{"plan": []string{"implement", "review", "scribe"}, "scribeFiles": "NOTES.md", "testCommands": nil})
		call["resumeFrom"] = orchestrate(kit, call).Result.OperationID
		if expect(kit, orchestrate(kit, call), "passed", content == "right\n", content); len(kit.Asked("reviewer")) != 1 {
			t.Error("the review was paid for twice")
		}
	}
}

func TestAChangeRevertedByHandIsCarriedAsUnapplied(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	first := orchestrate(kit, fix(nil))
	kit.Write("a.txt", "broken\n")
	expect(kit, orchestrate(kit, fix(testkit.Args{"plan": "test", "prior": first.Result.Handoff})), "passed", true, "right\n")
}

func TestAnObjectionStandsUntilItsStagePassesOrAWorkerMends(t *testing.T) {
	t.Parallel()
	blocks := part{report("findings", "no", testkit.Args{"blocking": "it is sloppy"})}
	then := func(kit *testkit.Kit, earlier api.OrchestrateResult, plan string) api.OrchestrateResult {
		return orchestrate(kit, fix(testkit.Args{"plan": strings.Fields(plan), "prior": earlier.Result.Handoff, "scribeFiles": "NOTES.md"}))
	}
	for plan, content := range map[string]string{"review": "right?\n", "implement test": "right\n"} {
		kit := project(t, parts{"worker": {writes("a.txt", "right?\n"), writes("a.txt", "right\n")}, "reviewer": {blocks, {report("clean", "fine")}}})
		tested := then(kit, then(kit, orchestrate(kit, fix(testkit.Args{"plan": "implement"})), "review"), "test")
		expect(kit, tested, "passed", false, "broken\n")
		kit.Contains(tested.Result.Proof.Reason, `"reviewer" rejected`)
		expect(kit, then(kit, tested, plan), "passed", true, content)
	}

	kit := project(t, parts{"worker": {writes("a.txt", "wrong\n")}, "scribe": {writes("NOTES.md", "all is well\n")}})
	failed := then(kit, orchestrate(kit, fix(testkit.Args{"plan": "implement"})), "test")
	expect(kit, then(kit, then(kit, failed, "scribe"), "review"), "passed", false, "broken\n")
}

func TestAPriorThatIsUnderWayIsRefusedWithTheCallThatFinishesIt(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, config("settings: {waitSeconds: 0}"), parts{"explorer": {{{Delay: time.Hour}}}}.script())
	running := orchestrate(kit, testkit.Args{"task": "x"})
	kit.Contains(kit.Call("agent_orchestrate", fix(testkit.Args{"prior": testkit.Args{"runId": running.RunID}})).Text, "is not done", "tri_job")
}
