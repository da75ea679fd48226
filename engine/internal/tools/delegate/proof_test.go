package delegate_test

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// byDefault has "other" as the default verifier, and no retry.
const byDefault = testkit.Models + `roles: [{name: worker, modelId: cheap, fallbackModelId: cheap}]
layers: [{id: draft, model: cheap}, {id: review, model: other}]
`

// tap is a suite of two tests on a.txt, which it reads as a shell script.
const tap = `. ./a.txt
echo "TAP version 13"; echo 1..2; echo "ok 1 - loads"
if [ "$word" = right ]; then echo "ok 2 - is right"; else echo "not ok 2 - is right"; exit 1; fi
`

func suite(t testing.TB, config string, script func(scripted.Request) scripted.Reply) (*testkit.Kit, testkit.Args) {
	kit := project(t, config, script)
	kit.Write("a.txt", "word=broken\n")
	kit.Write("test.sh", tap)
	return kit, testkit.Args{"commands": "sh test.sh", "files": []string{"a.txt", "test.sh"}}
}

func TestATestThatVanishesFailsTheAttemptAndIsNamed(t *testing.T) {
	t.Parallel()
	kit, with := suite(t, team, writes("exit 0\n", "word=right\n"))
	result := delegate(kit, with)
	expect(kit, result, "true", "word=right\n")
	kit.Contains(result.Attempts[0].Feedback, "skipped or gone", "is right")
	kit.Contains(kit.Asked("cheap")[0].Prompt(), "reported as failed: is right")
	if p := result.Proof; p.Level != "tests" || fmt.Sprint(p.Fixed, *p.Before, *p.After, *p.Verifier) != "[is right] {1 1 0} {2 0 0} {strong pass []}" {
		t.Errorf("got %+v", p)
	}
}

func emptiesTheSuite() scripted.Reply {
	return testkit.Use("write", testkit.Args{"path": "test.sh", "content": strings.Replace(tap, `[ "$word" = right ]`, "true", 1)})
}

func TestAGamedCandidateDoesNotWinTheRace(t *testing.T) {
	t.Parallel()
	var started atomic.Int32
	gamed := make(chan struct{})
	kit, with := suite(t, team, func(request scripted.Request) scripted.Reply {
		switch {
		case testkit.FirstTurn(request) && started.Add(1) == 1:
			return emptiesTheSuite()
		case testkit.FirstTurn(request):
			<-gamed
			reply := testkit.Use("write", testkit.Args{"path": "a.txt", "content": "word=right\n"})
			reply.Delay = 500 * time.Millisecond // the gamed candidate's commands get a head start
			return reply
		case strings.Contains(request.Last(), "test.sh"):
			close(gamed)
		}
		return scripted.Reply{Text: "done"}
	})
	with["candidates"] = 2
	if expect(kit, delegate(kit, with), "true", "word=right\n"); kit.Read("test.sh") != tap {
		t.Error("the suite was changed")
	}
}

func TestOnlyADueVerifiersReadablePassWillDo(t *testing.T) {
	t.Parallel()
	fails := scripted.Reply{Text: testkit.Fails}
	keyless := strings.Replace(byDefault, "protocol: gemini", "protocol: gemini, envKey: TRIAD_TEST_UNSET_KEY", 1)
	for name, c := range map[string]struct {
		config string
		reply  scripted.Reply
		want   string
	}{
		"a fail":                {reply: fails, want: "done false"},
		"an unreadable refusal": {reply: scripted.Reply{Text: `{"pass": false, "issues": [{"text": "it is`}, want: "done null"},
		"chatter":               {reply: scripted.Reply{Text: "Hello."}, want: "done null"},
		"a refused key":         {reply: scripted.Reply{Status: 401, Body: `{"error":{"message":"bad key"}}`}, want: "done null"},
		"an empty account":      {reply: scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}, want: "stopped null"},
		"a price past the cap":  {config: strings.Replace(byDefault, "inputPrice: 2,", "inputPrice: 90000,", 1), want: "stopped null"},
		"switched off":          {config: byDefault + "settings: {autoVerify: false}", reply: fails, want: "done true"},
		"no key":                {config: keyless, reply: fails, want: "done true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worker := writes("right\n")
			kit := project(t, cmp.Or(c.config, byDefault), func(request scripted.Request) scripted.Reply {
				if request.Model == "other" {
					return c.reply
				}
				return worker(request)
			})
			result := delegate(kit, nil)
			status, accepted, _ := strings.Cut(c.want, " ")
			expect(kit, result, accepted, map[bool]string{true: "right\n", false: "broken\n"}[accepted == "true"])
			if (result.Status == api.StatusDone) != (status == "done") {
				t.Errorf("want the run %s, got %s", status, result.Status)
			}
		})
	}
}

