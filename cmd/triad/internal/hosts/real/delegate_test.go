//go:build hosts

package real_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"triad/engine/api"
)

const tinyWorkerConfig = `
endpoints: [{id: ollama, preset: ollama, baseUrl: "http://%s/v1"}]
models: [{id: tiny, endpoint: ollama, model: tiny, maxTokens: 128, caps: {temperature: 0}}]
settings: {qualityRetries: 0, sandbox: {timeoutMs: 20000}}
`

// The config does not say that the model lacks tools: triad learns whole-file mode from Ollama's refusal.
func TestATinyWorkerIsAcceptedOnlyIfTheTestsPass(t *testing.T) {
	u := newUser(t, fmt.Sprintf(tinyWorkerConfig, startOllama(t)))
	for _, task := range []struct{ name, arguments, does, check string }{
		{"add", "a, b", "returns a + b", "add(2, 3) == 5"},
		{"is_even", "n", "returns True if the integer n is even, and False otherwise", "is_even(4) is True and is_even(7) is False"},
		{"roman", "n", "returns n as a Roman numeral", "roman(1994) == 'MCMXCIV'"},
	} {
		file, stub := task.name+".py", fmt.Sprintf("def %s(%s):\n    raise NotImplementedError\n", task.name, task.arguments)
		u.write(filepath.Join(u.project, file), stub)
		u.write(filepath.Join(u.project, "test_"+file), fmt.Sprintf("from %s import %[1]s\nassert %s\n", task.name, task.check))
		arguments, _ := json.Marshal(api.DelegateArgs{
			Role: "worker", Task: fmt.Sprintf("Write the Python function %s(%s) in %s. It %s.", task.name, task.arguments, file, task.does),
			Acceptance: "The test passes.", Files: api.List{file}, Commands: api.List{"python3 test_" + file},
		})
		// Status 1 is work that did not pass.
		stdout, _ := u.run("", "sh", "-c", `TRIAD_HOME=$1 "$0" call team_delegate "$2" --json || test $? = 1`, triad(), u.triadHome, string(arguments))
		result := decode[api.DelegateResult](t, stdout)
		if result.Accepted == nil || result.Usage.Output == 0 {
			t.Fatalf("%s was not judged:\n%s", task.name, stdout)
		}
		t.Logf("%s: accepted %t\n%s", task.name, *result.Accepted, result.Changes.Diff)
		if *result.Accepted {
			u.run("", "python3", "-B", "test_"+file)
		} else if now := u.read(filepath.Join(u.project, file)); now != stub {
			t.Errorf("%s was not accepted, and is now:\n%s", file, now)
		}
	}
}
