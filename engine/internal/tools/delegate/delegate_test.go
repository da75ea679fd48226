package delegate_test

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const (
	team      = testkit.Models + "roles: [{name: worker, modelId: cheap, fallbackModelId: strong}]\n"
	verified  = testkit.Models + "roles: [{name: worker, modelId: cheap, fallbackModelId: cheap, verifierModelId: other}]\n"
	checksFix = `grep -q right a.txt || { echo "FAIL: a.txt says $(cat a.txt)"; exit 1; }`
)

// writes is a worker whose nth attempt writes the nth content to a.txt, and the last one ever after.
func writes(contents ...string) func(scripted.Request) scripted.Reply {
	var attempts atomic.Int32
	return func(request scripted.Request) scripted.Reply {
		if !testkit.Prompted(request) {
			return scripted.Reply{Text: "done"}
		}
		return testkit.Use("write", testkit.Args{"path": "a.txt", "content": contents[min(int(attempts.Add(1)), len(contents))-1]})
	}
}

func judgedBy(verdict func() string, worker func(scripted.Request) scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		if request.Model == "other" {
			return scripted.Reply{Text: verdict()}
		}
		return worker(request)
	}
}

func project(t testing.TB, config string, script func(scripted.Request) scripted.Reply) *testkit.Kit {
	t.Helper()
	testkit.NeedSandbox(t)
	kit := testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		// The default verifier passes all, unless a test gives that job to "other".
		if testkit.Verifying(request) && request.Model != "other" {
			return scripted.Reply{Text: testkit.Passes}
		}
		if testkit.Authoring(request) {
			return scripted.Reply{Text: "I write no test."}
		}
		return script(request)
	})
	kit.Write("a.txt", "broken\n")
	return kit
}

// call is a delegation that must turn a failing command green, with some arguments replaced.
func call(with testkit.Args) testkit.Args {
	args := testkit.Args{"role": "worker", "task": "fix a.txt", "acceptance": "it is right", "files": []string{"a.txt"}, "commands": []string{checksFix}}
	for name, value := range with {
		args[name] = value
	}
	return args
}

func delegate(kit *testkit.Kit, with testkit.Args) api.DelegateResult {
	kit.Helper()
	return testkit.Result[api.DelegateResult](kit, "team_delegate", call(with))
}

// expect asserts the verdict, as "true", "false" or "null", and what a.txt holds now.
func expect(kit *testkit.Kit, result api.DelegateResult, accepted, content string) {
	kit.Helper()
	got := "null"
	if result.Accepted != nil {
		got = map[bool]string{true: "true", false: "false"}[*result.Accepted]
	}
	if got != accepted || kit.Read("a.txt") != content {
		kit.Fatalf("accepted %s with a.txt %q, want %s with %q: %+v %+v", got, kit.Read("a.txt"), accepted, content, result, result.Error)
	}
}

func TestAFailureIsFedBackAndAProvenFixIsAppliedAndUndone(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("wrong\n", "right\n"))
	result := delegate(kit, nil)
	expect(kit, result, "true", "right\n")
	if check := result.Checks[0]; *check.Before != 1 || *check.After != 0 || len(result.Attempts) != 2 || !result.Changes.Applied || result.Next != nil {
		t.Errorf("got %+v", result)
	}
	kit.Contains(kit.Asked("cheap")[2].Prompt(), "Wrote a.txt", "FAIL: a.txt says wrong")
	patch, err := os.ReadFile(result.Changes.PatchFile)
	kit.Must(err)
	kit.Contains(string(patch), "-broken\n+right\n")

	undone := testkit.Result[api.DelegateResult](kit, "tri_job", api.JobArgs{Action: "undo", RunID: result.RunID})
	expect(kit, undone, "true", "broken\n")
	kit.Refused("tri_job", api.JobArgs{Action: "undo", RunID: result.RunID}, "nothing to undo")
}

func TestAChangeRevertedByHandCanBeAppliedAgain(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"))
	result := delegate(kit, nil)
	kit.Write("a.txt", "broken\n")
	expect(kit, testkit.Result[api.DelegateResult](kit, "tri_job", api.JobArgs{Action: "apply", RunID: result.RunID}), "true", "right\n")
}

func TestAnothersFixIsNotCreditedToTheWorker(t *testing.T) {
	t.Parallel()
	var kit *testkit.Kit
	worker := writes("idle\n")
	kit = project(t, team, func(request scripted.Request) scripted.Reply {
		kit.Write("mended", "by the user")
		return worker(request)
	})
	result := delegate(kit, testkit.Args{"commands": "test -e mended"})
	if expect(kit, result, "null", "broken\n"); *result.Checks[0].Before != 0 {
		t.Errorf("got %+v", result.Checks)
	}
}

