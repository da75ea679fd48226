package agent

import (
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"triad/adapters"
)

const reportTool = "report"

//go:embed prompts
var promptFiles embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).ParseFS(promptFiles, "prompts/*.tmpl"))
})

// say fills in the prompt of that name.
func say(name string, data any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the prompts are embedded, so this is a bug
	}
	return strings.TrimSpace(text.String())
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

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
	data, _ := promptFiles.ReadFile("prompts/tools.json")
	if err := json.Unmarshal(data, &byName); err != nil {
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
