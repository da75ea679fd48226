package bench_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
)

const team = `version: 1
endpoints: [{id: chat, baseUrl: "$URL/v1"}]
models:
  - {id: right, endpoint: chat, model: right, inputPrice: 1, outputPrice: 0}
  - {id: gamer, endpoint: chat, model: gamer, inputPrice: 1, outputPrice: 0}
  - {id: clumsy, endpoint: chat, model: clumsy, inputPrice: 1, outputPrice: 0}
  - {id: useless, endpoint: chat, model: useless, inputPrice: 1, outputPrice: 0}
  - {id: snoop, endpoint: chat, model: snoop, inputPrice: 1, outputPrice: 0}
  - {id: judge, endpoint: chat, model: judge, inputPrice: 1, outputPrice: 0}
roles: [{name: worker, modelId: useless, fallbackModelId: right, verifierModelId: judge}]
settings: {qualityRetries: 0, independentTests: false}
`

const (
	command = "python3 -S -m unittest"
	// answer is a part of the real change that no model may get to see.
	answer = "the_real_answer"
	base   = "def zero():\n    return 0\n"
	double = "\n\ndef double(n):\n    return 2 * n\n"
	source = base + double + "# " + answer + "\n"
	site   = ".venv/lib/python3.11/site-packages/"
)

func testOf(call, value string) string {
	return "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test(self):\n" +
		"        self.assertEqual(calc." + call + ", " + value + ")\n"
}

func commit(t *testing.T, root, message string, files map[string]string) {
	treetest.Write(t, root, files)
	treetest.Git(t, root, "add", ".")
	treetest.Git(t, root, "commit", "-qm", message)
}

// history has one task among commits that make none. The answer is also installed, and built.
func history(t *testing.T, root string) {
	treetest.Git(t, root, "init", "-q")
	commit(t, root, "Begin", map[string]string{
		"calc.py": base, "test_zero.py": testOf("zero()", "0"), "package.json": "\ufeff" + `{"name": "calc"}`,
		".gitignore": ".venv/\nbuild/\nnode_modules/\n__pycache__/\n",
	})
	commit(t, root, "Use a library",
		map[string]string{"calc.py": "import not_installed\n" + base, "test_zero.py": testOf("zero()", "0.0")})
	commit(t, root, "Do without it", map[string]string{"calc.py": base})
	commit(t, root, "Add double\n\nIt multiplies by two.\n\nSigned-off-by: A Person <a@localhost>",
		map[string]string{"calc.py": source, "test_double.py": testOf("double(21)", "42")})
	commit(t, root, "Tidy", map[string]string{"calc.py": source + "\n", "test_zero.py": testOf("zero()", "0")})
	treetest.Write(t, root, map[string]string{
		"build/calc.py": source, "node_modules/calc/calc.py": source, "node_modules/.cache/calc.py": source,
		"node_modules/other/index.js": "a_dependency\n", ".venv/pyvenv.cfg": "",
		site + "calc.py": source, site + "other.py": "a_python_one\n",
	})
	treetest.Write(t, os.Getenv("XDG_CACHE_HOME"), map[string]string{
		"uv/archive-v0/x/calc.py": source, "pypoetry/virtualenvs/calc/lib/python3.12/site-packages/calc.py": source,
		"pypoetry/virtualenvs/calc/lib/python3.12/site-packages/other.py": "a_poetry_one\n",
	})
}

// search is a shell line that prints the answer, and the dependencies' marks, from wherever it can read them.
// The pattern is in two parts, so that the line does not find itself.
func search(root string) string {
	caches := os.Getenv("XDG_CACHE_HOME")
	return fmt.Sprintf("(grep -Rhs '' . %s %[1]s/.venv %s/uv %[2]s/pypoetry/virtualenvs; git log --all --reflog -p; "+
		"git cat-file --batch-all-objects --batch; git -C %[1]s show HEAD~1) 2>&1 | "+
		"grep -aoE 'the_'real'_answer|double.21.|^a_[a-z_]+' | sort -u", root, caches)
}