func TestARoleThatChangesNothingIsNotRetriedOverAFailingCommand(t *testing.T) {
	t.Parallel()
	kit := project(t, testkit.Models+"roles: [{name: explorer, modelId: cheap, fallbackModelId: strong}]", func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "the word is wrong"}
	})
	result := delegate(kit, testkit.Args{"role": "explorer"})
	if expect(kit, result, "false", "broken\n"); len(result.Attempts) != 1 || result.Output != "the word is wrong" {
		t.Errorf("got %+v", result)
	}
}

func TestBracketsAreAGlobOnlyWhereTheyPickOtherFiles(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"))
	expect(kit, delegate(kit, testkit.Args{"files": "[ab].txt", "apply": "never"}), "true", "broken\n")
	kit.Write("[ab].txt", "a name like any other")
	expect(kit, delegate(kit, testkit.Args{"files": "[ab].txt"}), "false", "broken\n")
	expect(kit, delegate(kit, testkit.Args{"files": []string{"a.txt", "[ab].txt", "app/[id]/page.tsx"}}), "true", "right\n")
}

func TestTheLadderEscalatesOnceAndThenLeavesTheWorkspaceAlone(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("one\n", "two\n", "three\n"))
	reply := kit.Call("team_delegate", call(nil))
	result := testkit.Decode[api.DelegateResult](kit, reply)
	expect(kit, result, "false", "broken\n")
	if a := result.Attempts; len(a) != 3 || a[1].ModelID != "cheap" || a[2].ModelID != "strong" || reply.IsError || reply.Exit != engine.ExitFailed || result.Next != nil {
		t.Errorf("got %s", reply.Text)
	}
}

func TestAModelThatRepeatsAFailedChangeStartsAfresh(t *testing.T) {
	t.Parallel()
	kit := project(t, team+"settings: {qualityRetries: 2}", writes("wrong\n", "wrong\n", "right\n"))
	expect(kit, delegate(kit, nil), "true", "right\n")
	if asked := kit.Asked("cheap"); asked[len(asked)-2].Prompt() != asked[0].Prompt() {
		t.Errorf("the third attempt still saw the others:\n%s", asked[len(asked)-2].Prompt())
	}
}

func TestUnprovenWorkWaitsForTheCaller(t *testing.T) {
	t.Parallel()
	for why, commands := range map[string][]string{"nothing shows": {"true"}, "pass a command": {}, "rewrote a.txt": {"echo right > a.txt"}} {
		kit := project(t, team, writes("unsure\n"))
		result := delegate(kit, testkit.Args{"commands": commands})
		expect(kit, result, "null", "broken\n")
		kit.Contains(result.Proof.Reason, why)
		if why != "rewrote a.txt" {
			expect(kit, testkit.Result[api.DelegateResult](kit, result.Next.Tool, result.Next.Arguments), "null", "unsure\n")
		}
	}
}

func TestAcceptedWorkIsNotAppliedWithoutAListOfFilesOrAgainstTheCall(t *testing.T) {
	t.Parallel()
	for _, with := range []testkit.Args{{"files": nil}, {"apply": "never"}} {
		kit := project(t, team, writes("right\n"))
		result := delegate(kit, with)
		expect(kit, result, "true", "broken\n")
		if result.Next.Arguments.Action != "apply" {
			t.Errorf("got %+v", result.Next)
		}
	}
}

func TestTheVerifierSeesTheRealEvidenceAndHasTheLastWord(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	kit := project(t, verified, judgedBy(func() string { return []string{testkit.Fails, testkit.Passes}[asked.Add(1)-1] }, writes("right?\n", "right\n")))
	result := delegate(kit, nil)
	expect(kit, result, "true", "right\n")
	question := kit.Asked("other")[0]
	kit.Contains(question.Prompt(), "+right?", "exited 0")
	if strings.Join(question.Tools, " ") != "glob grep read" || result.Attempts[0].Feedback != "it is wrong" || result.Attempts[1].VerifierSessionID == "" {
		t.Errorf("got %+v", result.Attempts)
	}
}

func TestAnUnreadableVerdictIsNoPassAndSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	kit := project(t, verified, judgedBy(func() string { return "Looks fine to me!" }, writes("right\n")))
	result := delegate(kit, nil)
	if expect(kit, result, "null", "broken\n"); len(result.Attempts) != 1 {
		t.Errorf("got %+v", result.Attempts)
	}
}

func TestAnOutageSpendsNoAttemptAndTheRunResumes(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	worker := writes("right\n")
	kit := project(t, team, func(request scripted.Request) scripted.Reply {
		if down.Load() && !testkit.FirstTurn(request) {
			return scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}
		}
		return worker(request)
	})
	stopped := delegate(kit, nil)
	if expect(kit, stopped, "null", "broken\n"); len(stopped.Attempts) != 1 || stopped.Attempts[0].StopReason != "stopped" || *stopped.Attempts[0].Cost.Amount == "0" {
		t.Errorf("the paid attempt is not listed: %+v", stopped.Attempts)
	}
	kit.Contains(stopped.Changes.Diff, "+right")
	down.Store(false)
	kit.Restart()
	resumed := testkit.Result[api.DelegateResult](kit, stopped.Next.Tool, stopped.Next.Arguments)
	if expect(kit, resumed, "true", "right\n"); stopped.Error.Kind != "out_of_money" || len(resumed.Attempts) != 1 || len(kit.Asked("cheap")) != 3 {
		t.Errorf("got %+v after %d requests", resumed, len(kit.Provider.Requests()))
	}
}

func TestWorkThatRanOutOfStepsIsNoPass(t *testing.T) {
	t.Parallel()
	kit := project(t, team+"settings: {maxSteps: 2, qualityRetries: 0}", func(scripted.Request) scripted.Reply {
		return testkit.Use("write", testkit.Args{"path": "a.txt", "content": "right\n"})
	})
	expect(kit, delegate(kit, nil), "false", "broken\n")
}

func TestAFileThatTheUserEditedMeanwhileIsAConflict(t *testing.T) {
	t.Parallel()
	for _, beforeTheWrite := range []bool{false, true} {
		var kit *testkit.Kit
		worker := writes("right\n")
		kit = project(t, team, func(request scripted.Request) scripted.Reply {
			if testkit.FirstTurn(request) == beforeTheWrite {
				kit.Write("a.txt", "the user's own\n")
			}
			return worker(request)
		})
		result := delegate(kit, nil)
		if expect(kit, result, "true", "the user's own\n"); result.Changes.Applied || result.Error.Kind != "conflict" {
			t.Errorf("got %+v", result)
		}
		kit.Refused("tri_job", api.JobArgs{Action: "apply", RunID: result.RunID}, "conflict", "a.txt")
	}
}

func TestTwoRunsThatEachPassAloneAreNotAppliedTogether(t *testing.T) {
	t.Parallel()
	kit := project(t, team, func(request scripted.Request) scripted.Reply {
		if !testkit.FirstTurn(request) {
			return scripted.Reply{Text: "done"}
		}
		file := map[bool]string{true: "b.txt", false: "a.txt"}[strings.Contains(request.Prompt(), "fix b.txt")]
		return testkit.Use("write", testkit.Args{"path": file, "content": "right\n"})
	})
	kit.Write("b.txt", "broken\n")
	exactlyOne := []string{`test "$(cat a.txt b.txt | grep -c right)" = 1`}
	first := delegate(kit, testkit.Args{"commands": exactlyOne, "apply": "never"})
	second := delegate(kit, testkit.Args{"commands": exactlyOne, "task": "fix b.txt", "files": "b.txt"})
	if !*first.Accepted || !second.Changes.Applied {
		t.Fatalf("got %+v and %+v", first, second)
	}
	kit.Refused("tri_job", first.Next.Arguments, "conflict", "do not pass")
	expect(kit, first, "true", "broken\n")
}

func TestAPassIsTakenBackWhenTheWorkspaceMovesBeneathIt(t *testing.T) {
	t.Parallel()
	var kit *testkit.Kit
	kit = project(t, verified, judgedBy(func() string { kit.Write("veto", "no"); return testkit.Passes }, writes("right\n")))
	result := delegate(kit, testkit.Args{"commands": []string{checksFix, "test ! -e veto"}})
	if expect(kit, result, "false", "broken\n"); *result.Checks[1].After != 1 {
		t.Errorf("got %+v", result.Checks)
	}
}

func TestTheFirstCandidateToPassWinsAndTheRestAreCancelled(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int32
	all := make(chan struct{})
	kit := project(t, team, func(request scripted.Request) scripted.Reply {
		if !testkit.FirstTurn(request) {
			return scripted.Reply{Text: "done"}
		}
		n := arrived.Add(1)
		if n == 3 {
			close(all)
		}
		if <-all; n == 1 {
			return scripted.Reply{Delay: time.Hour}
		}
		return testkit.Use("write", testkit.Args{"path": "a.txt", "content": map[int32]string{2: "wrong\n", 3: "right\n"}[n]})
	})
	result := delegate(kit, testkit.Args{"candidates": 3})
	expect(kit, result, "true", "right\n")
	if a := result.Attempts; len(a) != 3 || a[2].Feedback != "" || a[0].StopReason != "cancelled" && a[1].StopReason != "cancelled" {
		t.Errorf("got %+v", a)
	}
}

