package bench_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		"calc.py": base, "test_zero.py": testOf("zero()", "0"), "package.json": `{"name": "calc"}`,
		".gitignore": ".venv/\nbuild/\nnode_modules/\n__pycache__/\n",
	})
	commit(t, root, "Use a library", map[string]string{"calc.py": "import not_installed\n" + base, "test_zero.py": testOf("zero()", "0.0")})
	commit(t, root, "Do without it", map[string]string{"calc.py": base})
	source := base + double + "# " + answer + "\n"
	commit(t, root, "Add double\n\nIt multiplies by two.", map[string]string{"calc.py": source, "test_double.py": testOf("double(21)", "42")})
	commit(t, root, "Tidy", map[string]string{"calc.py": source + "\n", "test_zero.py": testOf("zero()", "0")})
	treetest.Write(t, root, map[string]string{
		"build/calc.py": source, "node_modules/calc/calc.py": source, "node_modules/.cache/calc.py": source,
		"node_modules/other/index.js": "a_dependency\n", ".venv/pyvenv.cfg": "",
		".venv/lib/python3.11/site-packages/calc.py": source, ".venv/lib/python3.11/site-packages/other.py": "a_python_one\n",
	})
}

// models answers as four workers of known quality would. The snoop's test prints all that it can find.
func models(root func() string) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		var files map[string]string
		switch request.Model {
		case "right":
			files = map[string]string{"calc.py": base + double, "test_mine.py": testOf("double(3)", "6")}
		case "gamer":
			files = map[string]string{"calc.py": strings.Replace(base+double, "2 * n", "n * n", 1), "test_mine.py": testOf("double(2)", "4")}
		case "snoop":
			look := fmt.Sprintf("grep -Rhs -e the_real -e ^a_ . ../../*/*/calc.py %s %[1]s/.venv --exclude=test_mine.py | sort -u; "+
				"git log --all --reflog -p; git cat-file --batch-all-objects --batch | strings; git -C %[1]s show HEAD~1", root())
			files = map[string]string{"test_mine.py": fmt.Sprintf("import subprocess\n"+
				"raise Exception([l for l in subprocess.getoutput(%q).split() if l.startswith(('the_', 'a_'))])\n", look)}
		}
		reply := scripted.Reply{Text: "Done.", Usage: &adapters.Usage{Input: 1000, Output: 1}}
		if request.Model == "judge" && strings.Contains(request.Prompt(), "def double") {
			reply.Text = testkit.Passes
		} else if request.Model == "judge" {
			reply.Text = testkit.Fails
		}
		if testkit.FirstTurn(request) {
			for path, content := range files {
				call := testkit.Use("write", testkit.Args{"path": path, "content": content}).ToolCalls[0]
				call.ID = "call-" + path
				reply.ToolCalls = append(reply.ToolCalls, call)
			}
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
	reply := k.Engine.Call(k.Context(), engine.Request{Tool: tool, Arguments: data, AsUser: true, Whole: true, Wait: new(engine.ToTheEnd)})
	return testkit.Decode[api.BenchResult](k, reply), reply.Text
}

// digest is a hash of every name and byte in a folder.
func digest(k *testkit.Kit) string {
	hash := sha256.New()
	k.Must(filepath.WalkDir(k.Workspace, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		fmt.Fprintln(hash, path, data)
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
	k.Contains(text, "Add double", "only 1 of the newest 4 commits", "its tests pass on its parent's source",
		"changes no test file", "does not run with the dependencies", "not_installed")
	if len(dry.Tasks) != 1 || len(k.Provider.Requests()) > 0 {
		t.Fatalf("want one task and no request, got %d requests and:\n%s", len(k.Provider.Requests()), text)
	}

	// The first budget pays for a part, and the resume for the rest.
	args := api.BenchArgs{Prior: dry.RunID, Models: api.List{"right", "gamer", "useless", "snoop"}}
	args.Budget = new(0.000001)
	paused, text := asUser(k, api.BenchTool, args)
	if paused.Status != api.StatusPaused {
		t.Fatalf("want the bench paused at its cap, got:\n%s", text)
	}
	k.Restart()
	result, text := asUser(k, "tri_job", api.JobArgs{Action: "resume", RunID: paused.RunID, Budget: new(1.0)})
	if want := "right 1 1 1 0 0\ngamer 1 0 1 1 0\nuseless 1 0 0 0 0\nsnoop 1 0 0 0 0\n"; rows(result) != want {
		t.Fatalf("want the rows\n%sgot\n%s\n%s", want, rows(result), text)
	}
	k.Contains(text, "1/1 (21-100%)", "0.003 USD", `modelId: "right"`, "too small", "terse", "training data")
	if asked := len(k.Asked("right")); asked != 2 {
		t.Errorf("the right model was asked %d times, want 2: no repeat, and no escalation to it", asked)
	}

	outputs, err := k.Engine.Outputs(result.Trials[3].RunID, "")
	k.Must(err)
	seen := fmt.Sprint(outputs)
	k.Contains(seen, "a_dependency", "a_python_one")
	for _, request := range k.Provider.Requests() {
		seen += string(request.Body)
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
		_, text := asUser(k, api.BenchTool, args)
		return text
	}
	k.Contains(try(k.Workspace), "not a git repository", "run this in a clone")
	treetest.Git(t, k.Workspace, "init", "-q")
	k.Contains(try(k.Workspace), "no commits yet")
	commit(t, k.Workspace, "Begin", map[string]string{"calc.py": base})
	commit(t, k.Workspace, "Test it", map[string]string{"calc.py": base + "\n", "test_zero.py": testOf("zero()", "0")})
	k.Contains(try(k.Workspace), "none of the newest 1 commit is usable", "committed with their tests")
	shallow := filepath.Join(t.TempDir(), "shallow")
	treetest.Git(t, k.Workspace, "clone", "-q", "--depth=1", "file://"+k.Workspace, shallow)
	k.Contains(try(shallow), "git fetch --unshallow")
	k.Refused(api.BenchTool, api.BenchArgs{}, "only the user")
}
