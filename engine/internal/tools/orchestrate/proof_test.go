package orchestrate_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

var withoutReview = []string{"implement", "test"}

func TestARunThatChangedNothingAndCheckedNothingCannotBeAccepted(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	result := orchestrate(kit, testkit.Args{"task": "look around"})
	if expect(kit, result, "passed", false, "broken\n"); result.Result.Proof.Level != "none" {
		t.Errorf("got %+v", result.Result.Proof)
	}
}

func TestTheReviewStageIsTheVerifierAndSeesTheDoubts(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("a.txt", "true\n")}})
	result := orchestrate(kit, fix(testkit.Args{"testCommands": "grep -q true a.txt && sh a.txt"}))
	expect(kit, result, "passed", true, "true\n")
	kit.Contains(lastBrief(kit, "reviewer"), "changes-judges a.txt")
	kit.Contains(lastBrief(kit, "worker"), "- grep -q true a.txt")
	if p := result.Result.Proof; p.Level != "exit-code" || p.Verifier.ModelID != "reviewer" || len(kit.Asked("strong")) != 0 {
		t.Errorf("got %+v", p)
	}
}

func TestWithoutAReviewStageTheDefaultVerifierMustPass(t *testing.T) {
	t.Parallel()
	for answer, content := range map[string]string{testkit.Passes: "right\n", "Hello.": "broken\n"} {
		kit := project(t, parts{"strong": {{{Text: answer}}}})
		result := orchestrate(kit, fix(testkit.Args{"plan": withoutReview}))
		expect(kit, result, "passed", answer == testkit.Passes, content)
	}
}

func TestNoDefaultVerifierExcusesAnEmptiedTest(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("test.sh", "true\n")}, "strong": {{{Text: testkit.Passes}}}})
	kit.Write("test.sh", checksFix)
	result := orchestrate(kit, fix(testkit.Args{"plan": withoutReview, "testCommands": "sh test.sh", "workTasks": []api.WorkTask{{Files: []string{"test.sh"}}}}))
	expect(kit, result, "passed", false, "broken\n")
	kit.Contains(result.Result.Recovery.Suggestion, "only because tests")
	// Applying it by hand does not make the next call's tests prove it.
	kit.Call(result.Next.Tool, result.Next.Arguments)
	again := testkit.Args{"task": "x", "plan": "test", "testCommands": "sh test.sh", "prior": testkit.Args{"runId": result.RunID}}
	expect(kit, orchestrate(kit, again), "passed", false, "broken\n")
}

func TestAReworkGoesOnlyToTheWorkersWhoseFilesItConcerns(t *testing.T) {
	t.Parallel()
	for command, firstWorkersTurns := range map[string]int32{"sh names.sh": 2, "sh silent.sh": 4} {
		testkit.NeedSandbox(t)
		var turns atomic.Int32
		kit := testkit.New(t, config(""), func(request scripted.Request) scripted.Reply {
			file, content := "b.txt", map[bool]string{true: "right\n", false: "wrong\n"}[len(request.Messages) > 3]
			if testkit.Verifying(request) {
				return scripted.Reply{Text: testkit.Passes}
			} else if request.Model == "tester" {
				return report("failed", "a word is wrong")
			} else if strings.Contains(request.Prompt(), "the first") {
				file, content = "a.txt", "right\n"
				turns.Add(1)
			}
			return writes(file, content)[turnOf(request)]
		})
		kit.Write("names.sh", `for f in a.txt b.txt; do grep -qs right $f || { echo "$f: wrong"; exit 1; }; done`)
		kit.Write("silent.sh", "sh names.sh >/dev/null")
		tasks := []api.WorkTask{{Objective: "the first", Files: []string{"a.txt"}}, {Objective: "the second", Files: []string{"b.txt"}}}
		result := orchestrate(kit, fix(testkit.Args{"plan": withoutReview, "workTasks": tasks, "testCommands": command}))
		if expect(kit, result, "passed", true, "right\n"); turns.Load() != firstWorkersTurns || result.Result.Handoff.Impl[0].Summary != "wrote a.txt" {
			t.Errorf("%s: %d turns, and %+v", command, turns.Load(), result.Result.Handoff.Impl)
		}
	}
}

func TestTheDefaultVerifiersFailStaysWithTheChange(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("a.txt", "true\n")}, "strong": {{{Text: testkit.Fails}}}})
	commands := "grep -q true a.txt && sh a.txt"
	written := orchestrate(kit, fix(testkit.Args{"plan": "implement"}))
	test := func(prior string) api.OrchestrateResult {
		return orchestrate(kit, testkit.Args{"task": "x", "plan": "test", "testCommands": commands, "prior": testkit.Args{"runId": prior}})
	}
	rejected := test(written.RunID)
	expect(kit, rejected, "failed", false, "broken\n")
	kit.Contains(rejected.Result.Errors[0], "the verifier objects")
	kit.Configure(config("") + "\nsettings: {autoVerify: false}")
	again := test(rejected.RunID)
	if expect(kit, again, "passed", false, "broken\n"); again.Result.Proof.Verifier == nil || again.Result.Proof.Verifier.Verdict != "fail" {
		t.Errorf("got %+v", again.Result.Proof)
	}
}

func TestOneRoleIsNotWarnedOfArgumentsThatItNeverGave(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	for _, role := range []string{"worker", "scribe", "explorer"} {
		if text := kit.Call("agent_delegate", testkit.Args{"role": role, "task": "x", "files": "a.txt"}).Text; strings.Contains(text, "not used") || !strings.Contains(text, "verdict") {
			t.Errorf("%s: %s", role, text)
		}
	}
}

func TestTheAdviceFollowsALaterApplyAndUndo(t *testing.T) {
	t.Parallel()
	kit := project(t, nil)
	id := orchestrate(kit, fix(testkit.Args{"apply": "never"})).RunID
	for _, step := range [][2]string{{"apply", "is applied"}, {"undo", "taken back"}} {
		recovery := testkit.Result[api.OrchestrateResult](kit, "tri_job", api.JobArgs{Action: step[0], RunID: id}).Result.Recovery
		if kit.Contains(recovery.Suggestion, step[1]); recovery.SafeToRetry != (step[0] == "undo") {
			t.Errorf("after %s: got %+v", step[0], recovery)
		}
	}
}

func TestTheReviewStageReadsWhatTheScribeHasAdded(t *testing.T) {
	t.Parallel()
	clean, objects := part{report("clean", "fine")}, part{report("findings", "no", testkit.Args{"blocking": []string{"the note lies"}})}
	for verdict, second := range map[string]part{"passed": clean, "failed": objects} {
		kit := project(t, parts{"scribe": {writes("notes.md", "a new note\n")}, "reviewer": {clean, second}})
		result := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement", "test", "review", "scribe"}, "scribeFiles": "notes.md"}))
		expect(kit, result, verdict, verdict == "passed", map[string]string{"passed": "right\n", "failed": "broken\n"}[verdict])
		kit.Contains(lastBrief(kit, "reviewer"), "+a new note")
	}
}

func TestCommandsJudgeAChangeWithoutATestStage(t *testing.T) {
	t.Parallel()
	kit := project(t, parts{"worker": {writes("a.txt", "wrong\n")}})
	result := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement", "review"}}))
	expect(kit, result, "failed", false, "broken\n")
}
