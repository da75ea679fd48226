package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/secret"
)

// arguments are those of every tool. Numbers may be quoted.
type arguments struct {
	Path, Pattern, Glob, URL, Old, New, Content string
	Offset, Limit, Command                      json.Number
}

const maxChecks = 10

// toolFor returns the offered tool that a call names.
func (c *conversation) toolFor(call adapters.ToolCall) (tool, bool) {
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		return tool{}, false
	}
	return c.tools[i], true
}

func (c *conversation) writes(call adapters.ToolCall) bool {
	t, _ := c.toolFor(call)
	return t.writes
}

// execute runs one call at its place. What the model did wrong is a failed result, not an error.
func (c *conversation) execute(ctx context.Context, place run.Scope, call adapters.ToolCall) (result, error) {
	t, args, mistake := c.understand(call)
	if mistake == nil && t.delegate != nil {
		return t.delegate(c.agent, ctx, place, args)
	}
	return c.use(ctx, place, func() (workspace.Effect, error) {
		if mistake != nil {
			return workspace.Effect{}, mistake
		}
		effect, err := t.run(ctx, c.agent, args)
		if errors.Is(err, workspace.ErrNotAllowed) && slices.Contains(c.job.Statuses, "needs_decision") {
			err = fmt.Errorf("%w. %s", err, say("needs_decision", nil))
		}
		return effect, err
	})
}

// understand finds a call's tool and arguments. Its error is advice for the model.
func (c *conversation) understand(call adapters.ToolCall) (tool, arguments, error) {
	t, offered := c.toolFor(call)
	if !offered {
		return t, arguments{}, errors.New(say("no_such_tool", map[string]any{"Name": call.Name, "Tools": c.request.Tools}))
	}
	if t.name == reportTool {
		return t, arguments{}, nil // handoff reads a report, more forgivingly
	}
	args, err := decode(call.Arguments, t.required)
	if err != nil {
		return t, args, errors.New(say("bad_arguments", map[string]any{"Problem": err, "Name": t.name, "Example": t.example}))
	}
	return t, args, nil
}

// check has the caller run the job's commands, and goes on from the changeset that they leave.
func (a *agent) check(ctx context.Context, place run.Scope, args arguments) (result, error) {
	command, _ := args.Command.Float64() // zero when absent
	switch {
	case command < 0 || command > float64(len(a.job.Commands)) || command != float64(int(command)):
		return failure(say("no_such_command", len(a.job.Commands))), nil
	case a.checks == maxChecks:
		return failure(say("no_more_checks", maxChecks)), nil
	}
	a.checks++
	text, after, err := a.job.Check(ctx, place, a.view.Changeset(), int(command))
	if err == nil && len(after) > 0 {
		a.view.Adopt(after)
	}
	return result{Effect: workspace.Effect{Text: a.redact(text)}}, err
}

func failure(advice string) result { return result{workspace.Effect{Text: advice}, true} }

// decode insists on each required argument: a write that lacks its content must not empty the file.
func decode(text string, required []string) (args arguments, err error) {
	text = cmp.Or(strings.TrimSpace(text), "{}")
	var given map[string]any
	if json.Unmarshal([]byte(text), &given) != nil {
		return args, errors.New("its arguments are not one valid JSON object")
	}
	for _, name := range required {
		if _, ok := given[name].(string); !ok {
			return args, fmt.Errorf("it needs %q, a string", name)
		}
	}
	if err := json.Unmarshal([]byte(text), &args); err != nil {
		return args, errors.New("one of its arguments has the wrong type")
	}
	return args, nil
}

// wholeNumber takes 10.0 for 10, as some wires have no integers, and an absent number for zero.
func wholeNumber(number json.Number) int {
	value, _ := number.Float64()
	return int(max(0, min(value, workspace.MaxFileBytes)))
}

// write puts back the keys that were redacted from the model's sight of the file, or refuses.
func (a *agent) write(path, text string) (workspace.Effect, error) {
	old, _ := a.view.Text(path) // Write reports whatever is wrong with the file
	if !strings.Contains(text, secret.Redacted) || a.redact(old) == old {
		return a.view.Write(path, text)
	}
	originals := map[string][]string{}
	for line := range strings.Lines(old) {
		if shown := strings.TrimSpace(a.redact(line)); strings.Contains(shown, secret.Redacted) {
			originals[shown] = append(originals[shown], strings.TrimSpace(line))
		}
	}
	var restored strings.Builder
	for line := range strings.Lines(text) {
		if shown := strings.TrimSpace(line); strings.Contains(shown, secret.Redacted) {
			if len(originals[shown]) == 0 {
				return workspace.Effect{}, errors.New(say("redacted", path))
			}
			line, originals[shown] = strings.Replace(line, shown, originals[shown][0], 1), originals[shown][1:]
		}
		restored.WriteString(line)
	}
	return a.view.Write(path, restored.String())
}
