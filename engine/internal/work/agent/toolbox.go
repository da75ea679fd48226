package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

const reportTool = "report"

// tool is all that there is to one of an agent's tools.
type tool struct {
	name, description string
	// properties is JSON Schema, with only those keywords that every wire takes. It stays text to keep
	// its order, which is the order in which a model writes the arguments.
	properties string
	required   []string
	// foreign are other agents' arguments, which it heeds without offering them.
	foreign []string
	// example is shown to a model whose arguments were malformed.
	example string
	// writes says that the tool may change the view, so that it never runs beside another call.
	writes bool
	// extra marks a tool of Job.Extra.
	extra bool
	// needs, if set, says whether a job has what the tool works with.
	needs func(Job) bool
	// A tool has either run or delegate. The outcome of run is journaled, and its error is advice for the
	// model. delegate journals its own work under place, and its error stops the run.
	run      toolFunc
	delegate func(a *agent, ctx context.Context, place run.Scope, args arguments) (result, error)
}

type toolFunc func(a *agent, ctx context.Context, args arguments) (workspace.Effect, error)

// toolbox holds every tool in the order in which they are offered. That order is fixed, so that
// agents of a role share a cache.
var toolbox = []tool{
	{
		name:        "check",
		description: "Run the job's commands on your change so far, and see how they end.",
		properties: `{
			"command": {"type": "integer", "description": "One command's number. All of them by default."}}`,
		example:  `{"command": 1}`,
		writes:   true, // formatters may run with the commands
		needs:    func(j Job) bool { return j.Check != nil },
		delegate: (*agent).check,
	},
	{
		name:        "delete",
		description: "Delete a file.",
		properties: `{
			"path": {"type": "string"}}`,
		required: []string{"path"},
		foreign:  []string{"part"},
		example:  `{"path": "src/unused.go"}`,
		writes:   true,
		run:      (*agent).remove,
	},
	{
		name:        "edit",
		description: "Replace one passage of a file. Read the file first.",
		properties: `{
			"path": {"type": "string"},
			"old": {"type": "string", "description": "Copied from the file without line numbers, and long enough to occur only once."},
			"new": {"type": "string", "description": "What takes its place. Empty removes it."}}`,
		required: []string{"path", "old", "new"},
		foreign:  []string{"all"},
		example:  `{"path": "src/main.go", "old": "return a - b", "new": "return a + b"}`,
		writes:   true,
		run:      (*agent).edit,
	},
	{
		name:        "fetch",
		description: "Get a web page as text. Only the hosts that the user allowed can be reached.",
		properties: `{
			"url": {"type": "string"}}`,
		required: []string{"url"},
		example:  `{"url": "https://example.com/docs"}`,
		needs:    func(j Job) bool { return j.Fetch != nil },
		run: func(a *agent, ctx context.Context, args arguments) (workspace.Effect, error) {
			text, err := a.job.Fetch.Text(ctx, args.URL)
			return workspace.Effect{Text: cmp.Or(text, say("empty_page", nil))}, err
		},
	},
	{
		name:        "glob",
		description: "List files by name. A pattern without a slash matches in every folder.",
		properties: `{
			"pattern": {"type": "string", "description": "Such as src/**/*.go or *config*."}}`,
		required: []string{"pattern"},
		example:  `{"pattern": "src/**/*.go"}`,
		run: looking(func(ctx context.Context, view *workspace.View, args arguments) (workspace.Effect, error) {
			return view.Glob(ctx, args.Pattern)
		}),
	},
	{
		name:        "grep",
		description: "Find the lines that match a regular expression, with their paths and line numbers.",
		properties: `{
			"pattern": {"type": "string", "description": "RE2 syntax. Start with (?i) for any letter case."},
			"path": {"type": "string", "description": "A file or folder. Everywhere by default."},
			"glob": {"type": "string", "description": "Only files that match, such as *.go."},
			"context": {"type": "integer", "description": "Lines to show before and after each match."}}`,
		required: []string{"pattern"},
		foreign:  []string{"before", "after"},
		example:  `{"pattern": "func Parse", "path": "src", "glob": "*.go"}`,
		run: looking(func(ctx context.Context, view *workspace.View, args arguments) (workspace.Effect, error) {
			before, after := cmp.Or(args.Before, args.Context), cmp.Or(args.After, args.Context)
			return view.Grep(ctx, args.Pattern, args.Path, args.Glob, wholeNumber(before), wholeNumber(after))
		}),
	},
	{
		name:        "move",
		description: "Rename or move a file. What refers to it is not changed.",
		properties: `{
			"path": {"type": "string"},
			"to": {"type": "string", "description": "The file's new path, which must not exist."}}`,
		required: []string{"path", "to"},
		example:  `{"path": "src/old.go", "to": "src/new.go"}`,
		writes:   true,
		run:      (*agent).move,
	},
	{
		name: "read",
		description: "Read a text file as it is now. " +
			"Each line starts with its number and a tab, which are not part of the file.",
		properties: `{
			"path": {"type": "string", "description": "Relative to the repository's root."},
			"offset": {"type": "integer", "description": "First line to show, from 1."},
			"limit": {"type": "integer", "description": "Most lines to show."}}`,
		required: []string{"path"},
		example:  `{"path": "src/main.go", "offset": 1, "limit": 200}`,
		run: looking(func(_ context.Context, view *workspace.View, args arguments) (workspace.Effect, error) {
			return view.Read(args.Path, wholeNumber(args.Offset), wholeNumber(args.Limit))
		}),
	},
	{
		name: "replace",
		description: "Replace a literal text wherever it occurs, in every file that you may change. " +
			"It also matches inside longer words, so grep first.",
		properties: `{
			"old": {"type": "string"},
			"new": {"type": "string"},
			"glob": {"type": "string", "description": "Only files that match, such as *.go."}}`,
		required: []string{"old", "new"},
		foreign:  []string{"path"},
		example:  `{"old": "parseDate(", "new": "readDate(", "glob": "*.js"}`,
		writes:   true,
		run:      (*agent).replace,
	},
	{
		name:        "shell",
		description: "Run a shell command in a copy of the repository with your change, and see its output.",
		properties: `{
			"command": {"type": "string"}}`,
		required: []string{"command"},
		example:  `{"command": "git log --oneline -5"}`,
		writes:   true,
		needs:    Job.hasShell,
		delegate: (*agent).shell,
	},
	{
		name:        "write",
		description: "Create a file, or replace all of one. To change a part, use edit.",
		properties: `{
			"path": {"type": "string"},
			"content": {"type": "string", "description": "The whole file. Whatever you leave out is lost."}}`,
		required: []string{"path", "content"},
		foreign:  []string{"append", "part"},
		example:  `{"path": "notes.txt", "content": "first line\nsecond line\n"}`,
		writes:   true,
		run: func(a *agent, _ context.Context, args arguments) (workspace.Effect, error) {
			switch {
			case args.Append.isTrue() || slices.Contains([]scalar{"a", "append"}, args.Append):
				return workspace.Effect{}, errors.New(say("no_append", nil))
			case args.Part.isGiven():
				return workspace.Effect{}, errors.New(say("no_part", "write"))
			}
			return a.write(args.Path, args.Content)
		},
	},
	{
		name:        reportTool,
		description: "End your work. The next reader sees this report and nothing else that you said.",
		properties: `{
			"status": {"type": "string", "enum": ["STATUSES"]},
			"summary": {"type": "string", "description": "What you found or did, in a few sentences."},
			"evidence": {"type": "string", "description": "What shows it: path:line, quotes, URLs."},
			"findings": {"type": "array", "maxItems": 30, "items": {"type": "string"}, "description": "Points worth knowing that do not block."},
			"blocking": {"type": "array", "maxItems": 30, "items": {"type": "string"}, "description": "Defects that must be mended before the work is accepted."},
			"unresolved": {"type": "array", "maxItems": 30, "items": {"type": "string"}, "description": "Open questions."},
			"neededFiles": {"type": "array", "maxItems": 30, "items": {"type": "string"}, "description": "Files that you need to change and may not."}}`,
		required: []string{"status", "summary"},
		// A report is taken once the turn's other calls have run.
		run: func(*agent, context.Context, arguments) (workspace.Effect, error) { return workspace.Effect{}, nil },
	},
}

