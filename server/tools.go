package server

import (
	_ "embed" // for the tools
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// toolsJSON is the tools as hosts see them. It is written by hand, since its words are what a host's
// model goes by; a test holds it to the api types, and docs/tools.md is generated from it.
//
//go:embed tools.json
var toolsJSON []byte

func tools() []mcp.Tool {
	var definitions []struct {
		Name, Description string
		Annotations       mcp.ToolAnnotation
		InputSchema       json.RawMessage
	}
	if err := json.Unmarshal(toolsJSON, &definitions); err != nil {
		panic(err) // the file is embedded, so any test would have shown this
	}
	all := make([]mcp.Tool, len(definitions))
	for i, definition := range definitions {
		all[i] = mcp.NewToolWithRawSchema(definition.Name, definition.Description, definition.InputSchema)
		all[i].Annotations = definition.Annotations
	}
	return all
}
