package args_test

import (
	"encoding/json"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/args"
)

// decoded returns the arguments as they are understood, or the refusal.
func decoded[A any](given string) string {
	arguments, err := args.Decode[A]([]byte(given))
	if err != nil {
		return "refused: " + err.Error()
	}
	understood, _ := json.Marshal(arguments)
	return string(understood)
}

func delegation(more string) string {
	return decoded[api.DelegateArgs](`{"role": "worker", "task": "t", "acceptance": "a"` + more + `}`)
}

func orchestration(more string) string {
	return decoded[api.OrchestrateArgs](`{"task": "t"` + more + `}`)
}

func TestWhatAHostPlainlyMeansIsTaken(t *testing.T) {
	for _, test := range []struct {
		decode       func(string) string
		given, clean string
	}{
		{delegation, `, "files": "[\"a.py\", \"b.py\"]", "candidates": " 2", "budget": "0.5"`, `, "files": ["a.py", "b.py"], "candidates": 2, "budget": 0.5`},
		{delegation, `, "Files": "['a.py']", "candidates": 2.0`, `, "files": ["a.py"], "candidates": 2`},
		{delegation, `, "files": "[id]", "commands": "[ -f 'x' ]"`, `, "files": ["[id]"], "commands": ["[ -f 'x' ]"]`},
		{delegation, `, "budget": 0, "apply": "", "operationId": "", "files": "", "commands": [""], "candidates": "", "context": null`, ``},
		{delegation, `, "budget": "0", "files": "[]", "commands": "null"`, ``},
		{delegation, `, "wait_for_previous": true, "task_progress": "- [x] read"`, ``},
		{decoded[struct{}], `{"wait_for_previous": false}`, `{}`},
		{orchestration, `, "prior": "", "delegation": {}, "workTasks": [{"objective": "", "files": []}], "channelConcurrency": ""`, ``},
		{orchestration, `, "prior": "{\"runId\": \"r1\"}", "channelConcurrency": {"a": "2"}`, `, "prior": {"runId": "r1"}, "channelConcurrency": {"a": 2}`},
		{orchestration, `, "workTasks": "{\"objective\": \"o\", \"files\": \"[\\\"a\\\"]\"}"`, `, "workTasks": [{"objective": "o", "files": ["a"]}]`},
		{decoded[api.RouteArgs], `{"scopeCount": "0", "bounded": "True"}`, `{"scopeCount": 0, "bounded": true}`},
		{decoded[api.JobArgs], `"{\"runId\": \"r1\", \"poll\": \"3\"}"`, `{"runId": "r1", "poll": 3}`},
	} {
		if got, want := test.decode(test.given), test.decode(test.clean); got != want || strings.HasPrefix(got, "refused") {
			t.Errorf("%s\n gave %s\n want %s", test.given, got, want)
		}
	}
}

func TestAnEmptyValueThatMeansSomethingStays(t *testing.T) {
	const edit = `{"action":"update-model","id":"7","spec":{"label":"","maxTokens":0,"model":"4","thinking":null},"index":0}`
	if got := decoded[api.ConfigArgs](edit); got != edit {
		t.Errorf("got %s", got)
	}
	if got := decoded[api.AskArgs](`{"question": "[]", "explore": false}`); got != `{"question":"[]","explore":false}` {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNotPlainIsRefused(t *testing.T) {
	for given, want := range map[string]string{
		`, "budget": "five"`:    "budget must be a number",
		`, "budget": "NaN"`:     "budget must be a number",
		`, "budget": "-1"`:      "budget must be more than 0",
		`, "candidates": "1.5"`: "candidates must be a whole number",
		`, "candidates": "9"`:   "past the limit of 8",
		`, "files": ["a", ""]`:  "may not be empty",
		`, "budgte": ""`:        "unknown argument",
		`} {`:                   "more text follows",
	} {
		if got := delegation(given); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", given, got, want)
		}
	}
}

func TestARefusalSaysWhereTheMistakeIs(t *testing.T) {
	for got, want := range map[string]string{
		delegation(`, "files": [{"path": "a"}]`):         "each item of files must be a string",
		orchestration(`, "workTasks": [{"task": "a"}]`):  `"task" in workTasks, which takes: objective`,
		orchestration(`, "workTasks": [], "files": "a"`): `"files"; this tool takes`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAMisspeltArgumentIsRefusedBesideOneThatAHostAdds(t *testing.T) {
	if got := delegation(`, "wait_for_previous": true, "budgt": 1`); !strings.Contains(got, `unknown argument "budgt"`) {
		t.Errorf("want budgt refused, got %s", got)
	}
}
