package engine

import (
	"strings"

	"triad/engine/internal/fault"
)

// withExample ends the refusal of a tool's arguments with a call that works, unless it has its own.
func withExample(tool string, err error) error {
	example := map[string]string{
		"tri_run":                `{"task":"Write a haiku about rain"}`,
		"tri_review":             `{"git":"working"}, {"files":["main.go"]} or {"content":"…"}`,
		"tri_ask":                `{"question":"Is this lock needed?","files":["cache.go"]}`,
		"team_delegate":          `{"task":"Fix Add","files":["add.go"],"commands":["go test ./..."]}`,
		"agent_delegate":         `{"role":"worker","task":"Fix Add","files":["add.go"]}`,
		"agent_orchestrate":      `{"task":"Fix Add","plan":["explore"]}`,
		"agent_delegation_route": `{"scopeCount":2,"risk":"low","taskKind":"implementation"}`,
	}[tool]
	kind := fault.KindOf(err)
	aboutArguments := kind == fault.Argument || kind == fault.Limit || kind == fault.Guard
	if example == "" || !aboutArguments || strings.Contains(err.Error(), `{"`) {
		return err
	}
	return fault.New(kind, "%w. A valid call: %s", err, example)
}
