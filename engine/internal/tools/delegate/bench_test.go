package delegate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/testkit"
)

// BenchmarkProof has a worker of one second mend a command of 300 ms. Without proof that takes the
// worker's time and two runs of the command, which "x-unproven" compares it with.
func BenchmarkProof(b *testing.B) {
	const thinking, command = 500 * time.Millisecond, "sleep 0.3; " + checksFix
	worker := writes("right\n")
	kit := project(b, team, func(request scripted.Request) scripted.Reply {
		reply := worker(request)
		reply.Delay = thinking
		return reply
	})
	var took, unproven time.Duration
	for b.Loop() {
		kit.Write("a.txt", "broken\n")
		began := time.Now()
		result := delegate(kit, testkit.Args{"commands": command})
		took += time.Since(began)
		unproven += 2*thinking + 2*time.Duration(result.Checks[0].Ms)*time.Millisecond
		expect(kit, result, "true", "right\n")
		b.ReportMetric(float64(commandRuns(kit, result)), "command-runs")
	}
	b.ReportMetric(float64(took)/float64(unproven), "x-unproven")
}

// BenchmarkResultSize measures what a host reads of a one-file fix beside its diff, and of an apply through next.
func BenchmarkResultSize(b *testing.B) {
	for b.Loop() {
		kit, with := suite(b, team, writes("word=right\n"))
		reply := kit.Call("team_delegate", call(with))
		b.ReportMetric(float64(len(reply.Text)-len(render.JSON(testkit.Decode[api.DelegateResult](kit, reply).Changes.Diff))), "B-beside-diff")

		kit, with = renaming(b)
		with["apply"] = "never"
		next := delegate(kit, with).Next
		b.ReportMetric(float64(len(kit.Call(next.Tool, next.Arguments).Text)), "B-apply")
	}
}

// BenchmarkRetryPrefix measures how much of a retry's first request was in the request before it.
func BenchmarkRetryPrefix(b *testing.B) {
	for b.Loop() {
		kit := project(b, team, writes("wrong\n", "right\n"))
		expect(kit, delegate(kit, nil), "true", "right\n")
		before, retry := kit.Asked("cheap")[1], kit.Asked("cheap")[2]
		if !strings.HasPrefix(retry.Prompt(), before.Prompt()) {
			b.Fatal("the retry began afresh")
		}
		b.ReportMetric(100*float64(len(before.Body))/float64(len(retry.Body)), "%-prefix")
	}
}

// renaming is a project of 40 files that use a function, and a worker that renames it.
func renaming(tb testing.TB) (*testkit.Kit, testkit.Args) {
	kit := project(tb, team, inTurn(
		testkit.Use("grep", testkit.Args{"pattern": "oldName"}),
		testkit.Use("replace", testkit.Args{"old": "oldName", "new": "aMuchLongerName", "glob": "**/*.go"}),
		check))
	kit.Write("go.mod", "module example\n")
	kit.Write("lib/lib.go", "package lib\n\nfunc oldName() {}\n")
	for i := range 39 {
		kit.Write(fmt.Sprintf("lib/caller%d.go", i), fmt.Sprintf("package lib\n\nvar (\n\ta%d = oldName // first\n\tb%[1]d = 1       // second\n)\n", i))
	}
	return kit, testkit.Args{"files": "lib", "fixCommands": "gofmt -w .", "commands": []string{"! grep -r oldName lib", `test -z "$(gofmt -l .)"`}}
}

// BenchmarkRename counts the worker's turns.
func BenchmarkRename(b *testing.B) {
	for b.Loop() {
		kit, with := renaming(b)
		result := delegate(kit, with)
		if expect(kit, result, "true", "broken\n"); result.Changes.Stat.Files != 40 || !result.Changes.Applied {
			b.Fatalf("got %+v", result.Changes.Stat)
		}
		b.ReportMetric(float64(len(kit.Asked("cheap"))), "turns")
	}
}

// BenchmarkSuiteRuns times a fix with its own test and independent tests, on instant models, against one run of a 10 s suite.
// The second delegation finds the baseline known.
func BenchmarkSuiteRuns(b *testing.B) {
	const pytest = "python3 -m pytest -q -p no:cacheprovider"
	test := func(name, assertion string) string {
		return "from calc import add\n\n\ndef " + name + "():\n    assert " + assertion + "\n"
	}
	testkit.NeedSandbox(b)
	kit := testkit.New(b, team, func(request scripted.Request) (reply scripted.Reply) {
		switch {
		case testkit.Verifying(request):
			return scripted.Reply{Text: testkit.Passes}
		case !testkit.FirstTurn(request):
			return scripted.Reply{Text: "done"}
		case testkit.Authoring(request):
			return testkit.Use("write_test", testkit.Args{"path": "test_independent.py", "content": test("test_small", "add(2, 3) == 5")})
		}
		for path, text := range map[string]string{"calc.py": "def add(a, b):\n    return a + b\n", "test_own.py": test("test_own", "add(1, 1) == 2")} {
			reply.ToolCalls = append(reply.ToolCalls, testkit.Use("write", testkit.Args{"path": path, "content": text}).ToolCalls...)
		}
		return reply
	})
	kit.Write("a.txt", "broken\n")
	kit.Write("test_calc.py", test("test_add", "add(1204, 3310) == 4514"))
	kit.Write("test_slow.py", "import time, pytest\n\n\n@pytest.mark.parametrize('n', range(20))\ndef test_slow(n):\n    time.sleep(0.49)\n")
	for b.Loop() {
		kit.Write("calc.py", "def add(a, b):\n    return a - b\n")
		for _, metric := range []string{"suite-runs", "suite-runs-known"} {
			began := time.Now()
			result := delegate(kit, testkit.Args{"commands": pytest, "files": "*.py", "apply": "never"})
			if expect(kit, result, "true", "broken\n"); result.Proof.Independent.Proving != 1 {
				b.Fatalf("want a proving independent test, got %+v", result.Proof)
			}
			b.ReportMetric(float64(time.Since(began).Milliseconds())/float64(result.Checks[0].Ms), metric)
		}
	}
}
