package agent

import (
	"fmt"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
)

const (
	maxRestarts    = 3
	maxDigestBytes = 36_000
	maxNoteBytes   = 2000
	bytesPerToken  = 3 // low for code and prose, so that the estimate errs towards a full context
)

// nearlyFull reports whether the next request would leave the model too little of a known context,
// and a fresh start would free enough to be worth what it forgets.
func (c *conversation) nearlyFull() bool {
	if c.ContextTokens == 0 || c.restarts == maxRestarts {
		return false
	}
	messages := c.request.Messages
	// After a single turn, starting afresh would only throw away what the model has just asked for.
	return c.tokens() > c.ContextTokens*4/5 && len(messages) > 3 && weight(messages[1:]) > weight(messages[:1])/2
}

// tokens estimates the size of the next request.
func (c *conversation) tokens() int {
	if c.size.Tokens > 0 {
		return int(c.size.Tokens) + weight(c.request.Messages[c.sent:])/bytesPerToken
	}
	return (len(c.request.System) + weight(c.request.Messages)) / bytesPerToken
}

// overflow follows a request that proved too long. It shows how little the model can take, so
// results are kept shorter from here on.
func (c *conversation) overflow() error {
	if c.untried {
		c.outcome.Continued = false
		c.begin("")
		return nil
	}
	onlyTheBrief := len(c.request.Messages) == 1 && c.restarts == 0
	if onlyTheBrief || c.restarts == maxRestarts {
		c.stop(ContextFull, nil)
		return nil
	}
	c.room = max(minRoom, min(c.room/2, weight(c.request.Messages)/4))
	return c.restart()
}

// restart begins a fresh conversation. Old turns cannot be thinned out in place, since that would
// void the signatures on the reasoning after them.
func (c *conversation) restart() error {
	c.restarts++
	digest, err := run.Once(c.scope.At("restart", c.restarts), func() (string, error) { return c.digest(), nil })
	c.begin(digest)
	return err
}

// digest costs no model call: a model whose context is full could not read what it was to sum up.
func (c *conversation) digest() string {
	share := min(c.room, maxDigestBytes) / 3
	var diff string
	if c.view != nil {
		diff = c.scope.DiffForModel(c.view.Changeset())
	}
	var results []string
	for _, message := range c.request.Messages {
		for _, result := range message.ToolResults {
			results = append(results, result.Text)
		}
	}
	return say("digest", map[string]any{
		"Trail":   newest(c.trail, share),
		"Results": newest(results, share),
		"Changed": c.ownChanges(),
		"Diff":    clip.Head(diff, share, say("diff_cut", nil)),
	})
}

// remember adds a turn to the trail.
func (c *conversation) remember(said adapters.Message, results []adapters.ToolResult) {
	if text := strings.TrimSpace(said.Text); text != "" {
		c.trail = append(c.trail, clip.Head(c.redact(text), maxNoteBytes, "…"))
	}
	for i, call := range said.ToolCalls {
		line := fmt.Sprintf("- %.40s %.160s", call.Name, c.redact(call.Arguments))
		if results[i].IsError {
			line += fmt.Sprintf(" failed: %.160s", results[i].Text)
		}
		c.trail = append(c.trail, line)
	}
}

// newest returns the last texts that fit in limit bytes, in order. The very last is cut if it must be.
func newest(texts []string, limit int) []string {
	var kept []string
	for _, text := range slices.Backward(texts) {
		if len(text) > limit && len(kept) > 0 {
			break
		}
		kept = append(kept, clip.Head(text, max(limit, 0), "…"))
		limit -= len(text) + 1
	}
	slices.Reverse(kept)
	return kept
}

// weight is the bytes of text in messages.
func weight(messages []adapters.Message) (bytes int) {
	for _, message := range messages {
		bytes += len(message.Text)
		for _, call := range message.ToolCalls {
			bytes += len(call.Arguments)
		}
		for _, result := range message.ToolResults {
			bytes += len(result.Text)
		}
	}
	return bytes
}
