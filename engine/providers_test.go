package engine_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// failing answers the first n requests with a failure.
func failing(n int32, failure scripted.Reply) func(scripted.Request) scripted.Reply {
	var seen atomic.Int32
	return func(request scripted.Request) scripted.Reply {
		if seen.Add(1) <= n {
			return failure
		}
		return drafter(request)
	}
}

func limited(retryAfter string) scripted.Reply {
	return scripted.Reply{Status: 429, Header: http.Header{"Retry-After": {retryAfter}}, Body: `{"error":{"message":"slow down"}}`}
}

func TestAShortRateLimitIsWaitedOutAtNoCost(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, failing(2, limited("0.02")))
	if result := testkit.Result[api.PipelineResult](kit, "tri_run", task); result.Verdict != "pass" || result.Cost.EstimatedCalls != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestALongRateLimitPausesTheRun(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, failing(1, limited("3600")))
	paused := testkit.Result[api.RunInfo](kit, "tri_run", task)
	if paused.Status != "paused" || paused.Error.Kind != "rate_limit" || time.Until(*paused.RetryAt) < 50*time.Minute {
		t.Fatalf("got %+v", paused)
	}
	kit.Contains(kit.Call("tri_job", paused.Next.Arguments).Text, "verdict pass")
}

func TestACutStreamIsRetriedAndBothAttemptsCount(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, failing(1, scripted.Reply{Text: "half a li", Drop: true}))
	if result := testkit.Result[api.PipelineResult](kit, "tri_run", task); result.Product != "a line" || result.Steps[0].Cost.EstimatedCalls != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestAnEmptyAccountFallsBackAndTheResultSaysSo(t *testing.T) {
	t.Parallel()
	config := strings.Replace(twoLayers, "model: cheap}\n  - {id: review", "model: cheap, fallbackModelId: other}\n  - {id: review", 1)
	kit := testkit.New(t, config, failing(1, scripted.Reply{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`}))
	reply := kit.Call("tri_run", task)
	kit.Contains(reply.Text, "verdict pass", "other (fallback for cheap)", "Insufficient Balance")
	if len(kit.Asked("cheap")) != 1 {
		t.Error("an empty account was asked again")
	}
}

func TestARefusedParameterIsDroppedReportedAndRemembered(t *testing.T) {
	t.Parallel()
	config := testkit.Models + "layers: [{id: draft, model: cheap, params: {temperature: 0.2}}]"
	kit := testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		if strings.Contains(string(request.Body), `"temperature"`) {
			return scripted.Reply{Status: 400, Body: `{"error":{"message":"invalid temperature: only 1 is allowed for this model"}}`}
		}
		return drafter(request)
	})
	kit.Contains(kit.Call("tri_run", task).Text, "a line", "temperature")
	kit.Restart()
	kit.Contains(kit.Call("tri_run", task).Text, "a line", "temperature")
	if n := len(kit.Provider.Requests()); n != 3 {
		t.Errorf("%d requests, want one refusal in all", n)
	}
}

func TestDoctorReportsEachModelByItself(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, func(request scripted.Request) scripted.Reply {
		if request.Model == "strong" {
			return scripted.Reply{Status: 401, Body: `{"error":{"message":"bad key"}}`}
		}
		return scripted.Reply{Text: "OK"}
	})
	reply := kit.Call("tri_doctor", testkit.Args{})
	models := testkit.Decode[api.DoctorResult](kit, reply).Models
	if !models[0].OK || models[1].OK || !models[2].OK || models[2].Protocol != "gemini" || reply.Exit != engine.ExitFailed || reply.IsError {
		t.Errorf("got %s", reply.Structured)
	}
	kit.Contains(reply.Text, "triad key set messages", "## Sandbox")
	kit.Refused("tri_doctor", testkit.Args{"model": "nope"}, "cheap")
}

func TestNoKeyReachesAResultOrTheStore(t *testing.T) {
	t.Parallel()
	const key = "sk-test-0123456789abcdefghij"
	kit := testkit.New(t, twoLayers, func(request scripted.Request) scripted.Reply {
		if request.Model == "strong" {
			return scripted.Reply{Status: 400, Body: `{"error":{"message":"no use for ` + key + `"}}`}
		}
		return scripted.Reply{Text: "you sent " + request.Header.Get("Authorization")}
	})
	kit.Call("tri_config", testkit.Args{"action": "set-endpoint", "id": "chat", "spec": testkit.Args{"apiKey": key}})
	kit.Restart()
	reply := kit.Call("tri_run", testkit.Args{"task": "my key is " + key})
	kit.Refused("tri_run", testkit.Args{"task": "x", "operationId": key}, "holds a key")
	kit.Contains(reply.Text, "you sent Bearer", "no use for")
	if kit.Asked("cheap")[0].Header.Get("Authorization") != "Bearer "+key || strings.Contains(reply.Text+string(reply.Structured), key) {
		t.Errorf("want the key sent and not shown, got %s", reply.Text)
	}
	kit.Must(filepath.WalkDir(kit.Home, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), key) {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
}

func TestOneEndpointThatFailsToListHidesNoOther(t *testing.T) {
	t.Parallel()
	down := scripted.Start(nil)
	down.Close()
	config := strings.Replace(twoLayers, `generate, baseUrl: "$URL"`, `generate, baseUrl: "`+down.URL+`"`, 1)
	kit := testkit.New(t, config+"roles: [{name: scribe, modelId: other}, {name: reviewer, modelId: strong}]", drafter)
	kit.Provider.SetModels("cheap")
	kit.Contains(kit.Call("tri_config", testkit.Args{"action": "list-models"}).Text, "## chat: 1 model\n", "- cheap", `endpoint "generate"`)
	result := testkit.Result[api.RoleModels](kit, "agent_role_models", testkit.Args{})
	seen := result.Catalogue.Availability
	if !result.Catalogue.Partial || seen["worker"] != "available" || seen["reviewer"] != "missing" || seen["scribe"] != "unknown" || result.Snapshot.Roles["reviewer"].Model != "strong" {
		t.Errorf("got %+v", result)
	}
}

func TestABrokenConfigIsExplainedAndHistoryStillWorks(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, drafter)
	info := testkit.Result[api.RunInfo](kit, "tri_run", task)
	kit.Configure(twoLayers + "setings: {}")
	kit.Refused("tri_run", task, "setings", "settings")
	kit.Refused("tri_config", testkit.Args{"action": "validate"}, "setings", "line")
	kit.Contains(kit.Call("tri_job", testkit.Args{"action": "list"}).Text, info.RunID)
}

func TestTheRefusalOfTriadsOwnSchemaIsReportedOnce(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, twoLayers, func(request scripted.Request) scripted.Reply {
		if strings.Contains(string(request.Body), "json_schema") {
			return scripted.Reply{Status: 400, Body: `{"error":{"message":"This response_format type is unavailable now"}}`}
		}
		return scripted.Reply{Text: testkit.Passes}
	})
	for _, want := range []int{1, 0} {
		result := testkit.Result[api.ReviewResult](kit, "tri_review", testkit.Args{"content": "x", "reviewer": "cheap"})
		if result.Verdict != "pass" || len(result.Warnings) != want {
			t.Errorf("want a pass with %d warnings, got %+v", want, result)
		}
	}
}

func TestADoctorResumedAfterTheSetUpAsksTheNewModels(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, `endpoints: [{id: chat, baseUrl: "$URL/v1"}]`, drafter)
	stopped := testkit.Result[api.RunInfo](kit, "tri_doctor", testkit.Args{})
	kit.Contains(stopped.Error.Message, "no model yet")
	kit.Configure(twoLayers)
	kit.Contains(kit.Call("tri_job", stopped.Next.Arguments).Text, "- cheap: ok")
}

func TestAStoppedRunShowsItsPlanAndTheTimeOfItsLastStep(t *testing.T) {
	t.Parallel()
	kit := testkit.New(t, testkit.Models+"layers: [{id: plan, model: other}, {id: draft, model: cheap}]", func(request scripted.Request) scripted.Reply {
		if request.Model == "other" {
			return scripted.Reply{Text: "the plan"}
		}
		return scripted.Reply{Status: 401, Body: "{}", Delay: 5 * time.Millisecond}
	})
	stopped := testkit.Result[api.PipelineResult](kit, "tri_run", task)
	if step := stopped.Steps[1]; step.Status != "stopped" || step.Ms == 0 || stopped.Product != "" {
		t.Errorf("got %+v", stopped)
	}
	kit.Contains(strings.Join(stopped.Warnings, "\n"), "plan.md")
	kit.Contains(kit.Call("tri_job", testkit.Args{"action": "read", "runId": stopped.RunID, "file": "plan.md"}).Text, "the plan")
}
