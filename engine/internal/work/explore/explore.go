// Package explore lets a model look through the files before it answers, within bounds on its steps
// and its cost. Reviews and questions both use it.
package explore

import (
	"context"
	_ "embed" // for the prompts
	"fmt"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/git"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
)

const (
	// maxSteps is the most turns that a model takes, unless the settings allow fewer.
	maxSteps = 20
	// maxNotesBytes is how much of what a model has read is shown to it again when it must conclude.
	maxNotesBytes = 60_000
)

//go:embed conclude.tmpl
var concludeText string

var concludePrompt = prompt.New(concludeText)

// ReadingTools are the tools that only read.
func ReadingTools() []string { return []string{"read", "glob", "grep"} }

// Steps is the most turns that a model gets under today's settings.
func Steps(setup run.Setup) int { return min(maxSteps, setup.Config.Settings.MaxSteps) }

// Files is what a model's tools see: the workspace, a git revision of it, or either with changes.
type Files struct {
	// Checkout is nil for the work tree as it is.
	Checkout *git.Checkout
	Changes  workspace.Changeset
}

// FilesAt returns the files of a revision or, without one, those of the work tree.
func FilesAt(setup run.Setup, revision *git.Revision) Files {
	if revision == nil {
		return Files{}
	}
	return Files{Checkout: revision.In(setup.Workspace)}
}

// Overlay is what must be laid over the work tree at this moment to get the files, and then more.
func (f Files) Overlay(ctx context.Context, more workspace.Changeset) (workspace.Changeset, error) {
	if f.Checkout == nil {
		return f.Changes.With(more), nil
	}
	revision, err := f.Checkout.Overlay(ctx)
	return revision.With(f.Changes).With(more), err
}

// View returns the files, with more laid over them, for reading.
func (f Files) View(ctx context.Context, setup run.Setup, more workspace.Changeset) (*workspace.View, error) {
	overlay, err := f.Overlay(ctx, more)
	return setup.Workspace.View(overlay, workspace.Writable{}), err
}

// Run does a job on the files. A model that runs out of steps, money or context before it has
// answered is asked once more, without tools and in the given format, if there is one.
func (f Files) Run(
	ctx context.Context, place run.Scope, job agent.Job, format *adapters.JSONFormat,
) (agent.Result, error) {
	job.Base, job.May.Any = f.Changes, slices.Contains(job.Tools, "write")
	explorer := agent.Explorer{Enough: allowance(job)}
	if f.Checkout != nil {
		explorer.View = func(ctx context.Context, own workspace.Changeset) (*workspace.View, error) {
			return f.View(ctx, place.Setup, own)
		}
	}
	result, err := agent.Explore(ctx, place, job, explorer)
	unfinished := slices.Contains([]string{agent.MaxSteps, agent.Repeating, agent.ContextFull}, result.StopReason)
	if err != nil || !unfinished || result.NoTools || len(job.Tools) == 0 {
		return result, err
	}
	place.Warn("model %q did not finish looking around, and was asked to answer from what it had read", result.ModelID)
	return conclude(ctx, place.At("conclude"), job, format, result)
}

// conclude starts a new request, since a model that is offered tools may only call them again.
func conclude(
	ctx context.Context, place run.Scope, job agent.Job, format *adapters.JSONFormat, result agent.Result,
) (agent.Result, error) {
	room := maxNotesBytes
	if target, err := place.Config.Target(result.ModelID); err == nil && target.Caps.ContextTokens > 0 {
		room = min(room, target.Caps.ContextTokens/2)
	}
	question := prompt.Paragraphs(job.Brief, concludePrompt.Fill(notes(result.Conversation, room)))
	request := adapters.Request{
		System: job.System, Messages: []adapters.Message{{Role: adapters.User, Text: question}}, JSON: format,
		MaxTokens: job.Params.MaxTokens, Temperature: job.Params.Temperature, Thinking: job.Params.Thinking,
	}
	answer, err := place.AskWhole(ctx, dispatch.Call{ModelID: result.ModelID, Reviewer: job.Reviewer, Request: request})
	result.CutText += answer.CutText
	if err != nil {
		return result, err
	}
	result.Output = strings.TrimSpace(answer.Message.Text)
	result.PartlySeen = answer.PartlySeen
	result.Ms += answer.Ms
	switch {
	case answer.Truncated:
		result.StopReason = agent.CutOff
	case result.Output != "":
		result.StopReason, result.Complaint = agent.Completed, ""
		if talk := result.Conversation; talk != nil {
			talk.Messages = append(talk.Messages, adapters.Message{Role: adapters.Assistant, Text: result.Output})
		}
	}
	return result, nil
}

// notes are a conversation's calls with their results, each cut to an equal share of room.
func notes(talk *agent.Conversation, room int) string {
	if talk == nil {
		return ""
	}
	var entries []string
	var calls []adapters.ToolCall
	for _, message := range talk.Messages {
		for i, result := range message.ToolResults {
			entry := fmt.Sprintf("%s %.500s\n%s", calls[i].Name, calls[i].Arguments, result.Text)
			if !slices.Contains(entries, entry) {
				entries = append(entries, entry)
			}
		}
		calls = message.ToolCalls
		if message.Role == adapters.Assistant && message.Text != "" {
			entries = append(entries, message.Text)
		}
	}
	for i, entry := range entries {
		entries[i] = clip.Head(entry, room/(len(entries)-i), "…")
		room = max(room-len(entries[i]), 0)
	}
	return strings.Join(entries, "\n\n")
}
