package adapters

// Reply is a finished turn.
type Reply struct {
	// Message holds the answer without reasoning, and can be appended to the history as it is.
	Message Message `json:"message"`
	// Truncated says that the reply stopped at the output cap. It then carries no tool calls.
	Truncated bool `json:"truncated,omitempty"`
	// FinishReason is the vendor's own word.
	FinishReason string `json:"finishReason,omitempty"`
	Bill         Bill   `json:"bill"`
}

// Bill is what a provider said that a request used.
type Bill struct {
	// Usage is nil when the provider reported none: unknown, not zero.
	Usage *Usage `json:"usage,omitempty"`
	// CostUSD is the provider's own figure as a decimal number, or empty.
	CostUSD string `json:"costUsd,omitempty"`
}

// Usage is four disjoint token counts. Output includes reasoning.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Output     int64 `json:"output"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}

// Prompt is the whole input, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }
