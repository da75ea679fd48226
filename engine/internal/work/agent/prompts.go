package agent

import (
	_ "embed" // for the prompts
	"strings"

	"triad/engine/internal/text/prompt"
)

var (
	//go:embed prompts/parts.tmpl
	partsText string
	parts     = prompt.New(partsText)
)

// say fills in the prompt of that name.
func say(name string, data any) string { return strings.TrimSpace(parts.FillPart(name, data)) }
