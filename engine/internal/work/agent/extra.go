package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"triad/adapters"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// Tool is a tool of the caller's own.
type Tool struct {
	Name, Description string
	Arguments         []Argument
	// Run's outcome is journaled, so a resume does not call it again: read what was done from Result.Used.
	// Its error is advice for the model.
	Run func(args map[string]string, write WriteFunc) (workspace.Effect, error)
}

// Argument is a string that a Tool requires.
type Argument struct{ Name, Description string }

// WriteFunc is the write tool with its guards. The file changes when Tool.Run returns the effect.
type WriteFunc func(path, text string) (workspace.Effect, error)

// Use is a call of a Tool that succeeded.
type Use struct {
	Tool      string
	Arguments map[string]string
}

// UsesTools reports whether a model works through triad's tools, as far as is known. An agent program
// and a model in whole-file mode do not. The answer may change, so a run must journal it.
func UsesTools(ctx context.Context, setup run.Setup, modelID string) (bool, error) {
	target, err := setup.Config.Target(modelID)
	if err != nil || target.Program != nil {
		return false, err
	}
	callsTools, err := setup.CallsTools(target)
	if err != nil || !callsTools {
		return false, err
	}
	needsWhole, err := setup.NeedsWholeFiles(ctx, target)
	return !needsWhole && err == nil, err
}

// tool lets the caller's tool run as any other, and never beside one, since it may write.
func (t Tool) tool() tool {
	made := tool{name: t.Name, description: t.Description, writes: true, extra: true}
	var properties, example []string
	for _, argument := range t.Arguments {
		description, _ := json.Marshal(argument.Description) // a string always encodes
		property := fmt.Sprintf(`%q: {"type": "string", "description": %s}`, argument.Name, description)
		properties = append(properties, property)
		example = append(example, fmt.Sprintf(`%q: "..."`, argument.Name))
		made.required = append(made.required, argument.Name)
	}
	made.properties = "{" + strings.Join(properties, ", ") + "}"
	made.example = "{" + strings.Join(example, ", ") + "}"
	made.run = func(a *agent, _ context.Context, args arguments) (workspace.Effect, error) {
		return t.Run(args.required, a.write)
	}
	return made
}

// noteUse takes a call that succeeded.
func (c *conversation) noteUse(call adapters.ToolCall) {
	t, args, _ := c.understand(call)
	if !t.extra {
		return
	}
	for name, value := range args.required {
		args.required[name] = c.redact(value)
	}
	c.outcome.Used = append(c.outcome.Used, Use{t.name, args.required})
}

func (j Job) extraNames() (names []string) {
	for _, t := range j.Extra {
		names = append(names, t.Name)
	}
	return names
}
