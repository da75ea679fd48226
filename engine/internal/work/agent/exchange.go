package agent

import (
	"slices"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
)

// ConversationOf makes a conversation of a request without tools and its answer. A job with the same
// system prompt and no tools can go on from it.
func ConversationOf(request adapters.Request, answer dispatch.Answer) *Conversation {
	c := conversation{request: request}
	return &Conversation{
		ModelID: answer.ModelID, Preamble: c.preamble(), Size: answer.Size, Sent: len(request.Messages),
		Messages: append(slices.Clone(request.Messages), answer.Message),
	}
}
