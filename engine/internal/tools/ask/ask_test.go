package ask_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

type lines = reviewtest.Lines

var three = []string{"other", "cheap", "strong"}

func ask(k *testkit.Kit, args testkit.Args) api.AskResult {
	k.Helper()
	return testkit.Result[api.AskResult](k, "tri_ask", args)
}

func expect(k *testkit.Kit, result api.AskResult, want string) {
	k.Helper()
	got := fmt.Sprintf("%s calls=%d", result.Status, len(k.Provider.Requests()))
	for _, answer := range result.Answers {
		got += " " + answer.Model + "=" + answer.Text
		if answer.Error != "" {
			got += "!"
		}
	}
	if got != want {
		k.Errorf("got  %s\nwant %s\n%+v", got, want, result)
	}
}

// expectGoesOn asserts that a model's last request starts with all of the one before it.
func expectGoesOn(k *testkit.Kit, model string) {
	k.Helper()
	asked := k.Asked(model)
	before, last := asked[len(asked)-2], asked[len(asked)-1]
	if n := len(before.Messages); last.System != before.System || !reflect.DeepEqual(last.Tools, before.Tools) || len(last.Messages) <= n || !reflect.DeepEqual(last.Messages[:n], before.Messages) {
		k.Errorf("%s did not go on from\n%s\nbut was asked\n%s", model, before.Prompt(), last.Prompt())
	}
}

func TestEachModelGoesOnFromItsOwnConversation(t *testing.T) {
	t.Parallel()
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {"c1", "c2", "c3"}, "strong": {"s1", reviewtest.Down, "s3"}, "other": {"o1", "o2", "o3"}}))
	k.Write("src/a.go", "package a\n")
	k.Write("src/deep/b.go", "package b\n")
	k.Write("src/.env", "TOKEN=hidden\n")
	result := ask(k, testkit.Args{"question": "first?", "models": three, "files": "src"})
	expect(k, result, "done calls=3 other=o1 cheap=c1 strong=s1")
	if result.Answers[1].Usage.Output == 0 || *result.Answers[1].Cost.Amount == *result.Answers[2].Cost.Amount {
		t.Errorf("each answer must have its own spend: %+v", result.Answers)
	}
	k.Write("src/a.go", "changed since\n")
	k.Restart()
	result = ask(k, testkit.Args{"question": "second?", "prior": result.RunID})
	expect(k, result, "done calls=6 other=o2 cheap=c2 strong=!")
	expect(k, ask(k, testkit.Args{"question": "third?", "prior": result.RunID}), "done calls=9 other=o3 cheap=c3 strong=s3")
	expectGoesOn(k, "cheap")
	expectGoesOn(k, "other")
	heard := k.Asked("strong")[2].Prompt()
	if k.Contains(heard, "package a", "package b", "s1", "second?", "third?"); strings.Contains(heard, "c1") || strings.Contains(heard, "hidden") {
		t.Errorf("strong heard:\n%s", heard)
	}
}

func TestAModelThatJoinsLaterIsToldTheEarlierQuestions(t *testing.T) {
	t.Parallel()
	k := testkit.New(t, testkit.Models+"settings: {mainModelId: cheap}\n", reviewtest.InTurn(lines{"cheap": {"c1", "c2"}, "strong": {"s1"}}))
	k.Write("a.txt", "the file\n")
	first := ask(k, testkit.Args{"question": "first?", "files": "*.txt"})
	expect(k, ask(k, testkit.Args{"question": "second?", "prior": first.RunID, "models": []string{"strong", "cheap"}, "explore": true}), "done calls=3 strong=s1 cheap=c2")
	k.Contains(k.Asked("strong")[0].Prompt(), "first?", "the file", "second?")
	k.Contains(k.Asked("cheap")[1].Prompt(), "first?", "c1", "second?")
}

