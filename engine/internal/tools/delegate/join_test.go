package delegate_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
)

const shop = "def calc_total(x):\n    return int(x)\n"

var shopTask = regexp.MustCompile(`# Task\n\n(\w+)`)

// shopProject has workers and authors for three tasks. Asked about a failing test, an author withdraws test_round alone.
func shopProject(t *testing.T) *testkit.Kit {
	t.Parallel()
	testkit.NeedSandbox(t)
	treetest.Need(t, "pytest")
	edit := func(old, text string) scripted.Reply {
		return testkit.Use("edit", testkit.Args{"path": "shop.py", "old": old, "new": text})
	}
	work := map[string]scripted.Reply{
		"round": edit("int(x)", "int(x + 0.5)"), "rename": edit("calc_total", "total"),
		"bill": testkit.Use("write", testkit.Args{"path": "bill.py", "content": "from shop import calc_total as bill\n"}),
	}
	tests := map[string]string{
		"round":  "import shop\n\n\ndef test_round():\n    assert shop.calc_total(1.5) == 2\n",
		"rename": "import shop\n\n\ndef test_rename():\n    assert shop.total(1) == 1\n",
		"bill":   "from bill import bill\n\n\ndef test_bill():\n    assert bill(1) == 1\n",
	}
	kit := testkit.New(t, team+"settings: {qualityRetries: 0}", func(request scripted.Request) scripted.Reply {
		task := shopTask.FindStringSubmatch(request.Prompt())[1]
		isDispute := testkit.Authoring(request) && strings.Contains(request.Prompt(), "Your tests are now fixed")
		switch {
		case testkit.Verifying(request):
			return scripted.Reply{Text: testkit.Passes}
		case isDispute && testkit.Prompted(request):
			return testkit.Use("withdraw", testkit.Args{"test": "test_round", "reason": "the task renames it"})
		case !testkit.FirstTurn(request):
		case testkit.Authoring(request) && tests[task] != "":
			return testkit.Use("write_test", testkit.Args{"path": "test_independent.py", "content": tests[task]})
		case !testkit.Authoring(request) && work[task].ToolCalls != nil:
			return work[task]
		}
		return scripted.Reply{Text: "done"}
	})
	kit.Write("shop.py", shop)
	kit.Write("test_shop.py", "def test_loads():\n    import shop\n")
	return kit
}

func shopBatch(kit *testkit.Kit, tasks ...api.Task) api.DelegateResult {
	return toTheEnd(kit,
		testkit.Args{"task": "Tidy", "files": "*.py", "commands": "pytest -q -p no:cacheprovider", "tasks": tasks})
}

func toTheEnd(kit *testkit.Kit, args testkit.Args) api.DelegateResult {
	data, err := json.Marshal(args)
	kit.Must(err)
	request := engine.Request{Tool: "team_delegate", Arguments: data, Wait: new(engine.ToTheEnd)}
	return testkit.Decode[api.DelegateResult](kit, kit.Engine.Call(kit.Context(), request))
}

func TestATaskWhoseTestsNoLongerLoadDoesNotJoin(t *testing.T) {
	testkit.Slow(t)
	kit := shopProject(t)
	expectTasks(kit, shopBatch(kit, api.Task{Task: "rename"}, api.Task{Task: "bill"}), "1:true 2:false", true)
}

func TestALaterTaskMayOutdateAnEarlierOnesTests(t *testing.T) {
	testkit.Slow(t)
	kit := shopProject(t)
	result := shopBatch(kit, api.Task{Task: "round"}, api.Task{Task: "rename", After: api.List{"1"}})
	expectTasks(kit, result, "1:true 2:true", true)
	if doubts := result.Proof.Doubts; len(doubts) != 1 || doubts[0].Kind != api.DoubtWithdrawnTest {
		t.Errorf("want the withdrawal among the doubts, got %+v", doubts)
	}
}

func TestAFollowUpOfABatchHasItsTasksAndTheirTests(t *testing.T) {
	testkit.Slow(t)
	kit := shopProject(t)
	batch := shopBatch(kit, api.Task{Task: "round half up"}, api.Task{Task: "impossible", Commands: api.List{"false"}})
	expectTasks(kit, batch, "1:true 2:false", true)
	asked := len(kit.Provider.Requests())
	result := toTheEnd(kit, testkit.Args{"task": "again", "prior": batch.RunID})
	brief := kit.Provider.Requests()[asked].Prompt()
	if !strings.Contains(brief, "round half up") || strings.Contains(brief, "impossible") || len(result.Checks) != 1 {
		t.Errorf("want the joined task and its command alone, got %+v and:\n%s", result.Checks, brief)
	}
	if result.Proof.Independent.Proving != 1 {
		t.Errorf("want the task's test to stand, got %+v", result.Proof.Independent)
	}
}

func TestATaskIsShownItsOwnFailureAndFewOfTheOthers(t *testing.T) {
	t.Parallel()
	var words []string
	for i := range 30 {
		words = append(words, fmt.Sprint("w", i))
	}
	kit := wordProject(t, "", wordWorker, words...)
	kit.Call("team_delegate", batchOf(put("w29", "in a.words")))
	kit.Contains(kit.Asked("cheap")[0].Prompt(), "has_w29", "not shown: 25")
	for _, request := range kit.Provider.Requests() {
		if strings.Contains(request.Prompt(), "has_w7") {
			t.Errorf("want another task's failure left out, got:\n%s", request.Prompt())
		}
	}
}

func TestATaskToMendTestsThatPassIsJudgedLikeAnyOther(t *testing.T) {
	t.Parallel()
	kit := wordProject(t, "", func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "done"} })
	expectTasks(kit, toTheEnd(kit, batchOf(api.Task{Task: api.MendFailingTests})), "1:null", false)
}
