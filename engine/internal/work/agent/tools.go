package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"triad/adapters"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// arguments are those of every tool. Numbers may be quoted.
type arguments struct {
	Path, To, Pattern, Glob, URL, Old, New, Content string
	Offset, Limit, Context, Before, After           json.Number
	Command                                         scalar
	// All, Append and Part are other agents' arguments, which change what a call means.
	All, Append, Part scalar

	// required holds the required arguments by name.
	required map[string]string
	// given names all that have a value.
	given []string
}

// scalar is a number, a truth value or a string, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(data)
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func (s scalar) isTrue() bool { return strings.EqualFold(string(s), "true") }

// isGiven is false for what only fills the place of an optional argument.
func (s scalar) isGiven() bool { return !slices.Contains([]scalar{"", "null", "0", "[]"}, s) }

const maxChecks = 10

// toolFor returns the offered tool that a call names.
func (c *conversation) toolFor(call adapters.ToolCall) (tool, bool) {
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		return tool{}, false
	}
	return c.tools[i], true
}

func (c *conversation) offers(call adapters.ToolCall) bool {
	_, offered := c.toolFor(call)
	return offered
}

func (c *conversation) writes(call adapters.ToolCall) bool {
	t, _ := c.toolFor(call)
	return t.writes
}

// execute runs one call at its place. What the model did wrong is a failed result, not an error.
func (c *conversation) execute(ctx context.Context, place run.Scope, call adapters.ToolCall) (result, error) {
	t, args, mistake := c.understand(call)
	if mistake == nil && t.delegate != nil {
		done, err := t.delegate(c.agent, ctx, place, args)
		done.Text = t.withIgnored(done.Text, args)
		return done, err
	}
	return c.use(ctx, place, func() (workspace.Effect, error) {
		if mistake != nil {
			return workspace.Effect{}, mistake
		}
		effect, err := t.run(c.agent, ctx, args)
		if errors.Is(err, workspace.ErrNotAllowed) && slices.Contains(c.job.Statuses, "needs_decision") {
			err = fmt.Errorf("%w. %s", err, say("needs_decision", nil))
		}
		effect.Text = t.withIgnored(effect.Text, args)
		return effect, err
	})
}

// withIgnored adds to a result which of the call's arguments the tool does not have.
func (t tool) withIgnored(text string, args arguments) string {
	var properties map[string]any
	_ = json.Unmarshal([]byte(t.properties), &properties) // the table holds valid JSON
	known := slices.Sorted(maps.Keys(properties))
	ignored := slices.DeleteFunc(slices.Sorted(slices.Values(args.given)), func(name string) bool {
		return slices.Contains(known, strings.ToLower(name)) || slices.Contains(t.foreign, name)
	})
	if len(ignored) == 0 {
		return text
	}
	return text + "\n" + say("ignored_arguments", map[string]any{"Name": t.name, "Ignored": ignored, "Known": known})
}

// understand finds a call's tool and arguments. Its error is advice for the model.
func (c *conversation) understand(call adapters.ToolCall) (tool, arguments, error) {
	t, offered := c.toolFor(call)
	if !offered {
		advice := say("no_such_tool", map[string]any{"Name": call.Name, "Tools": c.request.Tools})
		return t, arguments{}, errors.New(advice)
	}
	if t.name == reportTool {
		return t, arguments{}, nil // handoff reads a report, more forgivingly
	}
	args, err := decode(call.Arguments, t.required)
	if err != nil {
		advice := say("bad_arguments", map[string]any{"Problem": err, "Name": t.name, "Example": t.example})
		return t, args, errors.New(advice)
	}
	return t, args, nil
}

// check has the caller run the job's commands, and goes on from the changeset that they leave.
func (a *agent) check(ctx context.Context, place run.Scope, args arguments) (result, error) {
	command, known := a.job.commandNumber(strings.TrimSpace(string(args.Command)))
	switch {
	case !known:
		return failure(say("no_such_command", len(a.job.Commands))), nil
	case a.checks == maxChecks:
		return failure(say("no_more_checks", maxChecks)), nil
	}
	a.checks++
	text, after, err := a.job.Check(ctx, place, a.view.Changeset(), command)
	if err == nil && len(after) > 0 {
		a.view.Adopt(after)
	}
	return result{Effect: workspace.Effect{Text: a.redact(text)}}, err
}

// commandNumber reads check's argument: a number, one of the job's commands word for word, or nothing for all.
func (j Job) commandNumber(given string) (number int, known bool) {
	if i := slices.Index(j.Commands, given); i >= 0 || slices.Contains([]string{"", "null", "all"}, given) {
		return i + 1, true
	}
	number, err := strconv.Atoi(strings.TrimSuffix(given, ".0"))
	return number, err == nil && number >= 0 && number <= len(j.Commands)
}

// decode insists on each required argument: a write that lacks its content must not empty the file.
func decode(text string, required []string) (args arguments, err error) {
	text = cmp.Or(strings.TrimSpace(text), "{}")
	var given map[string]any
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return args, errors.New("its arguments are not one valid JSON object")
	}
	for name, value := range given {
		if value != nil && value != "" && value != false {
			args.given = append(args.given, name)
		}
	}
	args.required = map[string]string{}
	for _, name := range required {
		value, ok := given[name].(string)
		if !ok {
			return args, fmt.Errorf("it needs %q, a string", name)
		}
		args.required[name] = value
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
