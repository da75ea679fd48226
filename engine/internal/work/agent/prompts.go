package agent

import (
	_ "embed" // for the prompts
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"triad/adapters"
	"triad/engine/internal/text/prompt"
)

const reportTool = "report"

var (
	//go:embed prompts/parts.tmpl
	partsText string
	parts     = prompt.New(partsText)
	//go:embed prompts/tools.json
	toolsJSON []byte
)

// say fills in the prompt of that name.
func say(name string, data any) string { return strings.TrimSpace(parts.FillPart(name, data)) }

// spec describes a tool, with only those keywords of JSON Schema that every wire takes.
type spec struct {
	Description string `json:"description"`
	// Example is shown to a model whose arguments were malformed.
	Example    json.RawMessage `json:"example"`
	Parameters struct {
		Type string `json:"type"`
		// Properties stay raw to keep their order, which is the order in which a model writes them.
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	} `json:"parameters"`
}

var specs = sync.OnceValue(func() (byName map[string]spec) {
	if err := json.Unmarshal(toolsJSON, &byName); err != nil {
		panic(err) // the file is embedded, so this is a bug
	}
	return byName
})

func (s spec) tool(name string) adapters.Tool {
	schema, _ := json.Marshal(s.Parameters) // it was JSON a moment ago
	return adapters.Tool{Name: name, Description: s.Description, Schema: schema}
}

func reportSpec(statuses []string) adapters.Tool {
	tool := specs()[reportTool].tool(reportTool)
	choices, _ := json.Marshal(statuses)
	tool.Schema = json.RawMessage(strings.Replace(string(tool.Schema), `["STATUSES"]`, string(choices), 1))
	return tool
}

// offered returns the job's tools in one fixed order, so that agents of a role share a cache.
func (j Job) offered() (tools []adapters.Tool) {
	for _, name := range slices.Sorted(maps.Keys(specs())) {
		if j.has(name) && name != reportTool && (name != "fetch" || j.Fetch != nil) {
			tools = append(tools, specs()[name].tool(name))
		}
	}
	if j.reports() {
		tools = append(tools, reportSpec(j.Statuses))
	}
	return tools
}
