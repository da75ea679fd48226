package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// usage is repeated as running totals, so each report overwrites the last.
type usage struct {
	PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount wire.Count
	CandidatesTokenCount, ThoughtsTokenCount, TotalTokenCount          wire.Count
}

type chunk struct {
	Candidates []struct {
		Index                       int
		Content                     struct{ Parts []json.RawMessage }
		FinishReason, FinishMessage string
	}
	PromptFeedback struct{ BlockReason, BlockReasonMessage string }
	UsageMetadata  *usage
}

type reader struct {
	text  strings.Builder
	calls []adapters.ToolCall
	// parts are kept unmerged, since a signature belongs to the very part that carried it.
	parts          []json.RawMessage
	usage          usage
	finish, detail string
}

func (r *reader) Read(frame []byte) (bool, error) {
	c := chunk{UsageMetadata: &r.usage}
	if err := json.Unmarshal(frame, &c); err != nil {
		return false, err
	}
	if feedback := c.PromptFeedback; feedback.BlockReason != "" {
		r.finish, r.detail = "refusal", feedback.BlockReason+" "+feedback.BlockReasonMessage
	}
	for _, candidate := range c.Candidates {
		if candidate.Index != 0 {
			continue
		}
		r.finish = cmp.Or(candidate.FinishReason, r.finish)
		r.detail = cmp.Or(candidate.FinishMessage, r.detail)
		for _, part := range candidate.Content.Parts {
			if err := r.add(part); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

func (r *reader) add(raw json.RawMessage) error {
	var part struct {
		Text, ThoughtSignature string
		Thought                bool
		FunctionCall           *struct {
			ID, Name string
			Args     json.RawMessage
		}
	}
	if err := json.Unmarshal(raw, &part); err != nil {
		return err
	}
	if !part.Thought {
		r.text.WriteString(part.Text)
	}
	if call := part.FunctionCall; call != nil {
		id := cmp.Or(call.ID, wire.NewID())
		r.calls = append(r.calls, adapters.ToolCall{ID: id, Name: call.Name, Arguments: string(call.Args)})
	}
	if part.Text != "" || part.ThoughtSignature != "" || part.FunctionCall != nil {
		r.parts = append(r.parts, raw)
	}
	return nil
}

func (r *reader) Content() int { return len(r.parts) }

func (r *reader) Turn() wire.Turn {
	u := r.usage
	prompt := u.PromptTokenCount.Plus(u.ToolUsePromptTokenCount)
	output := u.CandidatesTokenCount.Plus(u.ThoughtsTokenCount)
	// Gemini leaves out a count that is zero.
	output.Reported = output.Reported || u.TotalTokenCount.Reported
	output.N = max(output.N, u.TotalTokenCount.N-prompt.N)
	turn := wire.Turn{
		Text:     r.text.String(),
		Calls:    r.calls,
		Finish:   r.finish,
		Detail:   r.detail,
		Complete: r.finish != "",
		Wrote:    len(r.parts) > 0,
		Bill:     adapters.Bill{Usage: wire.Usage(prompt, u.CachedContentTokenCount, wire.Count{}, output)},
	}
	if r.parts != nil {
		turn.Replay = r.parts
	}
	return turn
}