func TestOnlyACapOrALossOfEveryModelStopsTheRun(t *testing.T) {
	t.Parallel()
	resume := func(k *testkit.Kit, stopped api.AskResult) api.AskResult {
		return testkit.Result[api.AskResult](k, "tri_job", testkit.Args{"action": "resume", "runId": stopped.RunID, "budget": 1})
	}
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {"c"}, "strong": {"s"}}))
	paused := ask(k, testkit.Args{"question": "?", "models": []string{"cheap", "strong"}, "budget": 0.05})
	expect(k, paused, "paused calls=1 cheap=c strong=!")
	k.Refused("tri_ask", testkit.Args{"question": "?", "prior": paused.RunID}, "not done")
	expect(k, resume(k, paused), "done calls=2 cheap=c strong=s")

	k = testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {reviewtest.Down, "c"}}))
	stopped := ask(k, testkit.Args{"question": "?", "models": "cheap"})
	expect(k, stopped, "error calls=1 cheap=!")
	expect(k, resume(k, stopped), "done calls=2 cheap=c")

	keyless := strings.Replace(testkit.Models, "protocol: anthropic", "protocol: anthropic, envKey: TRIAD_TEST_UNSET", 1)
	k = testkit.New(t, keyless, reviewtest.InTurn(lines{"cheap": {"c"}, "other": {reviewtest.CutOff}}))
	expect(k, ask(k, testkit.Args{"question": "?", "models": three}), `done calls=3 other={"pass": true}! cheap=c strong=!`)
}

func TestAQuestionFollowsAReview(t *testing.T) {
	for name, args := range map[string]testkit.Args{"without tools": {"explore": false}, "exploring": {}, "with commands": {"commands": "true"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.NeedSandbox(t)
			treetest.Need(t, "git")
			k := testkit.New(t, testkit.Models, func(r scripted.Request) scripted.Reply {
				switch {
				case strings.Contains(r.Last(), "why?") && len(r.Tools) > 0:
					return testkit.Use("read", testkit.Args{"path": "a.txt"})
				case strings.Contains(r.Prompt(), "why?"):
					return scripted.Reply{Text: "because"}
				}
				return scripted.Reply{Text: testkit.Fails}
			})
			treetest.Git(t, k.Workspace, "init")
			k.Write("a.txt", "as reviewed\n")
			args["git"], args["reviewer"] = "working", "strong"
			reviewed := testkit.Result[api.ReviewResult](k, "tri_review", args)
			k.Write("a.txt", "moved on\n")
			result := ask(k, testkit.Args{"question": "why?", "prior": reviewed.RunID})
			asked := k.Asked("strong")
			if result.Answers[0].Text != "because" || asked[1].System != asked[0].System || asked[1].Messages[0].Text != asked[0].Messages[0].Text ||
				strings.Contains(asked[len(asked)-1].Prompt(), "moved on") {
				t.Errorf("got %+v after:\n%s", result, asked[len(asked)-1].Prompt())
			}
			ask(k, testkit.Args{"question": "why?", "prior": reviewed.RunID, "models": "cheap"})
			k.Contains(k.Asked("cheap")[0].Prompt(), "+as reviewed", "it is wrong")
		})
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {"c"}}))
	k.Refused("tri_ask", testkit.Args{"question": " "}, "question")
	k.Refused("tri_ask", testkit.Args{"question": "?", "models": "nobody"}, "models", "nobody")
	k.Refused("tri_ask", testkit.Args{"question": "?", "models": strings.Fields(strings.Repeat("cheap ", 9))}, "8")
	k.Refused("tri_ask", testkit.Args{"question": "?", "files": "../out"}, "outside")
	prior := ""
	for range 50 {
		result := ask(k, testkit.Args{"question": "?", "models": "cheap", "prior": prior})
		if prior = result.RunID; result.Status != api.StatusDone {
			t.Fatalf("got %+v", result)
		}
	}
	k.Refused("tri_ask", testkit.Args{"question": "?", "prior": prior}, "limit of 50")
}