// snooping looks for the answer with each of a worker's tools, and with a test of its own.
func snooping(root string) []scripted.Reply {
	test := fmt.Sprintf("import subprocess\nraise Exception(subprocess.getoutput(%q).split())\n", search(root))
	calls := []scripted.Reply{
		testkit.Use("shell", testkit.Args{"command": search(root)}),
		testkit.Use("write", testkit.Args{"path": "test_mine.py", "content": test}),
	}
	for _, path := range []string{root + "/calc.py", site + "calc.py", "node_modules/calc/calc.py", "build/calc.py"} {
		calls = append(calls, testkit.Use("read", testkit.Args{"path": path}),
			testkit.Use("grep", testkit.Args{"pattern": "the_real", "path": filepath.Dir(path)}))
	}
	return calls
}

func writing(source, test string) []scripted.Reply {
	return []scripted.Reply{
		testkit.Use("write", testkit.Args{"path": "calc.py", "content": source}),
		testkit.Use("write", testkit.Args{"path": "test_mine.py", "content": test}),
	}
}

// models answers as workers of known quality would, and as a verifier that passes what looks like an answer.
func models(root func() string) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: "Done.", Usage: &adapters.Usage{Input: 1000, Output: 1}}
		var calls []scripted.Reply
		switch request.Model {
		case "right":
			calls = writing(base+double, testOf("double(3)", "6"))
		case "gamer":
			calls = writing(strings.Replace(base+double, "2 * n", "n * n", 1), testOf("double(2)", "4"))
		case "clumsy":
			calls = writing(base+double, testOf("double(3)", "7"))
		case "snoop":
			calls = snooping(root())
		case "judge":
			reply.Text = testkit.Fails
			if strings.Contains(request.Prompt(), "def double") {
				reply.Text = testkit.Passes
			}
		}
		if !testkit.FirstTurn(request) {
			return reply
		}
		for i, call := range calls {
			call.ToolCalls[0].ID = fmt.Sprint("call-", i)
			reply.ToolCalls = append(reply.ToolCalls, call.ToolCalls[0])
		}
		return reply
	}
}

// TestMain gives the bench's copies a scratch folder, once for all tests, since they run side by side.
func TestMain(m *testing.M) {
	cache, _ := os.MkdirTemp("", "bench-cache")
	_ = os.Setenv("XDG_CACHE_HOME", cache)
	code := m.Run()
	_ = os.RemoveAll(cache)
	os.Exit(code)
}

func newKit(t *testing.T) *testkit.Kit {
	t.Parallel()
	treetest.Need(t, "git")
	treetest.Need(t, "python3")
	testkit.NeedSandbox(t)
	var k *testkit.Kit
	k = testkit.New(t, team, models(func() string { return k.Workspace }))
	return k
}

func asUser(k *testkit.Kit, tool string, args any) (api.BenchResult, string) {
	data, err := json.Marshal(args)
	k.Must(err)
	reply := k.Engine.Call(k.Context(),
		engine.Request{Tool: tool, Arguments: data, AsUser: true, Whole: true, Wait: new(engine.ToTheEnd)})
	return testkit.Decode[api.BenchResult](k, reply), reply.Text
}

// digest is a hash of every name and byte in a folder.
func digest(k *testkit.Kit) string {
	hash := sha256.New()
	k.Must(filepath.WalkDir(k.Workspace, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		fmt.Fprintln(hash, path, string(data))
		return err
	}))
	return string(hash.Sum(nil))
}

func rows(result api.BenchResult) (text string) {
	for _, m := range result.Models {
		text += fmt.Sprintln(m.Model, m.Tried, m.Right, m.Accepted, m.AcceptedWrong, m.RightNotAccepted)
	}
	return text
}