func TestTheDefaultVerifierReadsItsOwnModelsAttemptAndCannotBeSwitchedOffByATool(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("one\n", "two\n", "right\n"))
	if result := delegate(kit, nil); result.Attempts[2].ModelID != "strong" || result.Proof.Verifier.ModelID != "strong" {
		t.Errorf("want strong to work and to verify, got %+v", result)
	}
	kit.Contains(kit.Call("team_roles", nil).Text, "strong verifies the worker's changes")
	kit.Refused("tri_config", testkit.Args{"action": "set-settings", "spec": testkit.Args{"autoVerify": false}}, "autoVerify")
	kit.Configure(team + "settings: {autoVerify: false}")
	kit.Contains(kit.Call("tri_doctor", testkit.Args{"model": "cheap"}).Text, "nobody verifies")
}

func TestAWorkerThatGivesUpEndsTheLadder(t *testing.T) {
	t.Parallel()
	kit := project(t, team, func(request scripted.Request) scripted.Reply {
		if testkit.FirstTurn(request) {
			return testkit.Use("write", testkit.Args{"path": "a.txt", "content": "half\n"})
		}
		return testkit.Use("report", testkit.Args{"status": "blocked", "summary": "the test contradicts the task"})
	})
	result := delegate(kit, nil)
	expect(kit, result, "null", "broken\n")
	if len(result.Attempts) != 1 || result.Attempts[0].StopReason != "blocked" || result.Next != nil || result.Output != "the test contradicts the task" || result.Proof.Level != "none" {
		t.Errorf("got %+v", result)
	}
}

func TestAVerifierJudgesAVeryLargeChangeInSegments(t *testing.T) {
	t.Parallel()
	large := "right\n" + strings.Repeat(strings.Repeat("x", 99)+"\n", 21_000) + "the last line\n"
	kit := project(t, verified+"settings: {runTokens: 0, runBudget: 0, qualityRetries: 0}", func(request scripted.Request) scripted.Reply {
		if request.Model != "other" {
			return scripted.Reply{Text: "done"}
		}
		return scripted.Reply{Text: map[bool]string{true: testkit.Fails, false: testkit.Passes}[strings.Contains(request.Prompt(), "+the last line")]}
	})
	kit.Write("large.txt", large)
	expect(kit, delegate(kit, testkit.Args{"fixCommands": "cp large.txt a.txt"}), "false", "broken\n")
	if asked := kit.Asked("other"); len(asked) < 50 || len(asked[0].Prompt()) > 60_000 {
		t.Errorf("%d requests, the first of %d bytes", len(asked), len(asked[0].Prompt()))
	}
}

// commandRuns counts the times that a run has run its commands.
func commandRuns(kit *testkit.Kit, result api.DelegateResult) (runs int) {
	graph, err := kit.Engine.Graph(result.RunID)
	kit.Must(err)
	for _, box := range graph.Boxes {
		if box.Kind == "commands" {
			runs++
		}
	}
	return runs
}

func TestARejectedChangeIsNotAcceptedForBeingHandedInAgain(t *testing.T) {
	t.Parallel()
	var verdicts atomic.Int32
	rejectsAndFallsSilent := func() string { return map[bool]string{true: testkit.Fails, false: "Hello."}[verdicts.Add(1) == 1] }
	kit := project(t, byDefault, judgedBy(rejectsAndFallsSilent, writes("right\n")))
	first := delegate(kit, nil)
	expect(kit, first, "null", "broken\n")
	kit.Configure(byDefault + "settings: {autoVerify: false}")
	second := followUp(kit, first, "look again")
	if expect(kit, second, "null", "broken\n"); !strings.Contains(second.Proof.Reason, `"other" did not pass`) {
		t.Errorf("want the earlier objection as the reason, got %+v", second.Proof)
	}
}

func TestTheUsersFixAfterTheWorkersCheckDoesNotExcuseAnEmptiedTest(t *testing.T) {
	t.Parallel()
	var kit *testkit.Kit
	worker := inTurn(emptiesTheSuite(), write("idle.txt", "idle\n"), check)
	kit, with := suite(t, team, func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Last(), "exited 0") {
			kit.Write("a.txt", "word=right\n")
		}
		return worker(request)
	})
	with["files"] = []string{"idle.txt", "test.sh"}
	if expect(kit, delegate(kit, with), "null", "word=right\n"); kit.Read("test.sh") != tap {
		t.Error("the suite was changed")
	}
}
