package openai

import (
	"cmp"
	"encoding/json"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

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