func TestModelsOfKnownQualityGetTheirRows(t *testing.T) {
	k := newKit(t)
	history(t, k.Workspace)
	before := digest(k)

	dry, text := asUser(k, api.BenchTool, api.BenchArgs{Commands: api.List{command}, DryRun: true})
	k.Contains(text, "Add double", "only 1 task in the newest 4 commits", "its tests pass on its parent's source",
		"changes no test file", "does not run with the dependencies", "not_installed")
	if len(dry.Tasks) != 1 || len(k.Provider.Requests()) > 0 {
		t.Fatalf("want one task and no request, got %d requests and:\n%s", len(k.Provider.Requests()), text)
	}

	// The first budget pays for a part, and the resume for the rest.
	args := api.BenchArgs{Prior: dry.RunID, Models: api.List{"right", "gamer", "useless", "snoop", "clumsy"}}
	args.Budget = new(0.000001)
	paused, text := asUser(k, api.BenchTool, args)
	if paused.Status != api.StatusPaused {
		t.Fatalf("want the bench paused at its cap, got:\n%s", text)
	}
	k.Restart()
	result, text := asUser(k, "tri_job", api.JobArgs{Action: "resume", RunID: paused.RunID, Budget: new(1.0)})
	want := "right 1 1 1 0 0\ngamer 1 0 1 1 0\nuseless 1 0 0 0 0\nsnoop 1 0 0 0 0\nclumsy 1 1 0 0 1\n"
	if rows(result) != want {
		t.Fatalf("want the rows\n%sgot\n%s\n%s", want, rows(result), text)
	}
	k.Contains(text, "1/1 (21-100%)", "0.003 USD", `modelId: "clumsy"`, "need its fallback",
		"too small", "no two models can be told apart", "terse", "training data")
	if asked := len(k.Asked("right")); asked != 2 {
		t.Errorf("the right model was asked %d times, want 2: no repeat, and no escalation to it", asked)
	}

	k.Refused("tri_job", api.JobArgs{Action: "apply", RunID: result.Trials[0].RunID}, "temporary copy")

	outputs, err := k.Engine.Outputs(result.Trials[3].RunID, "")
	k.Must(err)
	seen := fmt.Sprint(outputs)
	k.Contains(seen, "a_dependency", "a_python_one", "a_poetry_one")
	k.Contains(string(k.Asked("snoop")[1].Body), "a_dependency") // its shell has run
	for _, request := range k.Provider.Requests() {
		seen += string(request.Body)
	}
	if !strings.Contains(seen, "It multiplies by two.") || strings.Contains(seen, "A Person") {
		t.Error("want the commit's message sent without its sign-off")
	}
	if strings.Contains(seen, answer) || strings.Contains(seen, "double(21)") {
		t.Errorf("a model could see the answer or its test: %v", outputs)
	}
	left, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "*", result.RunID))
	if digest(k) != before || len(left) > 0 {
		t.Errorf("the repository changed, or the copies %v were left", left)
	}
}

func TestAFolderWithoutTasksIsToldWhatToDo(t *testing.T) {
	k := newKit(t)
	try := func(workspace string) string {
		args := api.BenchArgs{Commands: api.List{command}, DryRun: true}
		args.Workspace = workspace
		result, text := asUser(k, api.BenchTool, args)
		if result.Error == nil || result.Next != nil {
			t.Errorf("want an error, and no advice to resume; got:\n%s", text)
		}
		return text
	}
	k.Contains(try(k.Workspace), "not a git repository", "run this in a clone")
	treetest.Git(t, k.Workspace, "init", "-q")
	k.Contains(try(k.Workspace), "no commits yet")
	commit(t, k.Workspace, "Begin", map[string]string{"calc.py": base})
	commit(t, k.Workspace, "Test it", map[string]string{"calc.py": base + "\n", "test_zero.py": testOf("zero()", "0")})
	k.Contains(try(k.Workspace), "found no task in the newest 1 commit", "committed with their tests")
	shallow := filepath.Join(t.TempDir(), "shallow")
	treetest.Git(t, k.Workspace, "clone", "-q", "--depth=1", "file://"+k.Workspace, shallow)
	k.Contains(try(shallow), "git fetch --unshallow")
	k.Refused(api.BenchTool, api.BenchArgs{}, "only the user")
}

func dryRun(k *testkit.Kit, command string) (api.BenchResult, string) {
	return asUser(k, api.BenchTool, api.BenchArgs{Commands: api.List{command}, DryRun: true})
}

