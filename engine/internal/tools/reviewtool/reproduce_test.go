package reviewtool_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
	"triad/handoff"
)

const (
	unittest = "python3 -B -m unittest"
	scripts  = `for file in *.sh; do sh "$file" || exit; done`
	testHead = "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): "
	failing  = testHead + "self.assertEqual(calc.add(1, 2), 3)\n"
)

// tries is a reviewer that writes one file, and names a test for its second finding.
func tries(path, source, named string) func(scripted.Request) scripted.Reply {
	return turns(testkit.Use("write", testkit.Args{"path": path, "content": source}), say(fmt.Sprintf(`{"pass": false, "issues": [
		{"text": "no comment", "severity": "blocker"},
		{"text": "it subtracts", "severity": "major", "file": "calc.py", "quote": "a - b", "test": %q, "reproduced": true}]}`, named)))
}

func calculator(t *testing.T, config string, script func(scripted.Request) scripted.Reply) *testkit.Kit {
	testkit.NeedSandbox(t)
	treetest.Need(t, "python3")
	k := testkit.New(t, config, script)
	k.Write("calc.py", "def add(a, b): return a - b\n")
	k.Write("test_old.py", testHead+"self.assertEqual(calc.add(0, 0), 0)\n")
	k.Write("old.sh", "true\n")
	return k
}

func TestOnlyWhatTriadSawIsReproduced(t *testing.T) {
	for name, c := range map[string]struct{ command, path, source, named, want string }{
		"a failing test":        {unittest, "test_new.py", failing, "./test_new.py::T", "true -1 != 3"},
		"a failed import":       {unittest, "test_new.py", "import nothing\n" + failing, "test_new.py", "false does not build"},
		"an old file":           {unittest, "test_old.py", failing, "test_old.py", "false not new"},
		"an unwritten file":     {unittest, "test_new.py", failing, "test_other.py", "false did not write"},
		"a script":              {scripts, "new.sh", "echo wrong sum; exit 1\n", "new.sh", "true wrong sum"},
		"a script's bad syntax": {scripts, "new.sh", "if then\n", "new.sh", "false does not build"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := calculator(t, testkit.Models, tries(c.path, c.source, c.named))
			result := review(k, testkit.Args{"files": "calc.py", "reviewer": "cheap", "commands": c.command})
			want, output, _ := strings.Cut(c.want, " ")
			issue := result.Issues[map[string]int{"true": 0, "false": 1}[want]]
			if k.Contains(issue.TestOutput, output); fmt.Sprint(issue.IsReproduced()) != want || want == "true" && issue.TestSource != c.source {
				t.Errorf("got %+v", result.Issues)
			}
			if files := treetest.Read(t, k.Workspace); len(files) != 3 || strings.Contains(files["test_old.py"], "add(1, 2)") || len(result.Checks) != 1 {
				t.Errorf("the workspace holds %v; checks %+v", files, result.Checks)
			}
		})
	}
}

func TestAnotherMemberSeesTheTestAndMayRefuteIt(t *testing.T) {
	for second, want := range map[string]string{pass: "pass minor", fail: "fail major", "hm": "fail major"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			k := calculator(t, testkit.Models, func(r scripted.Request) scripted.Reply {
				switch {
				case r.Model == "cheap":
					reply := tries("test_new.py", failing, "test_new.py")(r)
					reply.Text = strings.Replace(reply.Text, "blocker", "minor", 1)
					return reply
				case strings.Contains(r.Prompt(), "calc.add(1, 2)"):
					return say(second)
				}
				return say(pass)
			})
			result := review(k, testkit.Args{"files": "calc.py", "reviewers": []string{"cheap", "strong"}, "commands": unittest})
			tested := result.Issues[0]
			if tested.Test == "" {
				tested = result.Issues[1]
			}
			if got := fmt.Sprint(result.Verdict, " ", tested.Severity); got != want || !*tested.Reproduced {
				t.Errorf("got %+v", result)
			}
		})
	}
}

func TestAFindingIsNotMendedWhileItsTestFails(t *testing.T) {
	t.Parallel()
	var lenient atomic.Bool
	k := calculator(t, testkit.Models, func(r scripted.Request) scripted.Reply {
		if lenient.Load() {
			return say(pass)
		}
		return tries("test_new.py", failing, "test_new.py")(r)
	})
	result := review(k, testkit.Args{"files": "calc.py", "reviewer": "cheap", "commands": unittest})
	lenient.Store(true)
	for _, c := range []struct{ source, saved, want string }{
		{"a * b", "", "fail it subtracts=false no comment=true"}, {"b - a", failing, "fail it subtracts=false"}, {"a + b", failing, "pass it subtracts=true"},
	} {
		if c.saved != "" {
			k.Write("test_new.py", c.saved)
		}
		k.Write("calc.py", "def add(a, b): return "+c.source+"\n")
		if result = review(k, testkit.Args{"prior": result.RunID}); fmt.Sprint(result.Verdict, " ", states(result)) != c.want {
			t.Errorf("%s: got %s %s", c.source, result.Verdict, states(result))
		}
	}
}

func TestAHostGetsCommandsOnlyInAWholeSandbox(t *testing.T) {
	t.Parallel()
	k := calculator(t, testkit.Models, turns(say(pass)))
	args := testkit.Args{"files": "calc.py", "reviewer": "cheap", "commands": "touch left-behind"}
	for _, sandbox := range []string{"{mode: 'off'}", "{network: true}", "{env: [MY_TOKEN=x]}"} {
		k.Configure(testkit.Models + "settings: {sandbox: " + sandbox + "}\n")
		k.Refused("tri_review", args, "commands", "sandbox.")
	}
	k.Refused("tri_review", testkit.Args{"files": "calc.py", "commands": strings.Fields(strings.Repeat("true ", 33))}, "32")
	encoded, _ := json.Marshal(args)
	result := testkit.Decode[api.ReviewResult](k, k.Engine.Call(t.Context(), engine.Request{Tool: "tri_review", Arguments: encoded, AsUser: true}))
	if _, err := os.Stat(filepath.Join(k.Workspace, "left-behind")); result.Verdict != handoff.Pass || err == nil {
		t.Errorf("got %+v", result)
	}
}

func TestOneFailingTestDoesNotVouchForAnotherFinding(t *testing.T) {
	t.Parallel()
	const source = "import unittest, calc\nclass T(unittest.TestCase):\n" +
		"    def test_a(self): self.assertEqual(calc.add(1, 2), 3)\n    def test_b(self): self.fail()\n"
	k := calculator(t, testkit.Models, turns(
		testkit.Use("write", testkit.Args{"path": "test_new.py", "content": source}),
		say(`{"pass": false, "issues": [{"text": "one", "test": "test_new.py"}, {"text": "two", "test": "test_new.py"}]}`)))
	issues := review(k, testkit.Args{"files": "calc.py", "reviewer": "cheap", "commands": unittest + " --failfast"}).Issues
	if issues[0].Text != "one" || !issues[0].IsReproduced() || issues[1].IsReproduced() {
		t.Errorf("got %+v, want only the first reproduced, since the second's test never ran", issues)
	}
}
