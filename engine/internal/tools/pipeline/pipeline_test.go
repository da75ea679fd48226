package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

type lines = reviewtest.Lines

const (
	pass, fail, down, cut = testkit.Passes, testkit.Fails, reviewtest.Down, reviewtest.CutOff

	draft   = "  - {id: draft, model: cheap}\n"
	gate    = "  - {id: review, model: strong, gate: {maxRounds: 2}}\n"
	plan    = "  - {id: plan, model: other}\n"
	rivals  = "  - {id: draft, models: [cheap, other]}\n  - {id: judge, model: strong}\n"
	routing = "  - {id: route, model: other, choices: [{model: cheap, when: easy}, {model: strong, when: hard}]}\n" + draft
)

func newKit(t *testing.T, layers string, script lines) *testkit.Kit {
	return testkit.New(t, testkit.Models+"layers:\n"+layers, reviewtest.InTurn(script))
}

func start(k *testkit.Kit) api.PipelineResult {
	return testkit.Result[api.PipelineResult](k, "tri_run", testkit.Args{"task": "the task"})
}

func resume(k *testkit.Kit, stopped api.PipelineResult) api.PipelineResult {
	return testkit.Result[api.PipelineResult](k, "tri_job", testkit.Args{"action": "resume", "runId": stopped.RunID})
}

func expect(k *testkit.Kit, r api.PipelineResult, want string) {
	k.Helper()
	got := fmt.Sprintf("%s %s %q rounds=%d calls=%d", r.Status, r.Verdict, r.Product, r.Rounds, len(k.Provider.Requests()))
	if got != want {
		k.Errorf("got  %s\nwant %s\n%+v %v %+v", got, want, r.Error, r.Warnings, r.Steps)
	}
}

func scored(score int) string {
	return fmt.Sprintf(`{"pass":false,"score":%d,"issues":["wrong"]}`, score)
}

func TestOutcomes(t *testing.T) {
	minor := `{"pass":false,"issues":[{"text":"nit","severity":"minor"}]}`
	for name, c := range map[string]struct {
		layers string
		script lines
		want   string
	}{
		"no check":                  {draft, lines{"cheap": {"a"}}, `done unreviewed "a" rounds=0 calls=1`},
		"a rework":                  {plan + draft + gate, lines{"other": {"p"}, "cheap": {"a", "b"}, "strong": {fail, pass}}, `done pass "b" rounds=1 calls=5`},
		"rounds run out":            {draft + gate + "  - {id: late, model: other}\n", lines{"cheap": {"a", "b", "c"}, "strong": {scored(5), scored(5), scored(1)}}, `done fail "b" rounds=2 calls=6`},
		"minor issues only":         {draft + gate, lines{"cheap": {"a"}, "strong": {minor}}, `done fail "a" rounds=0 calls=2`},
		"a repaired verdict":        {draft + gate, lines{"cheap": {"a"}, "strong": {"def add(): pass", pass}}, `done pass "a" rounds=0 calls=3`},
		"an inconclusive gate":      {draft + gate + "  - {id: late, model: other}\n", lines{"cheap": {"a"}, "strong": {`{"add":{"pass":false}}`}}, `done inconclusive "a" rounds=0 calls=3`},
		"a cut-off verdict":         {draft + gate, lines{"cheap": {"a"}, "strong": {cut}}, `done inconclusive "a" rounds=0 calls=3`},
		"an empty draft":            {draft + gate, lines{"cheap": {""}}, `done inconclusive "" rounds=0 calls=1`},
		"an empty rework":           {draft + gate, lines{"cheap": {"a", " "}, "strong": {fail}}, `done fail "a" rounds=1 calls=3`},
		"a draft given more room":   {draft + gate, lines{"cheap": {cut, "a"}, "strong": {pass}}, `done pass "a" rounds=0 calls=3`},
		"a draft still cut off":     {draft + gate, lines{"cheap": {cut}}, `done inconclusive "{\"pass\": true}" rounds=0 calls=2`},
		"written after the check":   {draft + gate + "  - {id: custom, model: other}\n", lines{"cheap": {"a"}, "strong": {pass}, "other": {"b"}}, `done unreviewed "b" rounds=0 calls=3`},
		"the worst check counts":    {draft + "  - {id: judge, model: other}\n" + gate, lines{"cheap": {"a"}, "other": {fail}, "strong": {pass}}, `done fail "a" rounds=0 calls=3`},
		"gates count on their own":  {draft + "  - {id: judge, model: other, gate: {maxRounds: 1}}\n" + gate, lines{"cheap": {"a", "b", "c"}, "other": {scored(1), pass, scored(2)}, "strong": {fail}}, `done fail "c" rounds=2 calls=7`},
		"a gate on the plan":        {plan + gate + draft, lines{"other": {"p", "q"}, "strong": {fail, pass}, "cheap": {"a"}}, `done unreviewed "a" rounds=1 calls=5`},
		"a panel at a gate":         {draft + "  - {id: review, models: [strong, other], gate: {}}\n", lines{"cheap": {"a", "b"}, "strong": {fail, pass}, "other": {fail, pass}}, `done pass "b" rounds=1 calls=6`},
		"a route":                   {routing, lines{"other": {`{"choice":"strong"}`}, "strong": {"s"}}, `done unreviewed "s" rounds=0 calls=2`},
		"an unusable route":         {routing, lines{"other": {`{"choice":"nobody"}`}, "cheap": {"a"}}, `done unreviewed "a" rounds=0 calls=2`},
		"a route without choices":   {"  - {id: route, model: other}\n", lines{"other": {"r"}}, `done unreviewed "r" rounds=0 calls=1`},
		"one rival is down":         {rivals, lines{"cheap": {down}, "other": {"b"}, "strong": {pass}}, `done pass "b" rounds=0 calls=3`},
		"rivals with none to judge": {"  - {id: draft, models: [cheap, other]}\n", lines{"cheap": {"a"}}, `done unreviewed "a" rounds=0 calls=1`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := newKit(t, c.layers, c.script)
			expect(k, start(k), c.want)
		})
	}
}