func TestWarningsOfChangedTestsAndOfAModelVerifyingItself(t *testing.T) {
	t.Parallel()
	kit := project(t, testkit.Models+"roles: [{name: worker, modelId: cheap, verifierModelId: cheap}]", func(request scripted.Request) scripted.Reply {
		if len(request.Tools) > 0 && testkit.FirstTurn(request) {
			return testkit.Use("write", testkit.Args{"path": "a_test.go", "content": "package a\n"})
		}
		return scripted.Reply{Text: testkit.Passes}
	})
	kit.Write("a_test.go", "package a\n\nfunc TestA(t *testing.T) {\n\tt.Fatal()\n}\n")
	result := delegate(kit, testkit.Args{"files": "a_test.go", "commands": nil})
	kit.Contains(strings.Join(result.Warnings, "\n"), "changed tests (a_test.go)", "worker's own model")
}

func TestACustomRoleGetsItsPromptAndOnlyItsTools(t *testing.T) {
	t.Parallel()
	kit := project(t, testkit.Models+"roles: [{name: 翻译, modelId: other, system: Speak plainly., toolAllow: [read]}]", writes("right\n"))
	result := delegate(kit, testkit.Args{"role": "翻译", "commands": nil})
	expect(kit, result, "null", "broken\n")
	if asked := kit.Asked("other")[0]; strings.Join(asked.Tools, " ") != "read report" || !strings.Contains(asked.System, "Speak plainly.") || len(result.Changes.Files) != 0 {
		t.Errorf("offered %v, changed %v", asked.Tools, result.Changes.Files)
	}
	kit.Contains(kit.Call("team_roles", nil).Text, `"name":"翻译"`, `"name":"scribe"`, `"inputPrice":3`)
}

func TestBadCallsAreRefusedBeforeAnySpend(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"))
	kit.Write(".env", "DATABASE_URL=x\n")
	kit.Write("logo.png", "\x89PNG\x00\x00")
	for want, with := range map[string]testkit.Args{
		"the roles are":     {"role": "wizard"},
		"outside":           {"files": "../a.txt"},
		"no-such-formatter": {"fixCommands": "no-such-formatter ."},
		".env":              {"files": ".env"},
		"logo.png":          {"files": "logo.png"},
		"is missing":        {"commands": "no-such-program --version"},
		"cannot read it":    {"commands": "grep 'right a.txt"},
		"changes files":     {"candidates": 2, "role": "explorer"},
		"cannot start":      {"commands": "set -u; . ./.env; echo $DATABASE_URL"},
		"limit of 8":        {"candidates": 9},
		"needs commands":    {"candidates": 2, "commands": nil},
		"prior":             {"prior": "r000000000"},
	} {
		kit.Refused("team_delegate", call(with), want)
	}
	kit.Configure(team + "settings: {agents: false}")
	kit.Refused("team_delegate", call(nil), "settings.agents")
	kit.Refused("team_roles", nil, "settings.agents")
}

func TestOneDelegationPastMaxParallelIsRefused(t *testing.T) {
	t.Parallel()
	kit := project(t, team+"settings: {maxParallel: 1, waitSeconds: 0}", func(scripted.Request) scripted.Reply { return scripted.Reply{Delay: time.Hour} })
	first := delegate(kit, testkit.Args{"commands": nil})
	kit.Contains(kit.Call("team_delegate", call(nil)).Text, `"kind":"capacity"`, "maxParallel")
	kit.Call("tri_job", api.JobArgs{Action: "cancel", RunID: first.RunID})
	if next := delegate(kit, testkit.Args{"commands": nil}); next.Status != "running" {
		t.Errorf("got %+v", next)
	}
}

func TestASyntaxErrorInAScriptIsWorkToBeDone(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("true\n"))
	kit.Write("a.txt", "if then\n")
	expect(kit, delegate(kit, testkit.Args{"commands": "bash a.txt"}), "true", "true\n")
}

func TestAFallbackThatCannotDoTheJobIsLeftOut(t *testing.T) {
	t.Parallel()
	kit := project(t, strings.Replace(team, "model: strong,", "model: strong, caps: {tools: false},", 1), writes("wrong\n"))
	result := delegate(kit, testkit.Args{"files": nil})
	expect(kit, result, "false", "broken\n")
	kit.Contains(strings.Join(result.Warnings, "\n"), "fallback is left out", "cannot call tools")
}

func TestAVerifiersPassOnNoChangeIsFlagged(t *testing.T) {
	t.Parallel()
	kit := project(t, verified, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: testkit.Passes} })
	kit.Contains(strings.Join(delegate(kit, testkit.Args{"commands": nil}).Warnings, "\n"), "changed no file")
}
