package yamldoc

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
)

func parsed(t *testing.T, text string) *Doc {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return d
}

// written changes a document, and checks that its text is edited in place and holds the new tree.
func written(t *testing.T, text string, change func(root *Node)) string {
	t.Helper()
	d := parsed(t, text)
	d.Inline()
	change(d.Root)
	data, inPlace, err := d.Bytes()
	if err != nil || !inPlace || compact(parsed(t, string(data)).Root) != compact(d.Root) {
		t.Fatalf("in place: %t, error: %v\n--- before\n%s--- after\n%s", inPlace, err, text, data)
	}
	return string(data)
}

func merged(t *testing.T, text string, patch any, into reflect.Type) string {
	t.Helper()
	node, err := FromValue(patch)
	if err != nil {
		t.Fatal(err)
	}
	return written(t, text, func(root *Node) { Merge(root, node, into) })
}

func TestAPatchIsWrittenInPlace(t *testing.T) {
	for name, c := range map[string]struct{ before, patch, after string }{
		"nothing":                   {"a:   1  # c\n\n\nb: [ 1,2 ]\n", `{"a": 1}`, "a:   1  # c\n\n\nb: [ 1,2 ]\n"},
		"an empty file":             {"", `{"a": 1}`, "a: 1\n"},
		"only comments":             {"# c", `{"a": 1}`, "# c\na: 1\n"},
		"no last line break":        {"a: 1", `{"b": 2}`, "a: 1\nb: 2"},
		"mark and endings":          {"\ufeffa: 1\r\n", `{"b": 2}`, "\ufeffa: 1\r\nb: 2\r\n"},
		"aligned values":            {"a:    1   # c\n", `{"a": 2}`, "a:    2   # c\n"},
		"removal":                   {"a: 1\n\n# above\nb: 2 # beside\n# below\n", `{"b": null}`, "a: 1\n\n# above\n# beside\n# below\n"},
		"removal with a gap":        {"a: 1\n\nb: 2\n\nc: 3\n", `{"b": null}`, "a: 1\n\nc: 3\n"},
		"the last key":              {"a: # c\n    b: 1 # d\n", `{"a": {"b": null}}`, "# c\na: {} # d\n"},
		"an empty value":            {"a: # c\nb: 1\n", `{"a": {"x": 1}}`, "a: # c\n  x: 1\nb: 1\n"},
		"empty brackets":            {"a: [] # c\n", `{"a": ["x"]}`, "a: # c\n  - x\n"},
		"a list's neighbours":       {"a:\n- x # c\n- y # d\n", `{"a": ["z", "y"]}`, "a:\n# c\n- z\n- y # d\n"},
		"brackets":                  {"a: { x: 1, y: 2 }\n", `{"a": {"x": null, "z": "p, q"}}`, "a: { y: 2, z: 'p, q' }\n"},
		"a bracket after a comment": {"a: [x, # c\n    y]\n", `{"a": ["x"]}`, "a: [x # c\n    ]\n"},
		"a comment in a lost value": {"a: {b: [x, # c\n  y]}\n", `{"a": {"b": 1}}`, "a: {b: \n    # c\n    1}\n"},
		"several lines":             {"a: x # c\n", `{"a": "p\nq\n"}`, "a: | # c\n  p\n  q\n"},
		"a deep comment":            {"a: x\n     # c\n", `{"a": "p\nq"}`, "a: \"p\\nq\"\n     # c\n"},
		"kept blank lines":          {"a: |+\n  p\n\n", `{"b": 1}`, "a: |+\n  p\n\nb: 1\n"},
		"text that is not":          {"a: 1\n", `{"a": "2", "b": "null", "c": "<<"}`, "a: \"2\"\nb: \"null\"\nc: \"<<\"\n"},
		"an unrelated alias":        {"a: &x [1]\nb: *x\nc: 1\n", `{"c": 2}`, "a: &x [1]\nb: *x\nc: 2\n"},
		"an alias's value":          {"a: &x {n: 1}\nb: *x # c\n", `{"a": {"n": 2}}`, "a: &x {n: 2}\nb: # c\n  n: 1\n"},
		"a merged key":              {"a: &x {n: 1}\nb: {<<: *x}\n", `{"b": {"n": 2}}`, "a: &x {n: 1}\nb: {n: 2}\n"},
		"JSON":                      {"{\n\t\"a\": \"\\ud83d\\ude00\",\n\t\"b\": 1\n}\n", `{"b": {"c": ["<"]}, "d": "x"}`, "{\n\t\"a\": \"\\ud83d\\ude00\",\n\t\"b\": {\"c\": [\"<\"]},\n\t\"d\": \"x\"\n}\n"},
		"empty JSON":                {"{}", `{"a": "x"}`, `{"a": "x"}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := merged(t, c.before, json.RawMessage(c.patch), reflect.TypeFor[any]()); got != c.after {
				t.Errorf("got %q, want %q", got, c.after)
			}
		})
	}
}

func TestAnItemMovesWithItsCommentsAndKeepsItsDash(t *testing.T) {
	const before = "l:\n  # first\n  - x: 1 # one\n    # why\n    y: 2\n  # second\n  -   {z: 3}\n# end\n"
	got := written(t, before, func(root *Node) {
		items := Items(Get(root, "l"))
		items[0].Content = items[0].Content[2:]
		slices.Reverse(items)
	})
	if want := "l:\n  # second\n  -   {z: 3}\n  # first\n    # one\n    # why\n  - y: 2\n# end\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAFormThatCannotBeEditedIsWrittenAnew(t *testing.T) {
	for _, text := range []string{"? a\n: 1\n", "b: {x}\na: 1\n", "a: 1\rb: 2\r", "b: [x: 1]\na: 1\n"} {
		d := parsed(t, text)
		d.Inline()
		Get(d.Root, "a").Value = "2"
		data, inPlace, err := d.Bytes()
		if err != nil || inPlace || compact(parsed(t, string(data)).Root) != compact(d.Root) {
			t.Errorf("%q gave %q, in place: %t, error: %v", text, data, inPlace, err)
		}
	}
}

func TestAPatchFindsAFieldInAnySpelling(t *testing.T) {
	got := merged(t, "Base_URL: a\nprovider: b\ncount: 1\n", json.RawMessage(`{"on": true, "name": "n", "baseUrl": "c", "endpoint": "d", "COUNT": ""}`), reflect.TypeFor[sample]())
	if want := "Base_URL: c\nprovider: d\nname: n\non: true\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAListThatIsWrittenAsAMappingIsReplacedWhole(t *testing.T) {
	if got := merged(t, "env: {A: 1}\n", json.RawMessage(`{"env": {"B": 2}}`), reflect.TypeFor[sample]()); got != "env: {B: 2}\n" {
		t.Errorf("got %q", got)
	}
}
