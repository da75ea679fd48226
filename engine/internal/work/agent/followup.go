package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/text/prompt"
)

// Conversation is what a job said and heard, in a form that can be stored. A later job that goes on
// from it sends the same bytes first, which the vendor's prompt cache then pays for.
type Conversation struct {
	ModelID string `json:"modelId"`
	// Preamble is a hash of the system prompt and the tools.
	Preamble string             `json:"preamble"`
	Messages []adapters.Message `json:"messages"`
	// Size is that of the last request, which held the first Sent messages.
	Size dispatch.Size `json:"size"`
	Sent int           `json:"sent"`
	// Called says that the model has shown that it can call tools.
	Called bool `json:"called,omitempty"`
	// Extra names the caller's own tools, which are no part of Preamble.
	Extra []string `json:"extra,omitempty"`
	// Partial are the files of which the model has seen only a part.
	Partial []string `json:"partial,omitempty"`
	// Files holds a hash of each file as the agent last knew it.
	Files map[string]string `json:"files,omitempty"`
}

func (c *conversation) preamble() string {
	builtIn := slices.DeleteFunc(slices.Clone(c.request.Tools), func(t adapters.Tool) bool {
		return slices.Contains(c.job.extraNames(), t.Name)
	})
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", c.request.System, builtIn))
	return hex.EncodeToString(sum[:])
}

// keep returns the conversation of a job that has stopped, or nil if the model could not take it all in.
func (c *conversation) keep() *Conversation {
	if c.outcome.StopReason == ContextFull || c.outcome.PartlySeen {
		return nil
	}
	kept := &Conversation{
		ModelID: c.outcome.ModelID, Preamble: c.preamble(), Size: c.size, Sent: c.sent, Called: c.skill.called,
		Extra: c.job.extraNames(), Partial: c.partlyShown(),
	}
	for _, message := range c.request.Messages {
		kept.Messages = append(kept.Messages, c.withoutKeys(message))
	}
	if c.view != nil {
		kept.Files = c.view.Known()
	}
	return kept
}

// withoutKeys redacts what the model wrote, which is verbatim until here because it may become a change.
func (a *agent) withoutKeys(message adapters.Message) adapters.Message {
	message.Text = a.redact(message.Text)
	message.ToolCalls = slices.Clone(message.ToolCalls)
	for i, call := range message.ToolCalls {
		message.ToolCalls[i].Arguments = a.redact(call.Arguments)
	}
	if replay := message.Replay; replay != nil && a.redact(string(replay.Blocks)) != string(replay.Blocks) {
		message.Replay = nil
	}
	return message
}

// takeUp starts the history from the job's earlier conversation, and reports whether it could.
func (c *conversation) takeUp() bool {
	earlier := c.job.Continue
	if earlier == nil || c.job.FollowUp == "" || earlier.ModelID != c.job.ModelID {
		return false
	}
	c.skill.called = earlier.Called
	for _, path := range earlier.Partial {
		c.sights[path] = &sight{}
	}
	if earlier.Preamble != c.preamble() {
		return false
	}
	messages := slices.Clone(earlier.Messages)
	if !slices.Equal(earlier.Extra, c.job.extraNames()) {
		for i := range messages {
			messages[i].Replay = nil // signed reasoning is bound to the tools that were offered
		}
	}
	c.recallSights(messages)
	if messages[len(messages)-1].Role == adapters.User {
		// Some servers refuse a user's text straight after tool results, or after another such text.
		messages = append(messages, adapters.Message{Role: adapters.Assistant, Text: say("paused", nil)})
	}
	notes := say("going_on", map[string]any{"Outdated": c.Outdated, "Tools": len(c.tools) > 0, "MaxSteps": c.MaxSteps})
	next := adapters.Message{Role: adapters.User, Text: prompt.Paragraphs(c.job.FollowUp, notes)}
	c.request.Messages = append(messages, next)
	c.size, c.sent, c.untried = earlier.Size, earlier.Sent, true
	c.unread = slices.DeleteFunc(slices.Clone(c.Outdated), func(path string) bool {
		return slices.Contains(c.job.Base.Paths(), path)
	})
	// A third of the context must be left for the work.
	return c.ContextTokens == 0 || c.tokens() <= c.ContextTokens*2/3
}

// canonical returns a file's own name, or nothing for a name that no tool would take.
func (a *agent) canonical(name string) string {
	path, _ := a.scope.Workspace.Clean(name)
	return path
}

// ConversationOf makes a conversation of a request without tools and its answer. A job with the same
// system prompt and no tools can go on from it.
func ConversationOf(request adapters.Request, answer dispatch.Answer) *Conversation {
	c := conversation{agent: &agent{}, request: request}
	return &Conversation{
		ModelID: answer.ModelID, Preamble: c.preamble(), Size: answer.Size, Sent: len(request.Messages),
		Messages: append(slices.Clone(request.Messages), answer.Message),
	}
}