func TestTemplatesAndRework(t *testing.T) {
	k := newKit(t, plan+`  - {id: draft, model: cheap, system: OWN, template: "{{task}}/{{plan}}", params: {maxTokens: 77}}
  - {id: review, model: strong, template: "Look: {{draft}}", gate: {}}
`, lines{"other": {"{{task}}"}, "cheap": {"first draft", "second"}, "strong": {fail, pass}})
	result := start(k)
	asked := k.Asked("cheap")
	if asked[0].System != "OWN" || asked[0].Last() != "the task/{{task}}" || asked[0].MaxTokens != 77 {
		t.Errorf("got %s", asked[0].Body)
	}
	k.Contains(asked[1].Last(), "first draft", "it is wrong")
	k.Contains(k.Asked("strong")[1].Last(), "Look: second", `"pass"`)
	var steps []string
	var usage adapters.Usage
	for _, step := range result.Steps {
		steps, usage = append(steps, fmt.Sprint(step.Layer, step.Round, step.Status)), usage.Plus(step.Usage)
	}
	if got := strings.Join(steps, " "); got != "plan0done draft0done review0fail draft1done review1pass" || usage != result.Usage {
		t.Errorf("got %s, using %v of %v", got, usage, result.Usage)
	}
}

func TestIssuesReachLaterLayers(t *testing.T) {
	k := newKit(t, draft+`  - {id: review, model: strong}
  - {id: custom, model: other, template: "{{output}}: {{issuesBlock}}"}
`, lines{"cheap": {"a"}, "strong": {fail}, "other": {"b"}})
	expect(k, start(k), `done unreviewed "b" rounds=0 calls=3`)
	k.Contains(k.Asked("other")[0].Last(), "a: - [major] it is wrong")
}

func TestAPartlySeenDraftIsNoPass(t *testing.T) {
	k := testkit.New(t, testkit.Models+"layers:\n"+draft+gate, func(r scripted.Request) scripted.Reply {
		if r.Model == "cheap" {
			return scripted.Reply{Text: strings.Repeat("a b ", 5000)}
		}
		return scripted.Reply{Text: pass, Usage: &adapters.Usage{Input: 2048, Output: 9}}
	})
	result := start(k)
	k.Contains(fmt.Sprint(result.Verdict, result.Warnings), "inconclusive", "only a part")
}

func TestResumeRepeatsNothing(t *testing.T) {
	k := newKit(t, plan+draft+gate, lines{"other": {"p"}, "cheap": {"a", "b"}, "strong": {fail, down, pass}})
	stopped := testkit.Result[api.PipelineResult](k, "tri_run", testkit.Args{"task": "t", "outputFile": "out.txt"})
	expect(k, stopped, `error inconclusive "b" rounds=1 calls=5`)
	if _, err := os.Stat(filepath.Join(k.Workspace, "out.txt")); err == nil {
		t.Error("an unfinished run wrote its outputFile")
	}
	k.Configure(testkit.Models + "layers:\n" + draft)
	k.Restart()
	expect(k, resume(k, stopped), `done pass "b" rounds=1 calls=6`)
	k.Contains(k.Read("out.txt"), "b")
}

func TestARivalStaysOutOnResume(t *testing.T) {
	k := newKit(t, rivals, lines{"cheap": {down, "late"}, "other": {"b"}, "strong": {down, pass}})
	expect(k, resume(k, start(k)), `done pass "b" rounds=0 calls=4`)
}

