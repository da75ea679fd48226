package reviewtool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
	"triad/handoff"
)

// committed is a repository with a right calc.py and its test, and a reviewer that passes everything.
func committed(t *testing.T, more map[string]string) *testkit.Kit {
	k := calculator(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {pass}}))
	k.Write("calc.py", "def add(a, b): return a + b\n")
	k.Write("test_sum.py", failing)
	for path, text := range more {
		k.Write(path, text)
	}
	git(k, "init")
	git(k, "add", ".")
	git(k, "commit", "-m", "first")
	return k
}

func TestAFailingCommandIsBlamedOnTheChangeUnlessItFailedJustSoBefore(t *testing.T) {
	testkit.Slow(t)
	const breaks, harmless = "def add(a, b): return a - b\n", "def add(a, b): return b + a\n"
	red := map[string]string{"test_red.py": testHead + "self.fail()\n"}
	for name, c := range map[string]struct {
		base            map[string]string
		source, command string
		subject         testkit.Args
		want            handoff.Outcome
	}{
		"it breaks a test":              {nil, breaks, unittest, nil, handoff.Fail},
		"it breaks one beside a red":    {red, breaks, unittest, nil, handoff.Fail},
		"it exits before any test":      {nil, "import os\nos._exit(0)\n", unittest, nil, handoff.Fail},
		"the same test was red":         {red, harmless, unittest, nil, handoff.Pass},
		"a red test hides the rest":     {red, breaks, unittest + " -f", nil, handoff.Inconclusive},
		"it breaks a plain command":     {nil, breaks, "grep -q + calc.py", nil, handoff.Fail},
		"a plain command fails alike":   {nil, harmless, "echo old; false", nil, handoff.Pass},
		"a plain command fails unalike": {nil, harmless, "cat calc.py; false", nil, handoff.Inconclusive},
		"the command is missing":        {nil, harmless, "no-such-program", nil, handoff.Inconclusive},
		"there is no base":              {nil, breaks, unittest, testkit.Args{"files": "calc.py"}, handoff.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k, args := committed(t, c.base), c.subject
			if args == nil {
				args = testkit.Args{"git": "working"}
			}
			args["reviewer"], args["commands"] = "cheap", c.command
			k.Write("calc.py", c.source)
			if got := review(k, args); got.Verdict != c.want || (len(got.Issues) == 1) != (c.want == handoff.Fail) {
				t.Errorf("got %s (%s) with %+v, want %s", got.Verdict, got.Summary, got.Issues, c.want)
			}
		})
	}
}

func TestASecretFileBlocksUntilItIsOutOfTheChange(t *testing.T) {
	t.Parallel()
	k := committed(t, nil)
	k.Write(".env", "TOKEN=made-up-value\n")
	result := review(k, testkit.Args{"git": "working", "reviewer": "cheap"})
	expect(k, result, "done fail calls=0 blocker@.env:0[]")
	k.Write("calc.py", "def add(a, b): return b + a\n")
	result = review(k, testkit.Args{"prior": result.RunID})
	expect(k, result, "done fail calls=1 blocker@.env:0[]")
	if *result.Prior[0].Mended || strings.Contains(fmt.Sprint(result, k.Asked("cheap")[0].Prompt()), "made-up-value") {
		t.Errorf("got %+v, want the finding open and the value nowhere", result)
	}
	k.Write(".gitignore", ".env\n")
	result = review(k, testkit.Args{"prior": result.RunID})
	if result.Verdict != handoff.Pass || len(result.Prior) != 1 || !*result.Prior[0].Mended {
		t.Errorf("got %+v, want a pass with the one finding mended", result)
	}
}

func TestAChangeWithAPartThatNobodyCanReadDoesNotPass(t *testing.T) {
	t.Parallel()
	k := committed(t, nil)
	k.Write("calc.py", "def add(a, b): return b + a\n")
	git(k, "init", "nested")
	k.Write("nested/evil.py", "evil()\n")
	want := "[{nested submodule true}]"
	if runtime.GOOS == "linux" {
		k.Must(os.WriteFile(filepath.Join(k.Workspace, "caf\xe9.py"), []byte("evil()\n"), 0o600))
		want = "[{caf\uFFFD.py its name is not UTF-8 true} {nested submodule true}]"
	}
	result := review(k, testkit.Args{"git": "working", "reviewer": "cheap"})
	if got := fmt.Sprint(result.Skipped); result.Verdict != handoff.Inconclusive || got != want {
		t.Errorf("got %s with %s, want inconclusive with %s", result.Verdict, got, want)
	}
}