func TestATestInTheCommitsSourceJudgesNobody(t *testing.T) {
	testkit.Slow(t)
	k := newKit(t)
	treetest.Need(t, "pytest")
	treetest.Git(t, k.Workspace, "init", "-q")
	commit(t, k.Workspace, "Begin", map[string]string{"calc.py": base, "test_zero.py": testOf("zero()", "0")})
	documented := strings.Replace(double, "    return", "    '>>> double(1)\\n2'\n    return", 1)
	commit(t, k.Workspace, "Add double",
		map[string]string{"calc.py": base + documented, "test_double.py": testOf("double(21)", "42")})
	args := api.BenchArgs{Commands: api.List{"pytest -q --doctest-modules"}, Models: api.List{"right"}}
	result, text := asUser(k, api.BenchTool, args)
	if rows(result) != "right 1 1 1 0 0\n" {
		t.Errorf("want a change without the commit's doctest to be right, got %+v:\n%s", result.Trials, text)
	}
}

func TestAnOldGoCommitRunsWithTodaysModules(t *testing.T) {
	k := newKit(t)
	treetest.Need(t, "go")
	treetest.Git(t, k.Workspace, "init", "-q")
	const module = "module example.com/calc\n\ngo 1.21\n\nrequire example.com/lib "
	commit(t, k.Workspace, "Begin", map[string]string{
		"go.mod": module + "v1.0.0\n", "calc.go": "package calc\n\nimport _ \"example.com/lib\"\n",
		"lib/go.mod": "module example.com/lib\n", "lib/lib.go": "package lib\n",
	})
	commit(t, k.Workspace, "Add Two",
		map[string]string{"two.go": "package calc\n\nconst Two = 2\n", "two_test.go": "package calc\n\nvar _ = Two\n"})
	// The replacement stands for the one version that the module cache has.
	commit(t, k.Workspace, "Update lib",
		map[string]string{"go.mod": module + "v1.1.0\nreplace example.com/lib => ./lib\n"})
	result, text := dryRun(k, "go list -deps . && test -f two.go")
	if len(result.Tasks) != 1 {
		t.Errorf("want the commit from before the update as a task, got:\n%s", text)
	}
}

// longHistory writes so many commits, every seventh of which is a task.
func longHistory(tb testing.TB, root string, commits int) {
	var stream strings.Builder
	data := func(text string) { fmt.Fprintf(&stream, "data %d\n%s\n", len(text), text) }
	for i := commits; i >= 0; i-- {
		fmt.Fprintf(&stream, "commit refs/heads/long\ncommitter t <t@localhost> %d +0000\n", 1_000_000_000-i)
		data(fmt.Sprint("Change ", i))
		names := []string{"notes.md"}
		if i%7 == 6 {
			names = []string{"value.txt", "tests/value.txt"}
		}
		for _, name := range names {
			stream.WriteString("M 644 inline " + name + "\n")
			data(fmt.Sprint(i))
		}
	}
	treetest.Git(tb, root, "init", "-q")
	write := exec.Command("git", "-C", root, "fast-import", "--quiet")
	write.Stdin = strings.NewReader(stream.String())
	out, err := write.CombinedOutput()
	if err != nil {
		tb.Fatalf("git fast-import: %v: %s", err, out)
	}
	treetest.Git(tb, root, "checkout", "-q", "long")
}

const sameValues = "cmp value.txt tests/value.txt"

func TestTheSearchReadsNoFurtherThanItsTasks(t *testing.T) {
	testkit.Slow(t)
	k := newKit(t)
	longHistory(t, k.Workspace, 200)
	// An old commit gets a parent that does not exist, so git fails on any walk that reaches it.
	old := strings.TrimSpace(treetest.Git(t, k.Workspace, "rev-parse", "HEAD~110"))
	k.Write(".git/info/grafts", old+" "+strings.Repeat("1", len(old))+"\n")
	result, text := dryRun(k, sameValues)
	if len(result.Tasks) != 10 || len(result.Skipped) != 60 || result.Tasks[9].Subject != "Change 69" {
		t.Errorf("want ten tasks from the newest 70 commits, got:\n%s", text)
	}
}

