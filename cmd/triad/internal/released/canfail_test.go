package released

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// The tests of this file show that each comparison can fail, and that it says why.

// change replaces a text. A want of "" means that the comparison must still pass.
type change struct{ name, old, new, want string }

func (c change) in(t *testing.T, text string) string {
	t.Helper()
	if !strings.Contains(text, c.old) {
		t.Fatalf("there is no %q to replace", c.old)
	}
	return strings.ReplaceAll(text, c.old, c.new)
}

func (c change) check(t *testing.T, faults ...string) {
	t.Helper()
	if got := strings.Join(faults, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
		t.Errorf("want %q, got:\n%s", c.want, got)
	}
}

// A change to what is stored has the same effect as a change to the code that reads it.
func TestADamagedHomeIsNoticed(t *testing.T) {
	binary := today(t)
	run := loadRun(t, "testdata/b18cf73/homes/team_delegate/tools"+frozenSuffix)
	for name, changes := range map[string][]change{
		"after-0-steps": {
			{"the input hash", `\"context\":\"it broke`, `\"context\":\"It broke`, `"kind":"conflict"`},
			{"the key's origin", `\"origin\": \"@URL@`, `\"origin\": \"@URL@0`, `status was "done"`},
		},
		"after-3-steps": {
			{"the place of a call", "/turn/1'", "/step/1'", "the user pays twice"},
			{"the choice to apply", `\"Apply\":true`, `\"Apply\":false`, "the workspace lacks new/file.txt"},
		},
		"done": {
			{"the old bytes", "YnJva2VuCg==", "b3RoZXIK", `word.txt should be {"text":"broken\n"}, and is {"text":"other\n"}`},
			{"the old mode", `\"mode\":448`, `\"mode\":384`, `"executable":true}, and is`},
		},
	} {
		home := run.Homes[slices.IndexFunc(run.Homes, func(h frozenHome) bool { return h.Name == name })]
		for _, c := range changes {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				damaged, packed := home, c.in(t, encode(home.state))
				damaged.state = state{}
				must(t, json.Unmarshal([]byte(packed), &damaged.state))
				c.check(t, revisit(t, binary, scenarioNamed("team_delegate", "tools"), damaged)...)
			})
		}
	}
}

func TestAStrayFileIsNoticed(t *testing.T) {
	change{want: "should have no stray.txt"}.check(t, workspaceFaults(tree{}, tree{"stray.txt": {}})...)
}

// tryChanges compares a sample with each of its changed forms.
func tryChanges(t *testing.T, sample string, faults func(t *testing.T, released, today string) []string, changes []change) {
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) { c.check(t, faults(t, sample, c.in(t, sample))...) })
	}
}

// byFacts compares two texts by the facts that add finds in them.
func byFacts(add func(t *testing.T, found *facts, text string)) func(*testing.T, string, string) []string {
	return func(t *testing.T, released, today string) []string {
		var old, now facts
		add(t, &old, released)
		add(t, &now, today)
		return lostFacts(old.String(), now.String())
	}
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestAChangedListingIsNoticed(t *testing.T) {
	const sample = `[{"name": "run", "annotations": {"readOnlyHint": true}, "inputSchema": {"required": ["task"], "properties": {
		"task": {"type": "string"}, "apply": {"enum": ["yes", "no"]}, "files": {"items": {"type": "integer"}}, "spec": {"additionalProperties": true}}}}]`
	tryChanges(t, sample, func(_ *testing.T, released, today string) []string { return listingFaults(released, today) }, []change{
		{"a new tool", `[{`, `[{"name": "ask"}, {`, ""},
		{"a new argument", `"task": {`, `"more": {"required": ["inner"]}, "task": {`, ""},
		{"a new choice", `"no"`, `"no", "later"`, ""},
		{"a wider type", `"string"`, `["string", "array"]`, ""},
		{"no longer required", `["task"]`, `[]`, ""},
		{"a renamed tool", `"run"`, `"go"`, "run is gone"},
		{"a renamed argument", `"apply"`, `"write"`, "run.apply is gone"},
		{"a lost choice", `, "no"`, ``, "run.apply had enum"},
		{"a first enum", `"string"`, `"string", "enum": ["x"]`, "run.task had enum null"},
		{"another type of item", `"integer"`, `"string"`, "run.files[] had type"},
		{"newly required", `["task"]`, `["task", "apply"]`, "run.apply is newly required"},
		{"a closed object", `Properties": true`, `Properties": false`, "run.spec had additionalProperties"},
		{"an annotation", `Hint": true`, `Hint": false`, "readOnlyHint was true"},
	})
}

func TestAChangedResultIsNoticed(t *testing.T) {
	const sample = `{"accepted": null, "steps": [{"cost": 1, "ms": 5}]}`
	changes := []change{
		{"a new field", `"cost"`, `"proof": {}, "cost"`, ""},
		{"another time", `5`, `6`, ""},
		{"a lost null", `"accepted": null,`, ``, "result.accepted"},
		{"a lost time", `, "ms": 5`, ``, ".ms"},
		{"another type", `1`, `"1"`, ".cost"},
		{"a lost item", `{"cost": 1, "ms": 5}`, ``, "result.steps"},
	}
	tryChanges(t, sample, byFacts(func(t *testing.T, found *facts, text string) { found.addFields("result", decode(t, text)) }), changes)
	tryChanges(t, sample, func(t *testing.T, released, today string) []string {
		return resultFaults("result", decode(t, released), decode(t, today), varying)
	}, changes)
}

func TestAChangedCommandIsNoticed(t *testing.T) {
	const sample = "Usage:\n\nAliases:\n  list, ls\n\nFlags:\n  -a, --all       list all\n      --limit N   list N (default 20)\n"
	tryChanges(t, sample, byFacts(func(_ *testing.T, found *facts, help string) { found.addHelp("list", help) }), []change{
		{"a new flag", "Flags:\n", "Flags:\n      --new   more\n", ""},
		{"other words", "N   list N", "COUNT   show some", ""},
		{"a renamed flag", "--limit", "--most", "list --limit: takes a value"},
		{"a lost letter", "-a,", "   ", "list --all: answers to -a"},
		{"a switch that takes a value", "--all ", "--all X", "today: list --all: takes a value"},
		{"another default", "20", "50", "list --limit: default 20"},
		{"a lost alias", ", ls", "", "list: answers to ls"},
	})
}