func TestBestOfN(t *testing.T) {
	for name, c := range map[string]struct {
		biased bool
		want   string
	}{"a fair judge": {false, `done pass "GOOD" rounds=0 calls=5`}, "a judge who likes the first": {true, `done pass "GOOD" rounds=0 calls=6`}} {
		t.Run(name, func(t *testing.T) {
			k := testkit.New(t, testkit.Models+"layers:\n"+rivals, func(r scripted.Request) scripted.Reply {
				good, poor := strings.Index(r.Last(), "GOOD"), strings.Index(r.Last(), "POOR")
				switch {
				case r.Model != "strong":
					return scripted.Reply{Text: map[string]string{"cheap": "POOR", "other": "GOOD"}[r.Model]}
				case strings.Contains(r.Prompt(), "cheap") || strings.Contains(r.Prompt(), `"other"`):
					t.Error("the judge saw a model's name")
				case good < 0:
					return scripted.Reply{Text: fail}
				case poor < 0:
					return scripted.Reply{Text: pass}
				case good < poor || c.biased:
					return scripted.Reply{Text: `{"choice":"A"}`}
				}
				return scripted.Reply{Text: `{"choice":"B"}`}
			})
			result := start(k)
			expect(k, result, c.want)
			k.Contains(result.Steps[2].Choice+result.Steps[len(result.Steps)-1].Choice, "other")
		})
	}
}

func TestARouteShowsItsChoice(t *testing.T) {
	k := newKit(t, routing, lines{"other": {`{"choice":"strong","reason":"it is hard"}`}, "strong": {"s"}})
	steps := start(k).Steps
	k.Contains(steps[0].Choice+"/"+steps[0].Reason+"/"+steps[1].Model, "strong/it is hard/strong")
}

func TestFilesAndOutputFile(t *testing.T) {
	k := newKit(t, draft+gate, lines{"cheap": {"```py\nx = 1\n```"}, "strong": {pass}})
	k.Write("说 明.txt", "\uFEFFone\r\ntwo")
	result := testkit.Result[api.PipelineResult](k, "tri_run", testkit.Args{"task": "t", "files": "说 明.txt", "outputFile": "new/x.py"})
	if result.ProductFile != filepath.Join(k.Workspace, "new", "x.py") || k.Read("new/x.py") != "x = 1\n" {
		t.Errorf("got %+v", result)
	}
	k.Contains(k.Asked("strong")[0].Last(), "说 明.txt", "\none\ntwo", "<work>\nx = 1\n</work>")
}

func TestAnOutputFileMadeMeanwhileIsKept(t *testing.T) {
	var k *testkit.Kit
	ready := make(chan struct{})
	k = testkit.New(t, testkit.Models+"layers:\n"+draft, func(scripted.Request) scripted.Reply {
		<-ready
		k.Write("out.txt", "mine")
		return scripted.Reply{Text: "a"}
	})
	close(ready)
	result := testkit.Result[api.PipelineResult](k, "tri_run", testkit.Args{"task": "t", "outputFile": "out.txt"})
	expect(k, result, `error inconclusive "a" rounds=0 calls=1`)
	if kept, _ := os.ReadFile(result.ProductFile); k.Read("out.txt") != "mine" || string(kept) != "a" {
		t.Errorf("got %+v", result)
	}
}

func TestRefusals(t *testing.T) {
	k := newKit(t, draft+gate+"  - {id: off, model: cheap, enabled: false}\n", nil)
	for _, name := range []string{"a", "b", "c"} {
		k.Write(name, strings.Repeat("x", 6<<20))
	}
	k.Write(".env", "KEY=1")
	for want, args := range map[string]testkit.Args{
		"unknown layer":    {"layers": "nope"},
		"switched off":     {"layers": "off"},
		"nothing to check": {"layers": []string{"review", "draft"}},
		"named twice":      {"layers": []string{"draft", "Draft"}},
		"outputFile":       {"outputFile": "a"},
		"missing.txt":      {"files": "missing.txt"},
		".env":             {"files": ".env"},
		"16 MiB":           {"files": []string{"a", "b", "c"}},
	} {
		args["task"] = "t"
		k.Refused("tri_run", args, want)
	}
}

func TestAPlanDoesNotPassForADraftThatIsSwitchedOff(t *testing.T) {
	k := newKit(t, plan+"  - {id: draft, model: cheap, enabled: false}\n  - {id: review, model: strong}\n", lines{"other": {"a plan"}, "strong": {pass}})
	k.Refused("tri_run", testkit.Args{"task": "t"}, "switched off")
	k.Write("src/a.go", "package a\n")
	if result := testkit.Result[api.PipelineResult](k, "tri_run", testkit.Args{"task": "t", "layers": []string{"plan", "review"}, "files": "src"}); result.Verdict != "pass" {
		t.Errorf("a plan that was asked for by name: got %+v", result)
	}
	k.Contains(k.Asked("other")[0].Prompt(), "package a")
}