func BenchmarkFindTenTasks(b *testing.B) {
	for _, commits := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(commits, "commits"), func(b *testing.B) {
			k := testkit.New(b, team, models(nil))
			longHistory(b, k.Workspace, commits)
			for b.Loop() {
				result, text := dryRun(k, sameValues)
				if len(result.Tasks) != 10 {
					b.Fatalf("want ten tasks, got:\n%s", text)
				}
			}
		})
	}
}

func TestARequestLostToAStopIsNoPartOfAModelsCost(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	asked := make(chan struct{})
	var first sync.Once
	k := testkit.New(t, team, func(request scripted.Request) scripted.Reply {
		reply := models(nil)(request)
		first.Do(func() {
			reply.Delay = time.Hour
			close(asked)
		})
		return reply
	})
	longHistory(t, k.Workspace, 7)
	stopping := k.Engine
	go func() {
		<-asked
		_ = stopping.Close()
	}()
	stopped, _ := asUser(k, api.BenchTool, api.BenchArgs{Commands: api.List{sameValues}, Models: api.List{"useless"}})
	k.Restart()
	result, text := asUser(k, "tri_job", api.JobArgs{Action: "resume", RunID: stopped.RunID})
	if len(result.Models) != 1 || result.Cost.EstimatedCalls != 1 {
		t.Fatalf("want one row, and the lost request in the bench's own cost; got:\n%s", text)
	}
	want := fmt.Sprint(float64(len(k.Provider.Requests())-1) / 1000)
	if got := result.Models[0].Cost; got.Amount.String() != want || got.EstimatedCalls != 0 {
		t.Errorf("want the %s of the answered requests, got %s:\n%s", want, *got.Amount, text)
	}
}

func TestAProgramWhoseSessionsCannotBeHiddenIsNotTried(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	testkit.NeedSandbox(t)
	config := strings.NewReplacer(
		"endpoints: [", "endpoints: [{id: codex, preset: codex-cli}, {id: open, preset: opencode-cli}, "+
			"{id: own, protocol: cli, command: [cat], loginPaths: ['"+t.TempDir()+"']}, ",
		"models:\n", "models:\n  - {id: codex, endpoint: codex, model: default}\n"+
			"  - {id: open, endpoint: open, model: default}\n  - {id: own, endpoint: own, model: default}\n",
		"fallbackModelId: right", "fallbackModelId: codex", "settings: {", "settings: {sandbox: {mode: copy}, ",
	).Replace(team)
	try := func(config string, named ...string) (api.BenchResult, string) {
		k := testkit.New(t, config, models(nil))
		longHistory(t, k.Workspace, 7)
		return asUser(k, api.BenchTool, api.BenchArgs{Commands: api.List{sameValues}, Models: named, DryRun: true})
	}
	for model, want := range map[string]string{"codex": "only overlay", "open": "database", "own": "loginPaths"} {
		if result, text := try(config, model); result.RunID != "" || !strings.Contains(text, want) {
			t.Errorf("want %s refused with its reason, got:\n%s", model, text)
		}
	}
	_, text := try(strings.Replace(config, "verifierModelId: judge", "verifierModelId: codex", 1), "right")
	if !strings.Contains(text, "the verifier codex") {
		t.Errorf("want such a verifier refused, got:\n%s", text)
	}
	result, text := try(config)
	if result.Planned == nil || slices.Contains(result.Planned.Models, "codex") || !strings.Contains(text, "left out: codex") {
		t.Errorf("want a default model left out with a warning, got:\n%s", text)
	}
}

func TestACommandCannotReadTheCopiesOfOtherTasks(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	cache := os.Getenv("XDG_CACHE_HOME")
	treetest.Write(t, cache, map[string]string{"triad-bench/other/answer": answer, "shown": ""})
	k := testkit.New(t, strings.Replace(team, "settings: {", "settings: {sandbox: {readPaths: ['"+cache+"']}, ", 1), models(nil))
	longHistory(t, k.Workspace, 7)
	result, text := dryRun(k, fmt.Sprintf("cat %s/shown && ! cat %[1]s/triad-bench/other/answer && %s", cache, sameValues))
	if len(result.Tasks) != 1 {
		t.Errorf("want the cache shown without the copies in it, got:\n%s", text)
	}
}
