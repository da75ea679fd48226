package engine

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/work/change"
)

// structsIn adds to found every struct that the JSON of a type can hold.
func structsIn(t reflect.Type, found map[reflect.Type]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		structsIn(t.Elem(), found)
	case reflect.Struct:
		if found[t] || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
			return
		}
		found[t] = true
		for field := range t.Fields() {
			if field.Tag.Get("json") != "-" && (field.IsExported() || field.Anonymous) {
				structsIn(field.Type, found)
			}
		}
	}
}

// A field without a key is stored under its Go name, and renaming it would then lose it on a resume.
func TestEveryStoredFieldHasItsOwnKey(t *testing.T) {
	stored := map[reflect.Type]bool{}
	structsIn(reflect.TypeFor[change.SavedChange](), stored)
	structsIn(reflect.TypeFor[dispatch.Answer](), stored)
	for _, tool := range runTools() {
		structsIn(tool.Plan, stored)
	}
	for kind := range stored {
		for field := range kind.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == "" && field.IsExported() && !field.Anonymous {
				t.Errorf("%s.%s has no JSON key", kind, field.Name)
			}
		}
	}
}

// alwaysHashed are the keys that count towards a call's hash even when they are empty. Each was there when
// its type was released. Any other must vanish when absent, or stored runs would no longer match their calls.
var alwaysHashed = map[string]string{
	"api.PipelineArgs":    "task",
	"api.AskArgs":         "question",
	"api.DelegateArgs":    "task",
	"api.AgentArgs":       "role task",
	"api.OrchestrateArgs": "task",
	"api.RouteArgs":       "scopeCount",
	"api.Task":            "task",
	"api.WorkTask":        "files objective",
	"api.Handoff":         "acceptanceCriteria constraints",
	"api.StageReport":     "status summary",
	"handoff.Report":      "status summary",
	"api.Source":          "path pointer",
}

func TestAnAbsentArgumentAddsNothingToTheHash(t *testing.T) {
	arguments := map[reflect.Type]bool{}
	for _, tool := range runTools() {
		structsIn(tool.Arguments, arguments)
	}
	for kind := range arguments {
		var fields map[string]any
		empty, err := json.Marshal(reflect.New(kind).Interface())
		if err == nil {
			err = json.Unmarshal(empty, &fields)
		}
		if err != nil {
			t.Fatal(err)
		}
		// The release refused a blank role or acceptance, so no stored hash tells whether they are left out when empty.
		if kind.String() == "api.DelegateArgs" {
			delete(fields, "role")
			delete(fields, "acceptance")
		}
		if got := strings.Join(slices.Sorted(maps.Keys(fields)), " "); got != alwaysHashed[kind.String()] {
			t.Errorf("an empty %s hashes the keys %q, not %q; give a new argument omitempty", kind, got, alwaysHashed[kind.String()])
		}
	}
}
