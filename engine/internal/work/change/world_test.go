package change_test

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// In these configs "cheap" works, and "other" verifies.
const (
	byDefault = testkit.Models + "roles: [{name: worker, modelId: cheap, fallbackModelId: cheap}]\n" +
		"layers: [{id: draft, model: cheap}, {id: review, model: other}]\n"
	named     = testkit.Models + "roles: [{name: worker, modelId: cheap, fallbackModelId: cheap, verifierModelId: other}]\n"
	noRetries = "settings: {qualityRetries: 0}\n"
)

const (
	brokenCalc = "def add(a, b):\n    return a - b\n"
	fixedCalc  = "def add(a, b):\n    return a + b\n"
	calcTest   = "from calc import add\n\n\ndef test_add():\n    assert add(1204, 3310) == 4514\n"
	pytest     = "python3 -m pytest -q -p no:cacheprovider"
)

type files = map[string]string

func project(t *testing.T, config string, script func(scripted.Request) scripted.Reply) *testkit.Kit {
	t.Helper()
	testkit.NeedSandbox(t)
	return testkit.New(t, config, script)
}

// calc is a Python project with a broken function and its test, and any more files.
func calc(t *testing.T, config string, script func(scripted.Request) scripted.Reply, more files) *testkit.Kit {
	t.Helper()
	t.Parallel()
	if _, err := exec.LookPath("pytest"); err != nil {
		t.Skip(err)
	}
	kit := project(t, config, script)
	all := files{"calc.py": brokenCalc, "test_calc.py": calcTest}
	maps.Copy(all, more)
	for path, text := range all {
		kit.Write(path, text)
	}
	return kit
}

// writing is a worker that writes files at each attempt, and a verifier that passes everything.
func writing(written files) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) (reply scripted.Reply) {
		switch {
		case request.Model == "other":
			return scripted.Reply{Text: testkit.Passes}
		case !testkit.Prompted(request) || len(written) == 0:
			return scripted.Reply{Text: "done"}
		}
		for _, path := range slices.Sorted(maps.Keys(written)) {
			reply.ToolCalls = append(reply.ToolCalls, testkit.Use("write", testkit.Args{"path": path, "content": written[path]}).ToolCalls...)
		}
		return reply
	}
}

func delegate(kit *testkit.Kit, with testkit.Args) api.DelegateResult {
	kit.Helper()
	args := testkit.Args{"task": "Fix the sum.", "files": "*.py", "commands": pytest}
	maps.Copy(args, with)
	return testkit.Result[api.DelegateResult](kit, "team_delegate", args)
}

// expect asserts the verdict and the level, as in "true tests", and the words of the reason.
func expect(kit *testkit.Kit, result api.DelegateResult, want string, reason ...string) {
	kit.Helper()
	shown, _ := json.Marshal(result)
	if result.Proof == nil || verdict(result)+" "+result.Proof.Level != want {
		kit.Fatalf("want %s, got %s", want, shown)
	}
	kit.Contains(result.Proof.Reason, reason...)
}
