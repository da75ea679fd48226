package adapters

import "cmp"

// LeastThinkingBudget is the smallest budget under Quirks.BudgetThinking. The output cap must exceed it.
const LeastThinkingBudget = 1024

// Quirks is what a model's refusals have taught about the requests that it takes. The zero value
// changes nothing.
type Quirks struct {
	// NoTools makes a request with tools fail before it is sent.
	NoTools bool `json:"noTools,omitempty"`
	// NoVision does the same for an image in the last message. Older images give way to a line of text.
	NoVision      bool `json:"noVision,omitempty"`
	NoTemperature bool `json:"noTemperature,omitempty"`
	// IgnoresTools marks a model that accepts tools and does not use them. It alters no request.
	IgnoresTools bool `json:"ignoresTools,omitempty"`

	NoJSONSchema bool `json:"noJsonSchema,omitempty"`
	NoJSONMode   bool `json:"noJsonMode,omitempty"`
	// LegacySchema sends schemas to Gemini in its older fields, which take a subset of JSON Schema.
	LegacySchema bool `json:"legacySchema,omitempty"`

	NoThinkingOn  bool `json:"noThinkingOn,omitempty"`
	NoThinkingOff bool `json:"noThinkingOff,omitempty"`
	// BudgetThinking asks Anthropic for a thinking budget instead of adaptive thinking.
	BudgetThinking bool `json:"budgetThinking,omitempty"`
	// RefusedEffort is one level that is not sent; with NoEffort none is.
	RefusedEffort string `json:"refusedEffort,omitempty"`
	NoEffort      bool   `json:"noEffort,omitempty"`

	// CapField names the output cap on the OpenAI chat wire, in place of the vendor's usual name.
	CapField string `json:"capField,omitempty"`
	// MaxTokens is the model's largest output cap, and Room the largest that fits beside one prompt.
	MaxTokens int `json:"maxTokens,omitempty"`
	Room      int `json:"room,omitempty"`

	NoStreamOptions bool `json:"noStreamOptions,omitempty"`
	NoStore         bool `json:"noStore,omitempty"`
	NoInclude       bool `json:"noInclude,omitempty"`
	NoCacheMarkers  bool `json:"noCacheMarkers,omitempty"`

	// NoReplay is for an endpoint that never takes its reasoning back, and StaleReplay for one
	// conversation whose signatures it no longer accepts. Both send the history as plain turns.
	NoReplay    bool `json:"noReplay,omitempty"`
	StaleReplay bool `json:"staleReplay,omitempty"`
	// PadReasoning gives a placeholder to assistant turns that have no reasoning to send back.
	PadReasoning bool `json:"padReasoning,omitempty"`
	// NoItemIDs replays Responses items without their ids.
	NoItemIDs bool `json:"noItemIds,omitempty"`
}

// Effective returns the request with the settings that are really asked for once its quirks apply.
// Its MaxTokens is always positive.
func (r Request) Effective() Request {
	q := r.Quirks
	if q.NoTemperature {
		r.Temperature = nil
	}
	if q.NoJSONMode {
		r.JSON = nil
	} else if q.NoJSONSchema && r.JSON != nil {
		r.JSON = &JSONFormat{Name: r.JSON.Name}
	}
	on, off := r.Thinking != nil && *r.Thinking, r.Thinking != nil && !*r.Thinking
	if on && q.NoThinkingOn || off && q.NoThinkingOff {
		r.Thinking, off = nil, false
	}
	if off || q.NoEffort || r.Effort == q.RefusedEffort {
		r.Effort = ""
	}
	r.Cache = r.Cache && !q.NoCacheMarkers
	r.MaxTokens = cmp.Or(max(r.MaxTokens, 0), DefaultMaxTokens)
	for _, limit := range []int{q.MaxTokens, q.Room} {
		if limit > 0 {
			r.MaxTokens = min(r.MaxTokens, limit)
		}
	}
	return r
}
