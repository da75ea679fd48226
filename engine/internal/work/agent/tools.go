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
	"triad/engine/internal/settings/secret"
)

// arguments are those of every tool. Numbers may be quoted.
type arguments struct {
	Path, Pattern, Glob, URL, Old, New, Content string
	Offset, Limit                               json.Number
}

func writes(call adapters.ToolCall) bool {
	return call.Name == "edit" || call.Name == "write" || call.Name == "delete"
}

// execute runs one call. Its error is advice for the model.
func (c *conversation) execute(ctx context.Context, call adapters.ToolCall) (workspace.Effect, error) {
	i := slices.IndexFunc(c.request.Tools, func(tool adapters.Tool) bool { return tool.Name == call.Name })
	if i < 0 {
		return workspace.Effect{}, errors.New(say("no_such_tool", map[string]any{"Name": call.Name, "Tools": c.request.Tools}))
	}
	if call.Name == reportTool {
		return workspace.Effect{}, nil // taken once the turn's other calls have run
	}
	args, err := decode(call.Arguments, specs()[call.Name].Parameters.Required)
	if err != nil {
		return workspace.Effect{}, errors.New(say("bad_arguments", map[string]any{"Problem": err, "Name": call.Name, "Example": specs()[call.Name].Example}))
	}
	effect, err := c.perform(ctx, call.Name, args)
	if errors.Is(err, workspace.ErrNotAllowed) && slices.Contains(c.job.Statuses, "needs_decision") {
		err = fmt.Errorf("%w. %s", err, say("needs_decision", nil))
	}
	return effect, err
}

func (a *agent) perform(ctx context.Context, tool string, args arguments) (workspace.Effect, error) {
	switch tool {
	case "read":
		return a.view.Read(args.Path, wholeNumber(args.Offset), wholeNumber(args.Limit))
	case "glob":
		return a.view.Glob(ctx, args.Pattern)
	case "grep":
		return a.view.Grep(ctx, args.Pattern, args.Path, args.Glob)
	case "edit":
		return a.view.Edit(args.Path, args.Old, args.New)
	case "write":
		return a.write(args.Path, args.Content)
	case "delete":
		return a.view.Delete(args.Path)
	default:
		text, err := a.job.Fetch.Text(ctx, args.URL)
		return workspace.Effect{Text: cmp.Or(text, say("empty_page", nil))}, err
	}
}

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
