package engine_test

import (
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// The draft holds about 0.017 and the review about 0.13, at the default output cap.
const belowTheReview = "0.05"

func TestCostIsExact(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, func(request scripted.Request) scripted.Reply {
		reply := drafter(request)
		reply.Usage = &adapters.Usage{Input: 100, Output: 10}
		return reply
	})
	result := testkit.Result[api.PipelineResult](kit, "tri_run", task)
	if *result.Cost.Amount != "0.00057" || *result.Steps[0].Cost.Amount != "0.00012" || result.Usage.Input != 200 {
		t.Errorf("got %+v", result)
	}
}

func TestEachCapPausesARunUntilItIsRaisedInTheFile(t *testing.T) {
	t.Parallel()
	for setting, low := range map[string]string{"runBudget": belowTheReview, "dailyBudget": belowTheReview, "sessionBudget": belowTheReview, "runTokens": "9500"} {
		kit := testkit.New(t, twoLayers+"settings: {"+setting+": "+low+"}", func(request scripted.Request) scripted.Reply {
			reply := drafter(request)
			reply.Usage = &adapters.Usage{Input: 500, Output: 2000}
			return reply
		})
		reply := kit.Call("tri_run", task)
		paused := testkit.Decode[api.PipelineResult](kit, reply)
		if paused.Status != "paused" || paused.Product != "a line" || reply.IsError || reply.Exit != engine.ExitUnsettled || len(kit.Asked("strong")) != 0 {
			t.Fatalf("%s: got %s", setting, reply.Text)
		}
		kit.Contains(paused.Error.Message, "settings."+setting, "config.yaml")
		kit.Configure(twoLayers)
		kit.Contains(kit.Call(paused.Next.Tool, paused.Next.Arguments).Text, "verdict pass")
		if len(kit.Asked("cheap")) != 1 {
			t.Errorf("%s: the draft was paid for twice", setting)
		}
	}
}

func TestARunsOwnBudgetIsReplacedAtResumeAndNeverPassesRunBudget(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	kit.Refused("tri_run", testkit.Args{"task": "x", "budget": 3}, "runBudget")
	paused := testkit.Result[api.RunInfo](kit, "tri_run", testkit.Args{"task": "x", "budget": 0.05})
	kit.Contains(kit.Call("tri_job", paused.Next.Arguments).Text, "paused", "higher `budget`")
	kit.Refused("tri_job", api.JobArgs{Action: "resume", RunID: paused.RunID, Budget: new(3.0)}, "runBudget")
	kit.Contains(kit.Call("tri_job", api.JobArgs{Action: "resume", RunID: paused.RunID, Budget: new(1.0)}).Text, "verdict pass")
}

func TestTheReserveIsForReviewersAlone(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers+"settings: {runBudget: 0.2, finalReviewReserve: 0.195}", drafter)
	kit.Contains(kit.Call("tri_run", task).Text, "paused", "finalReviewReserve")
	kit.Contains(kit.Call("tri_review", testkit.Args{"content": "x"}).Text, "verdict pass")
}

func TestAnUnknownPriceIsNeverZero(t *testing.T) {
	t.Parallel()
	unpriced := strings.Replace(twoLayers, ", inputPrice: 1, outputPrice: 2", "", 1)
	kit := testkit.New(t, unpriced, drafter)
	result := testkit.Result[api.RunInfo](kit, "tri_run", testkit.Args{"task": "x", "layers": "draft"})
	if result.Cost.Amount != nil || result.Cost.UnknownCalls != 1 {
		t.Errorf("got %+v", result.Cost)
	}
	kit.Contains(strings.Join(result.Warnings, ""), "money caps do not cover")
	kit.Refused("tri_run", testkit.Args{"task": "x", "budget": 1}, `"cheap"`, "unknown")
	kit.Configure(unpriced + "settings: {sessionBudget: 5}")
	kit.Refused("tri_run", task, `"cheap"`, "sessionBudget")
}

func TestExtraBodyCannotHideFromTheHold(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, strings.Replace(twoLayers, "outputPrice: 2}", "outputPrice: 2, extraBody: {max_tokens: 1500000}}", 1), drafter)
	kit.Contains(kit.Call("tri_run", task).Text, "paused")
	if len(kit.Provider.Requests()) != 0 {
		t.Error("a request that could cost more than the cap was sent")
	}
}

func TestRunTimeoutPausesTheRun(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers+"settings: {runTimeoutMs: 50}", func(scripted.Request) scripted.Reply { return scripted.Reply{Delay: time.Hour} })
	kit.Contains(kit.Call("tri_run", task).Text, "paused", "runTimeoutMs")
}
