package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

type chunk struct {
	Choices []struct {
		Index          int
		Delta, Message *delta
		FinishReason   string `json:"finish_reason"`
		Usage          json.RawMessage
	}
	Usage json.RawMessage
	Groq  struct{ Usage json.RawMessage } `json:"x_groq"`
}

type delta struct {
	Content          content
	Refusal          string
	Reasoning        content
	ReasoningContent string                       `json:"reasoning_content"`
	ReasoningDetails []wire.Object                `json:"reasoning_details"`
	ToolCalls        []map[string]json.RawMessage `json:"tool_calls"`
}

type reader struct {
	text, refusal strings.Builder
	reasoning     reasoning
	calls         calls
	usage         usage
	finish        string
	// answered says that a choice came, and ended that the reply is known to be whole.
	answered, ended bool
}

func newReader() *reader {
	return &reader{calls: calls{byID: map[string]*call{}, byIndex: map[int]*call{}}}
}

func (r *reader) Read(frame []byte) (bool, error) {
	if string(frame) == wire.Done {
		r.ended = r.answered
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(frame, &c); err != nil {
		return false, err
	}
	r.usage.update(c.Groq.Usage)
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		r.answered = true
		r.finish = cmp.Or(choice.FinishReason, r.finish)
		r.usage.update(choice.Usage)
		// Some servers repeat the whole message beside or after the deltas.
		if choice.Delta == nil && choice.Message != nil && !r.wrote() {
			choice.Delta = choice.Message
			r.ended = true
		}
		if err := r.add(choice.Delta); err != nil {
			return false, err
		}
	}
	r.usage.update(c.Usage)
	return false, nil
}

func (r *reader) add(d *delta) error {
	if d == nil {
		return nil
	}
	r.text.WriteString(d.Content.text)
	r.refusal.WriteString(d.Refusal)
	r.reasoning.add(d)
	for _, fields := range d.ToolCalls {
		if err := r.calls.add(fields); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Content() int {
	return r.text.Len() + r.refusal.Len() + r.reasoning.size() + r.calls.size
}

func (r *reader) wrote() bool {
	return r.text.Len() > 0 || len(r.calls.list) > 0 || r.reasoning.present()
}

func (r *reader) Turn() wire.Turn {
	raw := r.text.String()
	turn := wire.Turn{
		Text:     withoutThinking(raw, r.reasoning.present()),
		Finish:   r.finish,
		Complete: r.ended || r.finish != "",
		Wrote:    r.wrote(),
		CutAtCap: r.finish == "",
		Bill:     r.usage.bill(),
	}
	if r.refusal.Len() > 0 {
		turn.Finish, turn.Detail = "refusal", r.refusal.String()
	}
	kept := replay{Message: r.reasoning.fields(turn.Text)}
	if turn.Text != raw {
		kept.Message["content"] = raw
	}
	turn.Calls, kept.Calls = r.calls.finished()
	if len(kept.Message) > 0 || len(turn.Calls) > 0 {
		turn.Replay = kept
	}
	return turn
}

// content is a string, null, or a list of text and thinking parts.
type content struct {
	text, thinking string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking content
	}
	err := json.Unmarshal(data, &parts)
	var text, thinking strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		thinking.WriteString(part.Thinking.text)
	}
	c.text, c.thinking = text.String(), thinking.String()
	return err
}

// usage holds every vendor's names for the counts. Streams repeat running totals, so each report
// overwrites the last, field by field.
type usage struct {
	Prompt        wire.Count `json:"prompt_tokens"`
	Completion    wire.Count `json:"completion_tokens"`
	Total         wire.Count `json:"total_tokens"`
	DeepSeekHit   wire.Count `json:"prompt_cache_hit_tokens"`
	KimiCached    wire.Count `json:"cached_tokens"`
	Created       wire.Count `json:"cache_creation_input_tokens"`
	PromptDetails struct {
		Cached  wire.Count `json:"cached_tokens"`
		Written wire.Count `json:"cache_write_tokens"`
		Created wire.Count `json:"cache_creation_input_tokens"`
	} `json:"prompt_tokens_details"`

	Cost        json.RawMessage
	Ticks       json.RawMessage `json:"cost_in_usd_ticks"`
	OwnKey      bool            `json:"is_byok"`
	CostDetails struct {
		Upstream json.RawMessage `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *usage) update(report json.RawMessage) {
	_ = decode(report, u) // a field of an odd type is skipped, and must not cost the reply
}

func (u *usage) bill() adapters.Bill {
	// xAI and Gemini count reasoning in the total, but not in the completion.
	output := u.Completion
	if u.Prompt.N > 0 {
		output.N = max(output.N, u.Total.N-u.Prompt.N)
	}
	details := u.PromptDetails
	read := wire.Largest(details.Cached, u.DeepSeekHit, u.KimiCached)
	write := wire.Largest(details.Written, details.Created, u.Created)
	// With the user's own upstream key, OpenRouter's cost is only its fee.
	costs := []json.RawMessage{u.Cost}
	if u.OwnKey {
		costs = append(costs, u.CostDetails.Upstream)
	}
	return adapters.Bill{
		Usage:   wire.Usage(u.Prompt, read, write, output),
		CostUSD: cmp.Or(wire.Cost(1, costs...), wire.Cost(1e10, u.Ticks)),
	}
}
