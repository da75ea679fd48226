package server

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"triad/engine/api"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md from tools.json")

type schema struct {
	Type, Description string
	Enum, Required    []string
	Items             *schema
	Properties        map[string]*schema
}

func schemaOf(t *testing.T, raw []byte) (s schema) {
	t.Helper()
	if err := json.Unmarshal(raw, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// Several hosts drop all of a server's tools over one node that lacks a type.
func (s *schema) checkPlain(t *testing.T, path string) {
	t.Helper()
	if s.Type == "" || s.Type == "array" && s.Items == nil {
		t.Errorf("%s needs a type, and items if it is an array", path)
	}
	if s.Items != nil {
		s.Items.checkPlain(t, path+"[]")
	}
	for name, property := range s.Properties {
		property.checkPlain(t, path+"."+name)
	}
}

func TestEveryToolSuitsEveryHost(t *testing.T) {
	for _, tool := range tools() {
		s := schemaOf(t, tool.RawInputSchema)
		s.checkPlain(t, tool.Name)
		if tool.Description == "" || tool.Annotations.ReadOnlyHint == nil || tool.Annotations.OpenWorldHint == nil {
			t.Errorf("%s lacks a description or annotations", tool.Name)
		}
	}
	listed, err := json.Marshal(tools())
	if err != nil || len(listed) > 15_900 || strings.Contains(string(listed), "$ref") || strings.Contains(string(listed), "anyOf") {
		t.Errorf("tools/list must be plain and, with its envelope, at most 16 KB; it is %d bytes (%v)", len(listed), err)
	}
}

func TestSchemasSayWhatTheEngineTakes(t *testing.T) {
	types := map[string]any{
		"tri_run": api.PipelineArgs{}, "tri_review": api.ReviewArgs{}, "tri_ask": api.AskArgs{}, "tri_doctor": api.DoctorArgs{}, "tri_config": api.ConfigArgs{},
		"tri_job": api.JobArgs{}, "team_roles": struct{}{}, "team_delegate": api.DelegateArgs{}, "agent_role_models": struct{}{},
		"agent_delegation_route": api.RouteArgs{}, "agent_delegate": api.AgentArgs{}, "agent_orchestrate": api.OrchestrateArgs{},
	}
	for _, tool := range tools() {
		s := schemaOf(t, tool.RawInputSchema)
		for _, field := range reflect.VisibleFields(reflect.TypeOf(types[tool.Name])) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous || tool.Name == "tri_doctor" && name == "workspace" {
				continue
			}
			property := s.Properties[name]
			delete(s.Properties, name)
			_, values, isEnum := strings.Cut(field.Tag.Get("validate"), "oneof=")
			required := regexp.MustCompile(`^(notblank|required|oneof)`).MatchString(field.Tag.Get("validate"))
			if property == nil || isEnum && strings.Join(property.Enum, " ") != values || slices.Contains(s.Required, name) != required {
				t.Errorf("%s.%s: the schema has %+v", tool.Name, name, property)
			}
		}
		for name := range s.Properties {
			t.Errorf("%s.%s is in the schema only", tool.Name, name)
		}
	}
}

func (s *schema) kind() string {
	switch {
	case s.Items != nil:
		return "list of " + s.Items.kind()
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "`, `") + "`"
	default:
		return s.Type
	}
}

func reference(t *testing.T) string {
	var page strings.Builder
	page.WriteString("# Tools\n\nThe arguments of each tool, as hosts see them; `*` marks what is required. [Runs](runs.md), [the pipeline](pipeline.md) and\n" +
		"[agents](agents.md) describe the results. `go test ./server -update` generates this page from `server/tools.json`.\n")
	for _, tool := range tools() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, tool.Description)
		s := schemaOf(t, tool.RawInputSchema)
		var ordered struct{ Properties yaml.Node } // YAML's reader keeps the order of the keys
		if err := yaml.Unmarshal(tool.RawInputSchema, &ordered); err != nil {
			t.Fatal(err)
		}
		if len(s.Properties) > 0 {
			page.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
		}
		for pair := range slices.Chunk(ordered.Properties.Content, 2) {
			name, mark := pair[0].Value, ""
			if slices.Contains(s.Required, name) {
				mark = `\*`
			}
			fmt.Fprintf(&page, "| `%s`%s | %s | %s |\n", name, mark, s.Properties[name].kind(), s.Properties[name].Description)
		}
	}
	return page.String()
}

func TestTheToolReferenceIsCurrent(t *testing.T) {
	const path = "../docs/tools.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference(t)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != reference(t) {
		t.Errorf("%s is out of date; run `go test ./server -update` (%v)", path, err)
	}
}