// offered returns the tools that the job has.
func (j Job) offered() (tools []tool) {
	for _, t := range toolbox {
		switch {
		case t.name == reportTool && len(j.statuses()) > 0:
			choices, _ := json.Marshal(j.statuses())
			t.properties = strings.Replace(t.properties, `["STATUSES"]`, string(choices), 1)
		case t.name == reportTool || !j.has(t.name) || t.needs != nil && !t.needs(j):
			continue
		}
		tools = append(tools, t)
	}
	for _, t := range j.Extra {
		tools = append(tools, t.tool())
	}
	return tools
}

// spec is a tool as the model is told of it.
func (t tool) spec() adapters.Tool {
	schema, _ := json.Marshal(struct { // the table holds valid JSON
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required,omitempty"`
		Unlisted   bool            `json:"additionalProperties"` // strict servers refuse a schema without it
	}{"object", json.RawMessage(t.properties), t.required, false})
	return adapters.Tool{Name: t.name, Description: t.description, Schema: schema}
}

// looking makes a tool that only reads, from the agent's own view or from the one that Explorer.View gives.
func looking(look func(context.Context, *workspace.View, arguments) (workspace.Effect, error)) toolFunc {
	return func(a *agent, ctx context.Context, args arguments) (workspace.Effect, error) {
		if !a.job.looksElsewhere() {
			return look(ctx, a.view, args)
		}
		view, err := a.job.explorer.View(ctx, a.view.Changeset())
		if err != nil {
			return workspace.Effect{}, err
		}
		effect, err := look(ctx, view, args)
		return workspace.Effect{Text: effect.Text}, err // what another view holds is no base for a change
	}
}
