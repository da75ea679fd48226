package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
)

// offer is a tool or a prompt, less its descriptions, which may be reworded.
type offer struct {
	Name        string `json:"name"`
	Annotations object `json:"annotations,omitempty"`
	InputSchema schema `json:"inputSchema"`
}

type schema struct {
	// Type is a name or a list of names.
	Type                 any               `json:"type,omitempty"`
	Enum                 []any             `json:"enum,omitempty"`
	Required             []string          `json:"required,omitempty"`
	Properties           map[string]schema `json:"properties,omitempty"`
	Items                *schema           `json:"items,omitempty"`
	AdditionalProperties any               `json:"additionalProperties,omitempty"`
}

func takeTools(t *testing.T, binary string) string {
	var offers []offer
	must(t, json.Unmarshal([]byte(encode(newSite(t, binary, "").serve().ask("tools/list", object{})["tools"])), &offers))
	return listing(offers)
}

// takePrompts writes each prompt's arguments as a schema, so that they are compared as a tool's are.
func takePrompts(t *testing.T, binary string) string {
	var prompts []struct {
		Name      string
		Arguments []struct {
			Name     string
			Required bool
		}
	}
	must(t, json.Unmarshal([]byte(encode(newSite(t, binary, "").serve().ask("prompts/list", object{})["prompts"])), &prompts))
	var offers []offer
	for _, prompt := range prompts {
		arguments := schema{Properties: map[string]schema{}}
		for _, argument := range prompt.Arguments {
			arguments.Properties[argument.Name] = schema{Type: "string"}
			if argument.Required {
				arguments.Required = append(arguments.Required, argument.Name)
			}
		}
		offers = append(offers, offer{Name: prompt.Name, InputSchema: arguments})
	}
	return listing(offers)
}

func listing(offers []offer) string {
	encoded, _ := json.MarshalIndent(offers, "", "  ") // they were decoded from JSON
	return string(encoded) + "\n"
}

func listingFaults(released, today string) (faults []string) {
	var old, now []offer
	if json.Unmarshal([]byte(released), &old) != nil || json.Unmarshal([]byte(today), &now) != nil {
		return []string{"a listing is not JSON"}
	}
	for _, was := range old {
		i := slices.IndexFunc(now, func(o offer) bool { return o.Name == was.Name })
		if i < 0 {
			faults = append(faults, was.Name+" is gone")
			continue
		}
		// Hosts decide from the annotations whether to ask the user first, so none may change in either direction.
		faults = append(faults, fieldFaults(was.Name+" annotations", was.Annotations, now[i].Annotations, nil)...)
		faults = append(faults, schemaFaults(was.Name, was.InputSchema, now[i].InputSchema)...)
	}
	return faults
}

// schemaFaults names each way in which today's schema refuses what the released one took.
func schemaFaults(path string, was, now schema) (faults []string) {
	if !allows(now.types(), was.types()) {
		faults = append(faults, fmt.Sprintf("%s had type %s, and now has %s", path, encode(was.Type), encode(now.Type)))
	}
	if !allows(now.Enum, was.Enum) {
		faults = append(faults, fmt.Sprintf("%s had enum %s, and now has %s", path, encode(was.Enum), encode(now.Enum)))
	}
	if extra := now.AdditionalProperties; extra != nil && extra != true && encode(extra) != encode(was.AdditionalProperties) {
		faults = append(faults, fmt.Sprintf("%s had additionalProperties %s, and now has %s", path, encode(was.AdditionalProperties), encode(extra)))
	}
	for _, name := range now.Required {
		if !slices.Contains(was.Required, name) {
			faults = append(faults, fmt.Sprintf("%s.%s is newly required", path, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if property, ok := now.Properties[name]; ok {
			faults = append(faults, schemaFaults(path+"."+name, was.Properties[name], property)...)
		} else {
			faults = append(faults, fmt.Sprintf("%s.%s is gone", path, name))
		}
	}
	if was.Items != nil && now.Items != nil {
		faults = append(faults, schemaFaults(path+"[]", *was.Items, *now.Items)...)
	}
	return faults
}

func (s schema) types() []any {
	if name, ok := s.Type.(string); ok {
		return []any{name}
	}
	names, _ := s.Type.([]any)
	return names
}

// allows reports whether one list of choices has all of another's. An empty list allows anything.
func allows(now, was []any) bool {
	return len(now) == 0 || len(was) > 0 && !slices.ContainsFunc(was, func(choice any) bool { return !slices.Contains(now, choice) })
}

// takeResults calls the tools that start no run. The results of the others are held by TestHomes.
func takeResults(t *testing.T, binary string) string {
	site, runID := openFinished(t, binary)
	h := site.serve()
	var found facts
	for _, c := range []call{
		{"team_roles", object{}},
		{"agent_role_models", object{}},
		{"agent_delegation_route", object{"scopeCount": 3}},
		{"tri_config", object{"action": "show"}},
		{"tri_config", object{"action": "validate"}},
		{"tri_config", object{"action": "presets"}},
		{"tri_config", object{"action": "list-models"}},
		{"tri_config", object{"action": "set-settings", "settings": object{"maxRounds": 1}}},
		{"tri_job", object{"action": "list"}},
		job("read", runID),
		job("cancel", "no-such-run"),
	} {
		name := c.Tool
		if action, ok := c.Arguments["action"].(string); ok {
			name += " " + action
		}
		found.addFields(name+" result", h.call(c))
	}
	return found.String()
}
